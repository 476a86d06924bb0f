from playwright.sync_api import expect

from catalog.edits.batch.models import SavedRules
from catalog.models import Record
from imports.profiles import library
from imports.profiles.models import Kind
from jobs.waiting import wait
from tests.catalog.edits.test_batch import without_005
from tests.catalog.records import authority, bib, create
from tests.imports.support import stored_bytes, submit_import

OLD, NEW = "https://old.example.edu/?url=", "https://new.example.edu/?url="


def book(number):
    return bib(f"001 {number}", "003 V", f"245 10$aBook {number}", f"856 40$u{OLD}https://vendor.example/{number}")


def addresses():
    return [each.parsed().values("856", "u")[0][: len(OLD)] for each in Record.objects.order_by("id")]


def test_changing_the_proxy_of_a_record_set(site, cataloguer):
    wait(submit_import([book(1), book(2)], record_set="E-books"))
    create(book(3))
    before, page = stored_bytes(), site.sign_in(cataloguer)

    site.go("Batch edit")
    page.get_by_role("textbox", name="Query").fill('record_set = "E-books"')
    page.get_by_role("textbox", name="Field").fill("856$u")
    page.get_by_role("textbox", name="Find").fill(OLD)
    page.get_by_role("textbox", name="Replace with").fill(NEW)
    expect(page.locator(".rules tr.added")).to_have_count(2)
    site.check_accessibility()

    page.get_by_role("button", name="Dry run").click()
    page.get_by_role("link", name="Updated (2)").click()
    expect(page.locator("details[open] table").first).to_contain_text(f"{NEW}https://vendor.example/1")
    assert stored_bytes() == before

    page.get_by_role("button", name="Run for real").click()
    expect(page.get_by_role("button", name="Undo…")).to_be_visible()
    assert addresses() == [NEW, NEW, OLD]

    assert wait(submit_import([book(1), book(2)], record_set="E-books")).counts == {"unchanged": 2}
    assert addresses() == [NEW, NEW, OLD]

    page.get_by_role("button", name="Undo…").click()
    page.get_by_role("button", name="Undo for real").click()
    expect(page.get_by_role("button", name="Undo for real")).to_be_hidden()
    expect(page.get_by_role("link", name="Restored (2)")).to_be_visible()
    assert stored_bytes() == before


def test_rules_are_added_reordered_and_kept_while_a_profile_is_drawn_again(site, cataloguer):
    create(book(1))
    SavedRules.objects.create(name="No links", rules=[{"action": "remove", "field": "856"}])
    page = site.sign_in(cataloguer)
    page.goto("/profiles/action/new/")
    page.get_by_label("Name").fill("Mine")
    page.get_by_text("Add saved rules").click()
    page.get_by_role("button", name="No links").click()
    expect(page.locator(".rules tr.removed")).to_contain_text("856")
    page.get_by_role("button", name="Add a protection").click()
    page.get_by_label("Tag").fill("590")

    page.get_by_role("button", name="Add a rule").click()
    row = page.locator(".rule-rows > li").nth(1)
    row.get_by_role("combobox").select_option("copy")
    row.get_by_role("textbox", name="Field").fill("856$u")
    row.get_by_role("textbox", name="To").fill("956$u")
    row.get_by_role("button", name="Up").click()
    expect(page.locator(".rules tr.added")).to_contain_text("956")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Saved “Mine”")).to_be_visible()
    assert [*map(str, library.named(Kind.ACTION, "Mine").spec.rules)] == [
        "Copy 856$u to 956$u",
        "Remove each field 856",
    ]


def test_editing_a_record_by_keyboard(site, cataloguer):
    long_note = "520   $a" + "A summary that is long enough to wrap. " * 6
    _, bib_id = create(authority("001 n1", "100 1 $aKirby, Jack,$d1917-1994"), bib("245 10$aComics", long_note))
    page = site.sign_in(cataloguer)
    page.goto(f"/catalog/records/{bib_id}/")
    page.get_by_role("link", name="Edit", exact=True).click()
    expect(page.get_by_role("textbox")).to_be_focused()
    page.keyboard.press("Control+End")
    page.keyboard.insert_text("\n=700  1\\$aKirby\n=590  \\\\$a")
    expect(page.locator(".mirror > div").nth(4)).to_contain_text("$a is empty.")
    site.check_accessibility()

    page.get_by_role("button", name="Use Kirby, Jack").press("Enter")
    expect(page.locator(".mirror > div").nth(3)).to_contain_text("Linked")
    page.keyboard.press("F8")
    page.keyboard.insert_text("Gift")
    expect(page.locator("#check tr.added")).to_have_count(2)
    page.keyboard.press("Control+Enter")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Saved as version 2")).to_be_visible()
    assert without_005()[1][2:] == ["700 1 $aKirby, Jack,$d1917-1994.", "590   $aGift"]
