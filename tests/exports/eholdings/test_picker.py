"""The export dialog's field picker, in a real browser."""

import re
from pathlib import Path

from playwright.sync_api import expect

from exports.eholdings.models import FieldSet
from tests.exports.eholdings.support import table, wiley
from tests.holdings.factories import holding, make_package

TIME = r"\d{4}(_\d\d){5}"


def choose(modal, group, scope):
    fieldset = modal.get_by_role("group", name=group)
    fieldset.get_by_role("radio", name=scope).check()
    return fieldset


def download(page, link):
    with page.expect_download() as started:
        link.click()
    return started.value.suggested_filename, Path(started.value.path()).read_bytes()


def test_a_field_set_saved_for_a_title_is_recalled_for_ticked_packages(site, librarian):
    zoo = holding(wiley(), "Zoo Biology")
    make_package("Annual Reviews", ["Genetics"])
    page = site.sign_in(librarian)
    page.goto(zoo.get_absolute_url())

    page.get_by_text("Actions", exact=True).click()
    page.get_by_role("button", name="Export title package").click()
    modal = page.get_by_role("dialog")
    expect(modal).to_contain_text("will be exported")
    choose(modal, "Package fields", "None")
    choose(modal, "Title fields", "Some").get_by_label("Title Name").check()
    additional = choose(modal, "Additional fields", "Some")
    for key in ("Tab", "ArrowDown", "ArrowDown", "ArrowUp", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(additional.get_by_label("Tags")).to_be_checked()
    expect(modal.get_by_role("group", name="KBART columns").get_by_role("radio", name="None")).to_be_focused()
    site.check_accessibility()
    modal.get_by_label("Save these fields as").fill("Tagged")
    page.keyboard.press("Enter")
    expect(modal.get_by_label("Saved field sets")).to_have_value("Tagged")
    modal.get_by_role("button", name="Export", exact=True).click()
    name, data = download(page, page.get_by_role("link", name="Download"))
    assert re.fullmatch(f"{TIME}_ZooBiology_titledetails.csv", name)
    assert table(data) == [["Title Name", "Title Tags"], ["Zoo Biology", "Core, Review"]]

    page.goto("/packages/")
    page.locator("[data-tick-all]").check()
    page.get_by_role("button", name="Export ticked packages").click()
    modal.get_by_label("Saved field sets").select_option("Tagged")
    expect(modal.get_by_role("columnheader")).to_have_text(["Package Id", "Package Name", "Title Name", "Title Tags"])
    expect(modal).to_contain_text("4 titles will be exported")
    page.once("dialog", lambda question: question.accept())
    modal.get_by_role("button", name="Delete field set").click()
    expect(modal).to_contain_text("None saved yet")
    expect(modal.get_by_label("Saved field sets")).to_be_focused()
    assert not FieldSet.objects.exists()
    modal.get_by_label("KBART title list").check()
    expect(modal.get_by_role("group", name="Title fields")).to_be_hidden()
    modal.get_by_role("button", name="Export", exact=True).click()
    expect(page.get_by_role("link", name="Download")).to_have_text(
        [re.compile("Provider_Global_AnnualReviews_"), re.compile("Wiley_Global_WileyOnlineLibrary_")]
    )


def test_the_dialog_answers_from_the_moment_that_it_opens(site, librarian):
    make_package("Annual Reviews", ["Genetics"])
    FieldSet.objects.create(name="Names", choices={"title_fields": ["titleName"]})
    page = site.sign_in(librarian)
    page.goto("/packages/")
    page.evaluate("""() => new MutationObserver((_, observer) => {
        observer.disconnect();
        const sets = document.getElementById("export-field-set");
        sets.value = "Names";
        sets.dispatchEvent(new Event("change", { bubbles: true }));
    }).observe(document.getElementById("modal"), { attributeFilter: ["open"] })""")

    page.locator("[data-tick-all]").check()
    page.get_by_role("button", name="Export ticked packages").click()

    expect(page.get_by_label("Save these fields as")).to_have_value("Names")


def test_fields_are_reordered_and_a_colleague_s_set_is_replaced_only_when_confirmed(site, librarian, admin):
    package = make_package("Annual Reviews", ["Genetics"])
    theirs = {"title_fields": ["url", "titleName", "publisher"]}
    FieldSet.objects.create(name="Brief", choices=theirs, saved_by=admin)
    page = site.sign_in(librarian)
    page.goto(package.get_absolute_url())
    page.get_by_role("button", name="Export this list").click()
    modal = page.get_by_role("dialog")
    headings = modal.get_by_role("columnheader")
    modal.get_by_label("Saved field sets").select_option("Brief")
    expect(headings).to_have_text(["Url", "Title Name", "Publisher"])

    modal.get_by_label("Publisher", exact=True).focus()
    for _ in range(3):
        page.keyboard.press("Alt+ArrowUp")
    expect(headings).to_have_text(["Publisher", "Url", "Title Name"])
    modal.locator(".export-choice", has=page.get_by_label("Url", exact=True)).get_by_title("Move down").click()
    expect(headings).to_have_text(["Publisher", "Title Name", "Url"])

    modal.get_by_role("button", name="Save field set").click()
    expect(modal.get_by_role("alert")).to_contain_text(f"{admin} saved other fields as “Brief”")
    assert FieldSet.objects.get().choices == theirs
    site.check_accessibility()
    modal.get_by_role("button", name="Replace field set").click()
    expect(modal.get_by_label("Saved field sets")).to_have_value("Brief")
    assert FieldSet.objects.get().choices["title_fields"] == ["publisher", "titleName", "url"]
    modal.get_by_role("button", name="Export", exact=True).click()
    _, data = download(page, page.get_by_role("link", name="Download"))
    assert table(data) == [["Publisher", "Title Name", "Url"], ["", "Genetics", ""]]
