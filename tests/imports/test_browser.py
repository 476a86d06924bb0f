from urllib.parse import urlencode

from playwright.sync_api import expect

from catalog.marc.formats import MRK
from catalog.models import Record
from jobs.waiting import wait
from tests.catalog.records import authority
from tests.imports.support import live_records, marc, stored_bytes, submit_import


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
    page.get_by_text("Changes in").first.click()
    expect(page.locator("details[open] table")).to_contain_text("C624340")
    assert stored_bytes() == first_state

    page.get_by_role("button", name="Run for real").click()
    expect(page.get_by_role("button", name="Undo")).to_be_visible()
    expect_log("Updated (20)")
    update = page.url
    page.locator(".import-log a").first.click()
    expect(page.get_by_role("heading", name="Changes")).to_be_visible()
    for record in Record.objects.all()[:2]:
        page.goto("/catalog/authorities/?" + urlencode({"q": record.label}))
        expect(page.get_by_role("link", name=record.label).first).to_be_visible()

    load("3-authorities-update.mrc")
    expect_log("Unchanged (20)")

    # The reload has the same records, so they stay until it is undone too.
    for address, tab in ((update, "Skipped (20)"), (page.url, "Restored (20)")):
        page.goto(address)
        page.get_by_role("button", name="Undo…").click()
        expect_log(tab)
        page.get_by_role("button", name="Undo for real").click()
        expect(page.get_by_text("This undo of")).to_be_visible()
        expect_log(tab)
    assert stored_bytes() == first_state


def name(number, heading, *others):
    return authority(f"010   $an{number}", f"100 1 $a{heading}", *others)


def test_a_cataloguer_protects_local_fields_tries_an_update_reloads_its_failures_and_undoes_it(site, admin, tmp_path):
    note, local = "667   $aAsk the archivist.$5XxLib", "690   $aLocal author"
    wait(submit_import([name(1, "Okonedo, M.", note, "670   $aGone"), name(2, "Haddad, N.", local)]))
    first_state = stored_bytes()
    update = [name(1, "Okonedo, Marguerite"), name(2, "Haddad, Nur"), name(3, "Bar-Lev, Tamar")]
    text = MRK.document(marc([each]) for each in update).replace(b"=100  1\\$aHaddad", b"=10 1\\$aHaddad")
    (tmp_path / "weekly.mrk").write_bytes(text)
    page = site.sign_in(admin)
    main = page.get_by_role("main")

    def press(button):
        page.get_by_role("button", name=button, exact=True).first.click()

    def follow(link):
        page.get_by_role("link", name=link).first.click()

    site.go("Import profiles")
    site.check_accessibility()
    follow("New match profile")
    page.get_by_label("Name").fill("LC names")
    first, second = (page.get_by_role("group", name=f"Criteria, row {number}") for number in (1, 2))
    incoming = first.get_by_role("group", name="Incoming record")
    incoming.get_by_label("Tag").fill("10")
    incoming.get_by_label("Subfield").fill("$a")
    incoming.get_by_label("Qualifier", exact=True).select_option("begins")
    incoming.get_by_label("Qualifier text").fill("n")
    press("Add a comparison")
    expect(second.get_by_label("Tag").first).to_be_focused()
    page.keyboard.type("010")
    second.get_by_label("Step").select_option("and")
    second.get_by_label("Compare as").select_option("lccn")
    press("Save")
    expect(incoming).to_contain_text("Give one whole tag")
    site.check_accessibility()
    incoming.get_by_label("Tag").fill("010")
    page.keyboard.press("Enter")
    expect(main).to_contain_text("1. 010 $a that begins with n (LCCN) and 010 (LCCN)")

    page.goto("/profiles/action/update-or-else-skip/copy/")
    page.get_by_label("Name").fill("Keep ours")
    for number, (tag, code, value) in enumerate([("670", "", ""), ("69x", "", ""), ("XXX", "5", "XxLib")], 1):
        press("Add a protection")
        row = page.get_by_role("group", name=f"Protected fields, row {number}")
        for label, typed in (("Tag", tag), ("Subfield", code), ("Value", value)):
            row.get_by_label(label).fill(typed)
    press("Remove")
    expect(page.get_by_label("Tag")).to_have_count(2)
    site.check_accessibility()
    press("Save")

    follow("Import with it")
    page.get_by_label("MARC file").set_input_files(tmp_path / "weekly.mrk")
    page.get_by_label("Match profile", exact=True).select_option("LC names")
    site.check_accessibility()
    press("Dry run")
    expect(page.get_by_role("button", name="Run for real")).to_be_visible()
    expect(page.get_by_role("row").filter(has_text="Failed")).to_contain_text("Haddad, Nur")
    follow("Updated (1)")
    expect(page.locator("details[open] tr")).to_have_text(
        ["Was 1001#$a Okonedo, M.", "Now 1001#$a Okonedo, Marguerite", "Removed670##$a Gone"]
    )
    expect(main).to_contain_text("Protected, and so kept: 667")
    site.check_accessibility()
    assert stored_bytes() == first_state

    press("Run for real")
    with page.expect_download() as failures:
        follow("Download it")
    imports = [page.url]
    (tmp_path / "corrected.mrk").write_bytes(failures.value.path().read_bytes().replace(b"=10 ", b"=100  "))
    follow("import the corrected file with the same profiles")
    page.get_by_label("MARC file").set_input_files(tmp_path / "corrected.mrk")
    press("Import")
    expect(page.get_by_role("button", name="Undo")).to_be_visible()
    imports.append(page.url)
    follow("Haddad, Nur")
    site.check_accessibility()
    assert live_records() == [
        ["010   $an1", "100 1 $aOkonedo, Marguerite", note],
        ["010   $an2", "100 1 $aHaddad, Nur", local],
    ]

    for address in imports:
        page.goto(address)
        press("Undo…")
        expect(page.get_by_text("would restore 1 record")).to_be_visible()
        site.check_accessibility()
        press("Undo for real")
        expect(page.get_by_text("restored 1 record")).to_be_visible()
    assert stored_bytes() == first_state
