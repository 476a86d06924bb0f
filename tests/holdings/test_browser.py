import re

from playwright.sync_api import expect

from holdings import demo


def test_a_librarian_finds_tags_annotates_and_compares(site, admin, librarian):
    demo.load(admin)
    page = site.sign_in(librarian)

    page.goto("/packages/")
    site.check_accessibility()
    page.get_by_role("link", name="Harbour Journals Complete").click()
    page.get_by_role("link", name="Edit the package’s details").click()
    page.get_by_label("Proxy").fill("openathens")
    site.check_accessibility()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("openathens")).to_be_visible()
    page.get_by_label("Search for").fill("volcan")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="3 matching titles")).to_be_visible()
    page.get_by_label("Tick every title on this page").check()
    page.get_by_label("Tag to add or remove").fill("Geology")
    page.keyboard.press("Enter")
    expect(page.locator("tbody .badge", has_text="Geology")).to_have_count(3)
    site.check_accessibility()

    page.locator("tbody a").first.click()
    page.get_by_role("link", name="Add note").click()
    page.get_by_label("Title").fill("Ask about the backfile")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Add agreement").click()
    page.get_by_label("Agreement").select_option(label="Harbour consortium licence")
    page.get_by_role("button", name="Add this agreement").click()
    page.get_by_role("link", name="Edit access in this package").click()
    page.get_by_label("Range 1 from").fill("1980")
    page.get_by_label("Fund code").fill("GEO-7")
    site.check_accessibility()
    page.get_by_role("button", name="Save").click()
    for text in ("Ask about the backfile", "Harbour consortium licence", "1980 - Present", "GEO-7"):
        expect(page.get_by_text(text)).to_be_visible()
    site.check_accessibility()

    page.goto("/overlap/")
    page.get_by_label("Package to cancel").select_option(label="Harbour Journals Complete (Harbour Academic)")
    page.get_by_role("button", name="Show overlap").click()
    page.get_by_role("link", name="Some years lost").click()
    expect(page.locator("tbody svg .fill-error").first).to_be_visible()
    site.check_accessibility()
    page.get_by_role("button", name="Export report (CSV)").click()
    with page.expect_download() as download:
        page.get_by_role("link", name=re.compile("Download .*_overlap.csv")).click()
    # A heading, and every title but the one that is not selected.
    assert len(download.value.path().read_bytes().splitlines()) == 130
