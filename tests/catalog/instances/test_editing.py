import re

from playwright.sync_api import expect

from catalog import store
from catalog.instances.editing import save_instance
from catalog.instances.models import Instance
from catalog.instances.schema import InstanceData
from catalog.models import Record
from tests.catalog.records import bib, create, lines_of, update


def save(uuid=None, **data):
    return save_instance(InstanceData.model_validate(data), uuid)


def links(record):
    record.refresh_from_db()
    return [line for line in lines_of(record.marc) if line.startswith("78")]


def test_a_librarian_creates_an_instance_linked_to_an_earlier_title_and_finds_it(site, librarian):
    create(bib("001 77", "003 DLC", "022   $a1050-124X", "245 00$aEbb /$cSociety."))
    page = site.sign_in(librarian)
    page.goto("/catalog/bibs/")
    page.get_by_role("link", name="New instance").click()
    page.get_by_label("Title", exact=True).fill("Flow")
    page.get_by_label("Languages").fill("english")
    page.get_by_label("Name", exact=True).fill("Pilot, A.")
    page.get_by_role("button", name="Add a contributor").click()
    page.keyboard.type("Pilot, B.")
    page.get_by_role("region", name="Preceding titles").get_by_label("Linked record").fill("1050-124x")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".errorlist")).to_contain_text("three-letter")
    site.check_accessibility()

    page.get_by_label("Languages").fill("ENG")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Flow")
    record = Record.objects.get(generated=True)
    assert lines_of(record.marc)[3:] == [
        "041   $aeng",
        "245 00$aFlow",
        "700 1 $aPilot, A.",
        "700 1 $aPilot, B.",
        "780 00$tEbb$x1050-124X$w(DLC)77",
    ]

    page.get_by_role("link", name="Ebb").click()
    expect(page.get_by_role("region", name="Earlier and later titles")).to_contain_text("Continued by Flow")
    page.get_by_role("link", name="Flow").click()
    page.get_by_role("link", name="Edit instance").click()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("link", name="Versions (1)")).to_be_visible()
    page.goto("/catalog/bibs/?q=pilot&scope=contributor")
    expect(page.locator("tbody tr")).to_have_text([re.compile("Flow.*No MARC source", re.S)])
    site.check_accessibility()


def test_a_link_shows_on_both_instances_and_follows_their_changes(db):
    earlier = save(title="Ebb", hrid="e1", identifiers=[{"type": "ISSN", "value": "1050-124X"}])
    later = save(title="Flow", hrid="f1", preceding_titles=[{"uuid": earlier.uuid}])
    assert (links(earlier), links(later)) == (["785 00$tFlow$wf1"], ["780 00$tEbb$x1050-124X$we1"])

    save(earlier.uuid, title="Low tide", hrid="e1", succeeding_titles=[{"uuid": later.uuid}])
    assert (links(earlier), links(later)) == (["785 00$tFlow$wf1"], ["780 00$tLow tide$we1"])

    save(later.uuid, title="Flow", hrid="f1")
    save(earlier.uuid, title="Low tide", hrid="e1")
    assert (links(earlier), links(later)) == ([], [])


def test_a_link_follows_a_marc_record_through_update_and_undo(db):
    [record_id] = create(bib("245 00$aEbb"))
    instance = save(title="Flow", preceding_titles=[{"uuid": Record.objects.get().uuid, "title": "As typed"}])

    update(record_id, bib("245 00$aEbb", "500   $aA note"))
    assert (links(instance), instance.version) == (["780 00$tEbb"], 1)
    update(record_id, bib("020   $a0804429570 (pbk.)", "245 00$aLow tide"))
    assert (links(instance), instance.version) == (["780 00$tLow tide$z0804429570"], 2)
    store.revert({record_id: 0}, job_id=1)
    assert links(instance) == ["780 00$tAs typed"]


def test_imported_marc_takes_an_instance_over_until_it_is_reverted(api_for, librarian):
    record, api = save(title="Flow"), api_for(librarian)
    url = f"/api/instances/{record.uuid}"

    update(record.id, bib("245 00$aFlow, catalogued"))
    assert api.get(url).status_code == 404
    assert "changed by importing MARC" in api.put(url, {"title": "Lost"}, "application/json").text

    store.revert({record.id: 1}, job_id=None)
    assert api.put(url, {"title": "Flow again"}, "application/json").json()["label"] == "Flow again"


def test_the_api_creates_reads_validates_and_deletes(api_for, staff, librarian):
    api, instance = api_for(librarian), {"title": "Flow\t", "notes": [{"note": "Ours", "staff_only": True}]}
    assert api_for(staff).post("/api/instances", instance, "application/json").status_code == 403

    created = api.post("/api/instances", instance, "application/json")
    url = f"/api/instances/{created.json()['uuid']}"
    assert (created.status_code, created.json()["generated"], "Ours" in created.text) == (201, True, False)
    assert api.get(url).json()["notes"] == instance["notes"]

    wrong = api.put(url, {"title": " ", "identifiers": [{"type": "Barcode", "value": "1"}]}, "application/json")
    assert [error["field"] for error in wrong.json()["errors"]] == ["title", "identifiers.0.type"]
    own = {"title": "Flow", "preceding_titles": [{"uuid": created.json()["uuid"]}]}
    assert "cannot precede or succeed itself" in api.put(url, own, "application/json").text

    assert api.put(url, {"title": "Flow", "deleted": True}, "application/json").json()["deleted"]
    assert api.get("/api/bibs?q=flow").json()["items"] == []


def test_an_edit_does_not_silently_overwrite_another(client_for, librarian):
    record, client = save(title="Flow"), client_for(librarian)
    url = f"/instances/{record.uuid}/edit/"
    counts = dict(re.findall(r'name="(\w+-(?:TOTAL|INITIAL)_FORMS)" value="(\d+)"', client.get(url).text))
    save(record.uuid, title="Theirs")

    assert "Someone changed this instance" in client.post(url, counts | {"title": "Mine", "seen": 1}).text
    assert Instance.objects.get().data == {"title": "Theirs"}
    unknown = counts | {"title": "Mine", "seen": 2, "preceding_titles-0-uuid": "0000-0000"}
    assert "No bib has this identifier" in client.post(url, unknown).text
    assert client.post(url, counts | {"title": "Mine", "seen": 2}).status_code == 302
