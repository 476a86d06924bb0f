"""Setting up a supplier in one form, and loading its files."""

import pytest
from playwright.sync_api import expect

from catalog.models import Record
from imports.models import RecordSet
from imports.profiles import demo as profiles_demo
from imports.profiles.models import Profile
from imports.record_sets.supplier_setup import Setup
from imports.sources.models import Source
from jobs.models import Schedule
from tests.catalog.records import bib, lines_of
from tests.forms import form_in, open_form
from tests.imports.sources.support import deliver, fetch
from tests.imports.support import marc, run_import

NEW = "/imports/sets/new/"
PROXY = {"rules-action": "prefix", "rules-field": "856$u", "rules-text": "https://proxy.example/?url="}
BY_ISBN = {"match": "", "criteria-0-incoming_tag": "020", "criteria-0-incoming_code": "a"}


@pytest.fixture
def folder(tmp_path, settings):
    settings.SOURCE_FOLDERS = [tmp_path]
    return tmp_path


def book(number, *lines):
    return bib(f"001 s{number}", "003 Press", f"245 10$aBook {number}", *lines)


def titles():
    return sorted(Record.objects.live().values_list("label", flat=True))


def profiles():
    return sorted(Profile.objects.values_list("kind", "name"))


def edit(client):
    return open_form(client, f"/imports/sets/{RecordSet.objects.get().pk}/edit/")


def test_one_form_sets_up_a_supplier_whose_files_then_arrive_changed_and_complete(client_for, admin, folder):
    form = open_form(client_for(admin), NEW)
    form.send(name="Press", complete="True", url=str(folder), pattern="*.mrc", repeat="monthly", day="3", **PROXY)
    source = Source.objects.get()

    deliver(folder / "1.mrc", marc([book(1), book(2)]), hours_ago=50)
    fetch(source)
    deliver(folder / "2.mrc", marc([book(2, "856 40$uhttps://press.example/2")]))
    fetch(source)

    assert (titles(), source.schedule.when) == (["Book 2"], "Every month on the 3rd at 06:00")
    assert "856 40$uhttps://proxy.example/?url=https://press.example/2" in lines_of(
        Record.objects.live().get().parsed()
    )
    edit(form.client).send(complete="False")
    assert not Source.objects.get().complete


def test_a_complete_suppliers_file_withdraws_the_rest_unless_it_is_partial_or_for_another_set(client_for, cataloguer):
    open_form(client_for(cataloguer), NEW).send(name="Press", complete="True")
    run_import([book(1), book(2)], "Press")
    run_import([book(3)], "Press", partial=True)
    for number in (4, 5):
        run_import([book(number)], "Press", record_set="Other")
    assert titles() == [f"Book {number}" for number in range(1, 6)]

    run_import([book(1)], "Press")

    assert titles() == ["Book 1", "Book 4", "Book 5"]


def test_a_supplier_has_profiles_of_its_own_only_while_it_needs_them(client_for, cataloguer):
    client = client_for(cataloguer)
    open_form(client, NEW).send(name="Press", **BY_ISBN, **PROXY)
    for number in (1, 2):
        run_import([bib(f"001 {number}", "020   $a9780306406157", "245 10$aOne book")], "Press")
    assert titles() == ["One book"]
    before = list(Profile.objects.order_by("pk").values())

    assert edit(client).send().status_code == 302
    assert list(Profile.objects.order_by("pk").values()) == before
    assert profiles() == [("action", "Press"), ("job", "Press"), ("match", "Press")]

    edit(client).send(match="Standard identifiers", **dict.fromkeys(PROXY, ""))
    assert profiles() == [("job", "Press")]


