import re

import pymarc
import pytest
from playwright.sync_api import expect

from accounts.models import AuditEntry
from catalog.models import Record
from tests.catalog.records import authority, bib, create, lines_of, update

KINGS = authority("010   $ash 1", "150   $aKings", "450   $aCzars")
MONARCHS = authority("010   $ash 1", "150   $aMonarchs", "450   $aCzars")


@pytest.fixture
def record(db):
    [record_id] = create(KINGS)
    update(record_id, MONARCHS, job_id=999)
    return Record.objects.get()


def test_a_cataloguer_finds_a_record_reads_its_history_and_restores_it(site, admin, record):
    page = site.sign_in(admin)
    page.goto("/catalog/browse/?q=Dukes")
    expect(page.locator("tbody td:first-child")).to_have_text(["Czars See Monarchs", "Dukes would be here", "Monarchs"])
    expect(page.locator("tbody [aria-current]")).to_have_text("Dukes would be here")
    site.check_accessibility()

    page.goto("/catalog/authorities/")
    page.get_by_label("Search for").fill("czars")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Found by the reference Czars")).to_be_visible()
    site.check_accessibility()

    page.get_by_role("link", name="Monarchs").click()
    expect(page.get_by_role("row", name=re.compile("^150 "))).to_contain_text("$a Monarchs")
    site.check_accessibility()

    page.get_by_role("link", name="Versions (2)").click()
    expect(page.locator(".marc td:last-child")).to_have_text(["$a Kings", "$a Monarchs"])
    site.check_accessibility()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Restore version 1").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Kings")
    assert AuditEntry.objects.filter(action=f"Restored version 1 of record {record.id}", user=admin).exists()


def test_markup_in_a_record_stays_text(client_for, staff):
    [record_id] = create(bib("245 10$a<script>x</script>$<y", "001 <i>", "856 40$ujavascript:alert(1)"))
    update(record_id, bib("245 10$a<script>y</script>$<y", "001 <i>", "856 40$ujavascript:alert(1)"))

    for path in ("bibs/", f"records/{record_id}/", f"records/{record_id}/versions/"):
        html = client_for(staff).get(f"/catalog/{path}").text
        assert "&lt;script&gt;y" in html
        assert not any(markup in html for markup in ("<script>y", "<i>", "$<", 'href="javascript'))


@pytest.mark.parametrize(("path", "queries"), [("bibs/?q=emma", 15), ("authorities/", 15), ("browse/?q=m", 10)])
def test_a_full_page_takes_few_queries(client_for, staff, django_assert_max_num_queries, path, queries):
    create(*[each for n in range(60) for each in (bib(f"245 10$aEmma {n}"), authority(f"100 0 $aM {n}"))])
    client = client_for(staff)
    with django_assert_max_num_queries(queries):
        assert client.get(f"/catalog/{path}").text.count('href="/catalog/records/') == 50


@pytest.mark.parametrize(
    ("path", "status", "text"),
    [
        ("bibs/", 200, "No bibs yet"),
        ("authorities/?q=queens", 200, "Nothing was found"),
        ("authorities/?scope=title", 200, "Select a valid choice"),
        (f"authorities/?q={'x' * 501}", 200, "at most 500 characters"),
        ("authorities/?after=older-99999999999999999999", 400, "link is damaged"),
        ("browse/?after=x", 200, "not a place in the list"),
        ("records/{id}/versions/?after=3", 400, "link is damaged"),
        ("records/{id}/download/?format=pdf", 400, "must be one of: marc, marcxml"),
        ("records/{id}/download/?version=3", 404, "Not found"),
        ("records/99999999999999999999/", 404, "Not found"),
    ],
)
def test_what_cannot_be_shown_is_explained(client_for, staff, record, path, status, text):
    response = client_for(staff).get("/catalog/" + path.format(id=record.id))
    assert (response.status_code, text in response.text) == (status, True)


def test_any_version_can_be_downloaded(client_for, staff, record):
    def download(query):
        return client_for(staff).get(f"/catalog/records/{record.id}/download/?{query}")

    assert download("").content == record.marc
    assert pymarc.Record(download("version=1").content)["150"]["a"] == "Kings"
    assert download("format=mrk&version=1")["Content-Disposition"] == f'attachment; filename="{record.uuid}-v1.mrk"'
    update(record.id, authority(f"150   $a{'x' * 10_000}"))
    assert "Download it as MARCXML" in download("").text
    assert "x" * 10_000 in download("format=marcxml").text


def test_restoring_needs_an_admin_who_saw_the_current_version(client_for, librarian, admin, record):
    url = f"/catalog/records/{record.id}/versions/1/restore/"

    assert client_for(librarian).post(url, {"seen": 2}).status_code == 403
    assert client_for(admin).get(url).status_code == 405
    assert "has changed since" in client_for(admin).post(url, {"seen": 1}).text
    assert Record.objects.get().version == 2
    assert client_for(admin).post(url, {"seen": 2}).status_code == 302
    assert "already has that content" in client_for(admin).post(url, {"seen": 3}).text
    assert (Record.objects.get().version, lines_of(Record.objects.get().marc)) == (3, lines_of(KINGS))


def test_the_api_searches_browses_reads_and_restores(api_for, staff, admin, record):
    api, url = api_for(staff), f"/api/records/{record.uuid}"

    found = api.get("/api/authorities?q=czars&heading_type=s").json()
    assert ([(each["id"], each["label"]) for each in found["items"]], found["total"]) == ([(record.id, "Monarchs")], 1)
    assert api.get("/api/bibs?q=czars").json()["items"] == []
    assert api.get("/api/bibs?scope=x").json()["errors"][0]["field"] == "scope"

    first = api.get("/api/headings?limit=1").json()
    assert first["items"] == [
        {
            "text": "Czars",
            "kind": "See from",
            "heading_type": "Topical term",
            "record_id": record.id,
            "authorised": "Monarchs",
        }
    ]
    assert [each["text"] for each in api.get("/api/headings", {"after": first["next"]}).json()["items"]] == ["Monarchs"]

    whole = api.get(url).json()
    assert whole["mapped"]["heading"] == [{"text": "Monarchs", "kind": "Topical term", "details": {}}]
    assert whole["marc"]["fields"][1] == {"150": {"ind1": " ", "ind2": " ", "subfields": [{"a": "Monarchs"}]}}
    assert api.get(f"/api/records/{record.id}/download").content == record.marc
    assert api.get("/api/records/nothing").status_code == 404

    newest = api.get(f"{url}/versions?limit=1").json()
    older = api.get(f"{url}/versions?after={newest['next']}").json()
    assert [
        (each["version"], each["action"], each["job_id"], each["diff"]) for each in newest["items"] + older["items"]
    ] == [
        (2, "Updated", 999, [{"tag": "150", "old": r"=150  \\$aKings", "new": r"=150  \\$aMonarchs"}]),
        (1, "Created", None, []),
    ]
    assert api.post(f"{url}/versions/1/restore").status_code == 403
    assert api_for(admin).post(f"{url}/versions/1/restore").json()["label"] == "Kings"
