from urllib.parse import urlencode

from playwright.sync_api import expect

from catalog.models import Record
from tests.imports.support import stored_bytes


def test_a_cataloguer_loads_tries_updates_reloads_and_undoes_authorities(site, admin, shared_data):
    page = site.sign_in(admin)

    def load(name, button="Import"):
        page.goto("/imports/")
        page.get_by_label("MARC file").set_input_files(shared_data / "marc" / "update-pair" / name)
        page.get_by_role("button", name=button, exact=True).click()

    def expect_log(tab):
        expect(page.get_by_role("link", name=tab)).to_be_visible()
        expect(page.get_by_role("button", name="Run again")).to_be_visible()

    load("1-authorities-create.mrc")
    expect_log("Created (20)")
    first_state = stored_bytes()

    load("3-authorities-update.mrc", "Dry run")
    expect_log("Updated (20)")
    page.get_by_text("changed", exact=False).locator("visible=true").filter(has_text="field").first.click()
    expect(page.locator("details[open] table")).to_contain_text("C624340")
    site.check_accessibility()
    assert stored_bytes() == first_state

    page.get_by_role("button", name="Run for real").click()
    expect(page.get_by_role("button", name="Undo")).to_be_visible()
    expect_log("Updated (20)")
    update = page.url
    page.locator(".import-log a").first.click()
    expect(page.get_by_role("heading", name="Changes")).to_be_visible()
    site.check_accessibility()
    for record in Record.objects.all()[:2]:
        page.goto("/catalog/authorities/?" + urlencode({"q": record.label}))
        expect(page.get_by_role("link", name=record.label).first).to_be_visible()

    load("3-authorities-update.mrc")
    expect_log("Unchanged (20)")

    page.goto(update)
    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Undo").click()
    expect_log("Restored (20)")
    assert stored_bytes() == first_state
    page.goto("/imports/")
    site.check_accessibility()