def test_editing_a_supplier_leaves_alone_a_profile_that_it_shares(client_for, cataloguer, api_for):
    script, client = api_for(cataloguer), client_for(cataloguer)
    job = {"name": "weekly", "match": "Standard identifiers", "action": "Shared", "record_set": "Press"}
    script.post("/api/action-profiles", {"name": "Shared", "skip_older": True}, content_type="application/json")
    script.post("/api/job-profiles", job, content_type="application/json")
    run_import([book(1)], "weekly")

    edit(client).send(on_no_match="skip")

    found = {each.name: each.definition for each in Profile.objects.all()}
    assert found["weekly"]["action"] == "Press"
    assert [(found[name]["on_no_match"], found[name]["skip_older"]) for name in ("Shared", "Press")] == [
        ("create", True),
        ("skip", True),
    ]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"url": "gopher://127.0.0.1/"}, "Nothing was saved"),
        ({"url": "sftp://127.0.0.1:1/out"}, "SFTP needs a username"),
        ({"match": ""}, "Give a tag"),
        ({"match": "", "criteria-TOTAL_FORMS": "0", "criteria-INITIAL_FORMS": "0"}, "Add a comparison, or"),
    ],
)
def test_a_refused_form_saves_nothing_and_keeps_what_was_typed(typed, message, client_for, admin):
    response = open_form(client_for(admin), NEW).send(**{"name": "Press", **PROXY, **typed})

    assert message in response.text
    assert form_in(response).values["rules-text"][0] == PROXY["rules-text"]
    assert [model.objects.count() for model in (RecordSet, Profile, Source, Schedule)] == [0] * 4


def test_a_name_is_taken_once_only_an_admin_adds_a_source_and_only_an_unused_supplier_goes(
    client_for, cataloguer, folder
):
    client = client_for(cataloguer)
    address = open_form(client, NEW).send(name="Press", url=str(folder), **PROXY)["Location"]
    assert "already a supplier named “Press”" in open_form(client, NEW).send(name="PRESS").text
    assert not Source.objects.exists()

    client.post(f"{address}delete/")
    assert (profiles(), RecordSet.objects.count()) == ([], 0)

    run_import([book(1)], record_set="Used")
    assert "cannot be deleted" in client.post(f"{RecordSet.objects.get().get_absolute_url()}delete/").text


def test_a_supplier_may_have_the_name_of_another_profile(client_for, cataloguer):
    profiles_demo.load(cataloguer)
    before, client = list(Profile.objects.order_by("pk").values()), client_for(cataloguer)

    for name in ("E-books", "Vendor e-books"):
        address = open_form(client, NEW).send(name=name, **PROXY)["Location"]
        assert open_form(client, f"{address}edit/").send(on_no_match="skip").status_code == 302
        assert Setup.of(RecordSet.objects.get(name=name)).spec.action.on_no_match == "skip"
        client.post(f"{address}delete/")

    assert list(Profile.objects.order_by("pk").values()) == before


def test_rows_are_added_in_the_browser_without_losing_what_was_typed(site, admin):
    site.sign_in(admin)
    page = site.go("MARC suppliers")
    page.get_by_role("link", name="Set up a supplier").click()
    page.get_by_label("Name", exact=True).fill("Press, Inc.")
    page.get_by_label("The whole collection").check()
    page.get_by_label("Password").fill("secret")
    page.get_by_text("Protected fields and other options").click()
    page.get_by_role("button", name="Add a protection").click()
    page.get_by_role("group", name="Protected fields, row 1").get_by_label("Tag").fill("590")
    expect(page.get_by_label("Password")).to_have_value("secret")
    page.get_by_label("Address").fill("www.press.example")
    page.keyboard.press("Enter")
    expect(page.get_by_text("looks like a server")).to_be_visible()
    expect(page.get_by_label("Address")).to_be_focused()
    page.get_by_label("Address").clear()
    page.get_by_role("button", name="Save", exact=True).click()

    expect(page.locator("dl.facts")).to_contain_text("Protects590")
    page.get_by_role("link", name="Load a file").last.click()
    expect(page.get_by_role("radio", name="Press, Inc.")).to_be_checked()
    expect(page.get_by_label("only part of the set")).to_be_visible()
