"""Disabling a user, resetting a password and revoking a token."""

from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import call_command
from django.test import Client
from lxml import html
from playwright.sync_api import expect

from accounts.models import AuditEntry, Role, Token, User
from jobs.models import Schedule
from jobs.submit import submit
from tests.forms import open_form
from tests.jobs.sample import Sample
from tests.support import PASSWORD

NEW_PASSWORD = "another long password"


def made_by(script, name="Made"):
    answer = script.post("/api/tokens", {"name": name}, content_type="application/json").json()
    return Client(headers={"Authorization": f"Bearer {answer['token']}"})


def works(script):
    return script.get("/api/me").status_code == 200


def edit(browser, user, **changes):
    return open_form(browser, f"/accounts/users/{user.pk}/").send(**changes)


def sign_in(username, password):
    return Client().post("/accounts/sign-in/", {"username": username, "password": password}).status_code


def last_entry():
    return AuditEntry.objects.latest("pk").subject


def test_disabling_ends_sessions_and_tokens_for_good(client_for, api_for, admin, librarian):
    boss, browser, script, bystander = client_for(admin), client_for(librarian), api_for(librarian), api_for(admin)
    made = made_by(script)

    edit(boss, librarian, is_active=None, role=Role.STAFF)
    assert (
        last_entry() == "librarian: role “Librarian” → “Staff”; may sign in yes → no; sessions ended, 2 tokens revoked"
    )
    edit(boss, librarian, is_active="on")

    assert last_entry() == "librarian: may sign in no → yes"
    assert (browser.get("/jobs/").status_code, works(script), works(made), works(bystander)) == (
        302,
        False,
        False,
        True,
    )
    librarian.refresh_from_db()
    assert client_for(librarian).get("/jobs/").status_code == 200


@pytest.mark.parametrize("way", ["page", "api", "command"])
def test_a_reset_ends_sessions_and_tokens_and_lifts_a_lock_out(
    way, client_for, api_for, admin, staff, settings, monkeypatch
):
    settings.AXES_FAILURE_LIMIT = 2
    boss, browser, script = client_for(admin), client_for(staff), api_for(staff)
    assert [sign_in(name, "guess") for name in ("staff", "STAFF")] == [200, 429]
    assert html.fromstring(boss.get("/accounts/users/").text).xpath("//tr[contains(., 'Locked out')]//a/text()") == [
        "staff"
    ]

    if way == "page":
        edit(boss, staff, new_password=NEW_PASSWORD)
    elif way == "api":
        api_for(admin).patch(f"/api/users/{staff.pk}", {"new_password": NEW_PASSWORD}, "application/json")
    else:
        monkeypatch.setattr("getpass.getpass", lambda prompt: NEW_PASSWORD)
        call_command("changepassword", "Staff")

    assert last_entry() == "staff: password set; sessions ended, 1 token revoked"
    assert (browser.get("/jobs/").status_code, works(script)) == (302, False)
    assert "Locked out" not in boss.get("/accounts/users/").text
    assert sign_in("Staff", NEW_PASSWORD) == 302


def test_an_upgrade_ends_the_access_of_those_already_disabled(client_for, api_for, staff, librarian):
    browsers, scripts = map(client_for, (staff, librarian)), map(api_for, (staff, librarian))
    pairs = list(zip(browsers, scripts, strict=True))
    User.objects.filter(pk=staff.pk).update(is_active=False)

    import_module("accounts.migrations.0003_ending_access").end_access_of_disabled_users(apps, None)
    User.objects.update(is_active=True)

    assert [(browser.get("/").status_code, works(script)) for browser, script in pairs] == [(302, False), (200, True)]


def test_other_changes_end_nothing(client_for, api_for, admin, staff):
    browser, script = client_for(staff), api_for(staff)

    edit(client_for(admin), staff, name="Ada")

    assert last_entry() == "staff: full name empty → “Ada”"
    assert (browser.get("/jobs/").status_code, works(script)) == (200, True)


def test_revoking_a_token_revokes_those_that_it_made(client_for, api_for, staff):
    leaked, other = api_for(staff), api_for(staff)
    child = made_by(leaked)
    grandchild = made_by(child)

    client_for(staff).post(f"/accounts/tokens/{Token.objects.earliest('pk').pk}/revoke/")

    assert [works(each) for each in (leaked, child, grandchild, other)] == [False, False, False, True]


def test_retiring_a_token_does_not_cut_its_successor_loose(client_for, api_for, staff):
    leaked = api_for(staff)
    successor = made_by(made_by(leaked, "Between"))
    successor.delete(f"/api/tokens/{Token.objects.get(name='Between').pk}")
    assert works(successor)

    client_for(staff).post(f"/accounts/tokens/{Token.objects.earliest('pk').pk}/revoke/")

    assert not works(successor)


def test_names_ignore_case(client_for, admin):
    User.objects.create(username="Émile")

    refused = open_form(client_for(admin), "/accounts/users/new/").send(username="éMILE", new_password=PASSWORD)

    assert list(refused.context["form"].errors) == ["username"]


def test_namesakes_from_an_earlier_release_keep_their_own_accounts(client_for, admin):
    first, second = (User.objects.create(username=name) for name in ("ada", "Ada"))

    assert [User.objects.get_by_natural_key(name) for name in ("ada", "Ada", "ADA")] == [first, second, first]
    assert edit(client_for(admin), second, name="Ada L").status_code == 302


def test_a_disabled_users_schedules_are_shown_and_handed_over(client_for, api_for, admin, librarian, staff):
    schedule = Schedule.objects.create(name="Nightly feed", kind="sample", cron="0 6 * * *", owner=librarian)
    boss = client_for(admin)

    page = html.fromstring(boss.get(edit(boss, librarian, is_active=None).url).text)
    assert "Nightly feed" in page.get_element_by_id("schedules").text_content()
    assert page.xpath("//select[@name='to']/option/text()") == ["Choose someone", "admin"]
    assert "librarian may no longer run their schedules" in boss.get("/").text
    address = f"/users/{librarian.pk}/hand-over"
    assert api_for(admin).post(f"/api{address}", {"to": staff.pk}, "application/json").status_code == 422
    boss.post(f"/accounts{address}/", {"to": admin.pk})

    assert Schedule.objects.values_list("owner", "next_run_at").get() == (admin.pk, schedule.next_run_at)
    assert last_entry() == "Nightly feed: owner librarian → admin"
    assert "their schedules" not in boss.get("/").text


@pytest.fixture
def job(work):
    return work(submit(Sample, {"name": "titles.txt"}, None))


def test_signing_in_from_a_files_link_leaves_the_form_and_downloads_once(job, site, staff):
    page = site.page
    page.goto(job.files.get().get_absolute_url())
    page.get_by_label("Username").fill("staff")
    page.get_by_label("Password").fill(PASSWORD)

    with page.expect_download() as download:
        page.get_by_role("button", name="Sign in").click()

    assert download.value.suggested_filename == "titles.txt"
    expect(page.get_by_role("heading", level=1)).to_have_text("Your file is downloading")
    assert AuditEntry.objects.filter(action="Downloaded").count() == 1
    site.check_accessibility()
