"""The product's main job, in a real browser with real workers."""

import re
from pathlib import Path

from playwright.sync_api import expect

from exports.eholdings.models import FieldSet
from tests.exports.eholdings.support import table, wiley
from tests.holdings.factories import holding, make_package

TITLE_LIST = (
    "publication_title\tprint_identifier\tonline_identifier\tdate_first_issue_online\tdate_last_issue_online\ttitle_url\ttitle_id\n"
    "Zoo Biology\t0733-3188\t\t1982-01-01\t1990-12-31\thttps://example.org/zoo\tzoo\n"
    "Zoo Biology\t0733-3188\t\t1997-03-01\t\thttps://example.org/zoo\tzoo\n"
    "Biologie, écologie\t0028-0836\t\t2001\t\thttps://example.org/bio\tbio\n"
    "Physics Today\t0031-9228\t\t1948\t\thttps://example.org/physics\tphy\n"
)
TIME = r"\d{4}(_\d\d){5}"


def open_modal(page, choice):
    page.get_by_text("Actions", exact=True).click()
    page.get_by_role("button", name=choice).click()
    modal = page.get_by_role("dialog")
    expect(modal).to_contain_text("will be exported")
    return modal


def choose(modal, group, scope):
    fieldset = modal.get_by_role("group", name=group)
    fieldset.get_by_role("radio", name=scope).check()
    return fieldset


def download(page, link):
    with page.expect_download() as started:
        link.click()
    return started.value.suggested_filename, Path(started.value.path()).read_bytes()


def test_load_a_title_list_pick_fields_and_download(site, admin, tmp_path):
    (tmp_path / "wiley.txt").write_text(TITLE_LIST)
    page = site.sign_in(admin)
    page.goto("/kbart/")
    page.get_by_label("Title list").set_input_files(tmp_path / "wiley.txt")
    page.get_by_label("Provider").fill("Wiley")
    page.get_by_label("Package", exact=True).fill("Wiley Online Library")
    page.get_by_role("button", name="Load title list").click()
    page.get_by_role("link", name="Open the package").click()
    page.get_by_label("Search for").fill("biolog")
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("q=biolog"))
    package_page = page.url

    modal = open_modal(page, "Export package (CSV)")
    expect(modal).to_contain_text("2 titles will be exported")
    choose(modal, "Package fields", "Selected").get_by_label("Package Name").check()
    choose(modal, "Additional fields", "None")
    titles = choose(modal, "Title fields", "Selected")
    expect(modal).to_contain_text("Title fields: tick at least one")
    titles.get_by_role("searchbox").focus()
    for words in ("title name", "issn print", "managed cov"):
        page.keyboard.type(words)
        page.keyboard.press("Enter")
    expect(titles.get_by_role("checkbox")).to_have_count(1)
    expect(modal.get_by_role("columnheader")).to_have_text(["Title Name", "ISSN Print", "Managed Coverage"])
    expect(modal.get_by_role("cell").first).to_have_text("Biologie, écologie")
    site.check_accessibility()
    modal.get_by_role("button", name="Export", exact=True).press("Enter")

    expect(modal).to_be_hidden()
    expect(page.locator(".toast.success").get_by_role("link", name="Download")).to_have_count(2)
    assert page.url == package_page
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Export manager").click()
    job = page.get_by_role("row").filter(has_text="eHoldings")
    expect(job).to_contain_text("Successful")
    name, details = download(page, job.get_by_role("link", name="packagedetails"))
    assert re.fullmatch(f"{TIME}_WileyOnlineLibrary_packagedetails.csv", name)
    assert details.decode() == "\ufeffPackage Name\r\nWiley Online Library\r\n"
    name, titles = download(page, job.get_by_role("link", name="packagetitles"))
    assert re.fullmatch(f"{TIME}_WileyOnlineLibrary_packagetitles.csv", name)
    assert titles.decode() == (
        "\ufeffTitle Name,ISSN Print,Managed Coverage\r\n"
        '"Biologie, écologie",0028-0836,2001 - Present\r\n'
        "Zoo Biology,0733-3188,1982/01/01 - 1990/12/31 | 1997/03/01 - Present\r\n"
    )


def test_a_field_set_saved_for_a_title_is_recalled_for_ticked_packages(site, librarian):
    zoo = holding(wiley(), "Zoo Biology")
    make_package("Annual Reviews", ["Genetics"])
    page = site.sign_in(librarian)
    page.goto(zoo.get_absolute_url())

    modal = open_modal(page, "Export title package")
    choose(modal, "Package fields", "None")
    choose(modal, "Title fields", "Selected").get_by_label("Title Name").check()
    additional = choose(modal, "Additional fields", "Selected")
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
        [re.compile("_AnnualReviews_kbart.txt"), re.compile("_WileyOnlineLibrary_kbart.txt")]
    )
