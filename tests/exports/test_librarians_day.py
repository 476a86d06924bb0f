"""An e-resources librarian's day, in a real browser with real workers."""

import io
import re

import openpyxl
from playwright.sync_api import expect

from tests.exports.eholdings.support import table
from tests.exports.eholdings.test_picker import TIME, choose, download

HEADER = "publication_title\tprint_identifier\tdate_first_issue_online\tdate_last_issue_online\ttitle_id\n"
WILEY = (
    "Zoo Biology\t0733-3188\t1982\t\tzoo\n"
    "Biologie, écologie\t0028-0836\t2001\t\tbio\n"
    "Physics Today\t0031-9228\t1948\t\tphy\n"
)
JSTOR = "Zoo biology\t07333188\t1982\t1990\tz\nPhysics Today\t0031-9228\t1948\t\tp\n"


def load(site, provider, package, rows):
    page = site.go("Load KBART")
    file = {"name": "titles.txt", "mimeType": "text/plain", "buffer": (HEADER + rows).encode()}
    page.get_by_label("Title list").set_input_files(file)
    page.get_by_label("Provider").fill(provider)
    page.get_by_label("Package", exact=True).fill(package)
    page.get_by_role("button", name="Load title list").click()
    expect(page.get_by_role("link", name="Open the package")).to_be_visible()


def find(page, text, heading):
    page.get_by_label("Search for").fill(text)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name=heading)).to_be_visible()
    expect(page.locator("[data-searched]")).to_be_focused()


def tag_all_shown(page, tag):
    page.get_by_label("Tick every title on this page").check()
    page.get_by_label("Tag to add or remove").fill(tag)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Tags changed")).to_be_visible()


def open_export(page, count):
    page.get_by_role("button", name="Export this list").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text(f"{count} will be exported")
    choose(dialog, "Additional fields", "None")
    titles = choose(dialog, "Title fields", "Some")
    expect(dialog).to_contain_text("Title fields: tick at least one")
    titles.get_by_role("searchbox").focus()
    for words in ("title name", "managed cov"):
        page.keyboard.type(words)
        page.keyboard.press("Enter")
    expect(titles.get_by_role("checkbox")).to_have_count(1)
    expect(dialog.get_by_role("columnheader").last).to_have_text("Managed Coverage")
    return dialog


def run_saved_export(site):
    page = site.go("Consumers")
    page.get_by_role("button", name="Run now").click()
    _, data = download(page, page.get_by_role("link", name=re.compile(r"_Weekly_changes_\d+.csv")))
    return [(row[0], row[4], row[5]) for row in table(data)[1:]]


def test_the_day(site, admin, librarian):
    page = site.sign_in(admin)
    load(site, "Wiley", "Big Deal", WILEY)
    load(site, "JSTOR", "Archive", JSTOR)

    site.sign_in(librarian)
    site.go("Titles")
    find(page, "0733-3188", "2 matching holdings")
    tag_all_shown(page, "Core")
    site.check_accessibility()
    page.get_by_role("link", name="Core").first.click()

    dialog = open_export(page, "2 titles")
    dialog.get_by_label("Excel").check()
    site.check_accessibility()
    dialog.get_by_role("button", name="Export", exact=True).press("Enter")
    expect(dialog).to_be_hidden()
    expect(page.locator(".toast").get_by_role("link", name="Download")).to_have_count(2)
    name, data = download(page, page.locator(".toast").get_by_role("link", name="packagetitles"))
    assert page.url.endswith("/titles/?tag=Core")
    assert re.fullmatch(f"{TIME}_AllPackages_packagetitles.xlsx", name)
    assert [row[1:] for row in openpyxl.load_workbook(io.BytesIO(data))["Titles"].values] == [
        ("Package Name", "Title Name", "Managed Coverage"),
        ("Archive", "Zoo biology", "1982 - 1990"),
        ("Big Deal", "Zoo Biology", "1982 - Present"),
    ]

    open_export(page, "2 titles").get_by_role("button", name="Export and schedule").click()
    page.get_by_label("Repeat").select_option("weekly")
    page.get_by_label("Name").fill("Weekly")
    page.get_by_label("Only changes since the last run").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Every Monday at 06:00")).to_be_visible()
    page.get_by_role("link", name="See what is pending").click()
    expect(page.get_by_role("cell", name="Zoo biology (Archive)")).to_be_visible()
    assert run_saved_export(site) == [("NEW", "Big Deal", "Zoo Biology"), ("NEW", "Archive", "Zoo biology")]
    site.go("Packages")
    page.get_by_role("link", name="Big Deal").click()
    find(page, "ecologie", "1 matching title")
    tag_all_shown(page, "Core")
    assert run_saved_export(site) == [("NEW", "Big Deal", "Biologie, écologie")]

    site.go("Overlap")
    page.get_by_label("Package to cancel").select_option(label="Big Deal (Wiley)")
    page.get_by_role("button", name="Show overlap").click()
    page.get_by_role("link", name="Some years lost").click()
    expect(page.locator("tbody")).to_contain_text("Lost: 1991 - Present")
    expect(page.locator("tbody svg .fill-error")).to_be_visible()
    site.check_accessibility()
    page.get_by_role("button", name="Export report (CSV)").click()
    _, data = download(page, page.get_by_role("link", name=re.compile("_overlap.csv")))
    assert [(row[0], row[3], row[6]) for row in table(data)[1:]] == [
        ("Biologie, écologie", "Lost entirely", "2001 - Present"),
        ("Physics Today", "Kept in full", ""),
        ("Zoo Biology", "Some years lost", "1991 - Present"),
    ]
