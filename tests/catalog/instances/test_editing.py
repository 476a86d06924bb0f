import re
from uuid import uuid4

import pytest
from lxml import html
from playwright.sync_api import expect

from catalog import store
from catalog.instances.editing import save_instance
from catalog.instances.models import Instance
from catalog.instances.schema import InstanceData
from catalog.instances.templatetags.instances import linked_titles
from catalog.models import Record
from tests.catalog.records import bib, create, lines_of, update
from tests.forms import form_in, open_form


def save(uuid=None, **data):
    return save_instance(InstanceData.model_validate(data), uuid)


def links(record):
    record.refresh_from_db()
    return [line for line in lines_of(record.marc) if line.startswith("78")]


def test_a_librarian_creates_an_instance_linked_to_an_earlier_title_and_finds_it(site, librarian):
    create(bib("001 77", "003 DLC", "022   $a1050-124X", "245 00$aEbb /$cSociety."))
    page = site.sign_in(librarian)
    page.goto("/catalog/bibs/")
    page.get_by_role("link", name="New non-MARC bib").click()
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
    page.get_by_role("link", name="Edit description").click()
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
    assert links(instance) == ["780 00$tAs typed$z0804429570"]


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


def test_an_edit_does_not_silently_overwrite_another_even_after_a_mistake(client_for, librarian):
    record = save(title="Flow")
    form = open_form(client_for(librarian), f"/instances/{record.uuid}/edit/")
    save(record.uuid, title="Theirs")

    mistaken = form.send(**{"title": "Mine", "preceding_titles-0-uuid": "0000-0000"})
    assert "No bib has this identifier" in mistaken.text
    held = form_in(mistaken).send(**{"preceding_titles-0-uuid": ""})
    assert "Someone changed this" in held.text
    assert Instance.objects.get().data == {"title": "Theirs"}
    assert form_in(held).send().status_code == 302
    assert Instance.objects.get().data == {"title": "Mine"}


def test_a_control_number_is_one_live_bibs(client_for, api_for, librarian):
    def problems(uuid=None, **data):
        answer = api.put(f"/api/instances/{uuid or uuid4()}", {"title": "Flow", **data}, "application/json")
        return [error["field"] for error in answer.json().get("errors", ())]

    api = api_for(librarian)
    create(bib("001 77", "003 DLC", "245 00$aEbb"))
    first = save(title="First", hrid="f1")

    assert problems(hrid="77") == problems(hrid="f1") == problems(hrid="kb0000099999") == ["hrid"]
    assert problems(first.uuid, hrid="f1") == problems(first.uuid, hrid="f1", deleted=True) == problems(hrid="f1") == []
    assert problems(first.uuid, hrid="f1") == ["hrid"]
    refused = open_form(client_for(librarian), "/instances/new/").send(title="Flow", hrid="77")
    assert list(refused.context["form"].description.errors) == ["hrid"]


@pytest.mark.parametrize(
    ("kind", "value", "is_taken"),
    [
        ("ISSN", "hello", False),
        ("ISSN", "0028-0837", False),
        ("ISSN", "0028-08361", False),
        ("Linking ISSN", "9780804429573", False),
        ("ISBN", "0028-0836", False),
        ("Invalid ISSN", "0028-0837", True),
        ("ISSN", "1050-124x (Print)", True),
        ("ISBN", "978-0-8044-2957-3 : $25.00", True),
        ("ISBN", "0 8044 2957 X pbk.", True),
    ],
)
def test_an_issn_or_isbn_is_checked(api_for, librarian, kind, value, is_taken):
    instance = {"title": "Flow", "identifiers": [{"type": kind, "value": value}]}

    answer = api_for(librarian).post("/api/instances", instance, "application/json").json()

    assert [error["field"] for error in answer.get("errors", ())] == ([] if is_taken else ["identifiers.0.value"])


def test_a_wrong_issn_from_an_earlier_release_opens_and_is_pointed_out(client_for, api_for, librarian):
    record = save(title="Flow")
    Instance.objects.update(data={"title": "Flow", "identifiers": [{"type": "ISSN", "value": "hello"}]})

    assert api_for(librarian).get(f"/api/instances/{record.uuid}").json()["identifiers"][0]["value"] == "hello"
    form = open_form(client_for(librarian), f"/instances/{record.uuid}/edit/")
    errors = html.fromstring(form.send(**{"preceding_titles-0-issns": "bye"}).text).find_class("errorlist")
    assert [each.text_content()[:25] for each in errors] == ["This is not a valid ISSN.", "“bye” is not a valid ISSN"]


def test_a_deleted_instance_leaves_other_records_until_it_is_back(db):
    earlier = save(title="Ebb", hrid="e1")
    flow = {"title": "Flow", "hrid": "f1", "preceding_titles": [{"uuid": earlier.uuid}]}
    later = save(**flow)
    naming = save(title="Slack", succeeding_titles=[{"uuid": later.uuid}])

    save(later.uuid, **flow, deleted=True)
    assert (links(earlier), links(naming)) == ([], [])
    save(later.uuid, **flow)
    assert links(earlier) == links(naming) == ["785 00$tFlow$wf1"]


@pytest.mark.parametrize(
    ("fields", "again"),
    [
        (["001 77", "003 DLC", "245 00$aEbb"], ["001 77", "003 DLC", "245 00$aLow tide"]),
        (["001 77", "022   $a1050-124X", "245 00$aEbb"], ["001 78", "022   $a1050-124X", "245 00$aEbb"]),
        (["245 00$aEbb"], ["245 00$aEbb"]),
    ],
)
def test_a_link_keeps_its_text_through_an_undo_and_finds_the_bib_again(db, fields, again):
    [undone] = create(bib(*fields))
    instance = save(title="Flow", preceding_titles=[{"uuid": Record.objects.get().uuid}])
    [linked] = links(instance)

    store.revert({undone: 0}, job_id=1)
    create(bib("001 77", "245 00$aAnother work with that number"))
    assert links(instance) == [linked.partition("$w")[0]]

    [back] = create(bib(*again))
    assert [(relation, other.id) for relation, other in linked_titles(instance)] == [("Continues", back)]
    update(back, bib("001 9", "245 00$aRenamed"))
    assert links(instance) == ["780 00$tRenamed$w9"]
