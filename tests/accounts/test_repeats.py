"""A form that is sent twice acts once. tests/kbapp/test_every_form.py tries each form; these are the details."""

from concurrent.futures import ThreadPoolExecutor

from django.db import connection
from playwright.sync_api import expect

from accounts.idempotency import SENT_TWICE
from accounts.models import AnsweredRequest, Token, User
from holdings.models import Note, Package
from jobs.models import Job
from tests.forms import form_in, open_form
from tests.kbapp.library import Script, fill
from tests.support import PASSWORD


def test_a_reload_makes_no_second_token_and_the_secret_is_not_kept(client_for, staff):
    browser = client_for(staff)
    form = open_form(browser, "/accounts/me/")

    secret = form.send(name="Script").context["secret"]
    again = browser.get(form.send(name="Script")["Location"])

    assert Token.objects.count() == 1
    assert SENT_TWICE in again.text
    assert secret not in again.text + str([(bytes(each.body), each.headers) for each in AnsweredRequest.objects.all()])


def test_the_same_values_from_a_fresh_page_act_again(client_for, staff):
    browser = client_for(staff)

    for _ in range(2):
        open_form(browser, "/accounts/me/").send(name="Script")

    assert Token.objects.count() == 2


def test_a_form_that_was_refused_can_be_sent_again(client_for, admin, staff):
    form = open_form(client_for(admin), "/accounts/users/new/")
    assert form.send(username="staff", new_password=PASSWORD).status_code == 200

    staff.delete()
    form.send(username="staff", new_password=PASSWORD)

    assert User.objects.filter(username="staff").exists()


def at_once(*sendings):
    def send(sending):
        try:
            return sending()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(sendings)) as pool:
        return list(pool.map(send, sendings))


def test_sendings_at_the_same_moment_act_once_and_get_one_answer(client_for, admin):
    values = open_form(client_for(admin), "/accounts/users/new/").values | {"username": "ada", "new_password": PASSWORD}
    browsers = [client_for(admin) for _ in range(3)]

    answers = at_once(*(lambda each=each: each.post("/accounts/users/new/", values) for each in browsers))

    assert [answer.get("Location") for answer in answers] == ["/accounts/users/"] * 3


def test_of_two_saves_at_the_same_moment_one_is_held_back(client_for, admin, staff):
    first, second = (open_form(client_for(admin), f"/accounts/users/{staff.pk}/") for _ in range(2))

    # Hashing a password keeps each between its reading and its writing for a while.
    answers = at_once(
        lambda: first.send(name="Ada", new_password=PASSWORD),
        lambda: second.send(email="ada@example.org", new_password=PASSWORD),
    )

    assert sorted(answer.status_code for answer in answers) == [200, 302]


def test_a_held_back_form_merges_both_saves_and_names_a_clash(client_for, admin, staff):
    mine, theirs = (open_form(client_for(admin), f"/accounts/users/{staff.pk}/") for _ in range(2))
    theirs.send(name="Ada", role=2, is_active=None)

    held = mine.send(name="Ada L", email="ada@example.org", new_password=PASSWORD)

    assert held.context["form"].errors == {
        "name": ["Someone has just changed this to “Ada”. Yours replaces it."],
        "role": ["Someone has just changed this. It now shows their value."],
        "is_active": ["Someone has just changed this. It now shows their value."],
        "new_password": ["Type this again."],
    }
    stored = User.objects.filter(pk=staff.pk).values_list("name", "email", "role", "is_active")
    assert stored.get() == ("Ada", "", 2, False)
    form_in(held).send()
    assert stored.get() == ("Ada L", "ada@example.org", 2, False)


def test_double_clicks_in_a_browser_and_a_form_error_that_keeps_the_file(site, admin, api_for):
    package, _ = fill(Script(api_for(admin)))
    page = site.sign_in(admin)

    page.goto("/accounts/me/")
    page.get_by_label("Name of a new token").fill("Script")
    page.get_by_role("button", name="Make token").dblclick(delay=30)
    expect(page.locator("#new-token")).to_be_visible()
    page.reload()
    expect(page.get_by_text(SENT_TWICE)).to_be_visible()
    assert Token.objects.filter(name="Script").count() == 1

    page.goto(f"/packages/{package}/notes/new/")
    page.get_by_label("Title").fill("Twice")
    page.get_by_role("button", name="Save").dblclick(delay=30)
    expect(page.get_by_text("Note saved.")).to_be_visible()
    assert Note.objects.filter(title="Twice").count() == 1

    # The first answer is lost on the way back, and the user presses again.
    page.goto(f"/overlap/?package={package}")
    jobs, button = Job.objects.count(), page.get_by_role("button", name="Export report")
    page.route("**/overlap/export/**", lambda route: (route.fetch(), route.abort()), times=1)
    button.click()
    expect(page.get_by_text("The server cannot be reached.")).to_be_visible()
    button.dblclick(delay=200)
    expect(page.locator("#toasts .toast")).to_have_count(2)
    assert Job.objects.count() == jobs + 1

    page.goto("/kbart/")
    content = b"publication_title\tprint_identifier\nNature\t0028-0836\n"
    page.locator("[type=file]").set_input_files({"name": "new.txt", "mimeType": "text/plain", "buffer": content})
    page.locator("[name=provider]").fill(" ")
    page.locator("[name=package]").fill("Kept")
    page.locator("form[data-upload] .primary").click()
    expect(page.locator(".errorlist")).to_be_visible()
    page.locator("[name=provider]").fill("Vendor")
    # A refusal of the whole request, such as a full disk gives, keeps the form too.
    page.route("**/kbart/", lambda route: route.fulfill(response=page.request.get("/nowhere/")), times=1)
    page.locator("form[data-upload] .primary").click()
    expect(page.locator("#toasts")).to_contain_text("There is nothing at this address.")
    page.locator("form[data-upload] .primary").click()
    page.wait_for_url("**/jobs/*/")
    expect(page.get_by_text("Successful").first).to_be_visible()
    assert Package.objects.get(name="Kept").title_count == 1
