"""Queries on the search page, in scans, exports, streams and the API."""

import csv
import io

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from catalog.forms import search_for
from catalog.marc.suppression import with_suppression
from catalog.models import MatchKey, Record
from catalog.search import engine, results
from catalog.search.jobs import start_indexing, start_scan
from catalog.search.models import SavedSearch, ScanHits
from changes import service
from changes.models import Stream
from common.errors import InputError
from exports.feeds.forms import StreamForm
from exports.marc.forms import ExportForm
from exports.marc.models import ExportProfile, RecordFieldSet
from jobs.models import Job, Status
from jobs.submit import cancel
from tests.catalog.records import authority, bib, create, update
from tests.exports.marc.support import counts_of, record_files, report_of, submitted
from tests.support import files_of

PROXIED = '856$u contains "ezproxy"'
LINK = "856 40$uhttps://ezproxy.example.edu/1"
EMMA = bib("001 e1", "020   $a0141439580 (pbk.)", "035   $a(OCoLC)ocm00064758$z(OCoLC)77", "245 10$aEmma", LINK)


@pytest.fixture
def library(db):
    return create(
        EMMA,
        bib("001 n1", "022 0 $a0028-0836", "245 00$a=Nature", "650  0$aScience$xHistory", "650  0$aArt", "949   $aX"),
        with_suppression(bib("001 h1", "245 10$aHidden", LINK), True),
        bib("001 g1", "245 10$aGone", LINK, status="d"),
        authority("001 a1", "010   $an 79021164", "100 1 $aTwain, Mark"),
    )


def found(record_type="bib", **search):
    return [record.label for record in search_for(record_type, search).page("", 50)]


def table(job):
    [data] = record_files(job).values()
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"))))


def exported(work, ids=None, **data):
    return [row[0] for row in table(work(submitted(ids, format="csv", columns="001", **data)))[1:]]


def test_a_query_takes_words_status_and_dates(library):
    assert found(query=PROXIED) == ["Emma"]
    assert found(query=f"{PROXIED} and status = any") == ["Emma", "Gone", "Hidden"]
    assert found(query="status = suppressed") == found(status="suppressed") == ["Hidden"]
    assert found(query='title contains "emm*" or identifier = 00280836') == ["Emma", "=Nature"]
    assert found(query=PROXIED, q="nature") == found(q="hidden") == found(query='changed < "1 day ago"') == []
    assert found(query="changed = today and not 949 exists") == ["Emma"]
    assert found("authority", query='heading_type = "personal name" and lccn = n79-21164') == ["Twain, Mark"]
    for query, message in {
        "001 exists and record_set = None": "At character 16: .*None",
        "heading contains x": "There is no “heading” in a search of bibs",
        "changed > 2027-13-01": "is not a day",
        "scan = 99": "There is no job",
    }.items():
        with pytest.raises(InputError, match=message):
            found(query=query)


def test_a_query_finds_a_record_set(library, work, client_for, admin):
    file = SimpleUploadedFile("set.mrk", b"=LDR  00000nam a2200000   4500\n=001  s1\n=245  10$aIn the set\n")
    client_for(admin).post("/imports/", {"file": file, "record_set": "Springer 2026"})
    work()
    assert found(query='record_set = "springer 2026" and 245$a starts in') == ["In the set"]


def test_many_results_are_paged_newest_first(db, monkeypatch):
    monkeypatch.setattr(results, "MOST_SORTED", 2)
    create(*(bib(f"245 10$a{number}") for number in range(5)))
    search, pages = search_for("bib", {"query": "245 exists"}), []
    while not pages or pages[-1].after:
        pages.append(search.page(pages[-1].after if pages else "", 2))
    assert [[record.label for record in page] for page in pages] == [["4", "3"], ["2", "1"], ["0"]]
    assert search.page(pages[2].before, 2).rows == pages[1].rows
    assert (pages[0].before, pages[0].total.number) == (None, 5)


@pytest.mark.parametrize("query", ["title contains common", "not title contains rare", 'changed >= "today"'])
def test_a_large_catalogues_pages_come_from_the_nearest_records_and_are_the_same(db, monkeypatch, query):
    monkeypatch.setattr(results, "MOST_SORTED", 2)
    create(*(bib(f"245 10$a{'Rare' if 8 < number < 14 else 'Common'} {number}") for number in range(24)))
    search = search_for("bib", {"query": query})

    def pages():
        found = [search.page("", 2)]
        while found[-1].after:
            found.append(search.page(found[-1].after, 2))
        found += [search.page(page.before, 2) for page in found[1:]]
        return [(page.rows, page.before, page.after) for page in found], str(found[0].total)

    whole, total = pages()
    monkeypatch.setattr(results, "SAMPLE_SIZE", 4)
    assert (pages(), total.isdigit()) == ((whole, "more than 2"), True)

    monkeypatch.setattr(results, "MOST_READ_FOR_A_PAGE", 3)
    with pytest.raises(results.NeedsScan, match="more than 3 records must be read"):
        found(query="245 exists")


def test_a_query_needs_a_scan_until_its_field_is_indexed(library, work, monkeypatch, client_for, api_for, cataloguer):
    monkeypatch.setattr(results, "MOST_READ_FOR_A_PAGE", 1)
    client, api, keys = client_for(cataloguer), api_for(cataloguer), MatchKey.objects.count()
    page = client.get("/catalog/bibs/", {"query": PROXIED}).text
    assert "2 records must be read" in page
    assert "Index 856$u" in page
    assert api.get("/api/bibs", {"query": PROXIED}).status_code == 400
    assert found(query=PROXIED, q="emma") == ["Emma"]

    job = work(Job.objects.get(pk=api.post("/api/scans", {"query": PROXIED}, "application/json").json()["id"]))
    assert counts_of(job) == {"found": 1}
    assert f"query=scan+%3D+{job.pk}" in client.get(job.get_absolute_url()).text
    assert [each["label"] for each in api.get("/api/bibs", {"query": f"scan = {job.pk}"}).json()["items"]] == ["Emma"]
    assert exported(work, source="search", query=f"scan = {job.pk}") == ["e1"]

    client.post("/searches/index/", {"record_type": "bib", "field": "856 $u"})
    work()
    assert found(query=PROXIED) == ["Emma"]
    assert api.get("/api/field-indexes").json() == [{"record_type": "bib", "field": "856$u", "ready": True}]
    work(start_indexing("bib", "856$u", None, remove=True))
    assert MatchKey.objects.count() == keys
    with pytest.raises(results.NeedsScan):
        found(query=PROXIED)


def test_a_cancelled_scan_leaves_no_result(library, work, monkeypatch):
    monkeypatch.setattr(engine, "BATCH_SIZE", 1)
    job, read = start_scan("bib", {"query": "245 exists"}, None), engine.Evaluation._read

    def read_and_cancel(self, ids):
        if ScanHits.objects.exists():
            cancel(job)
        return read(self, ids)

    monkeypatch.setattr(engine.Evaluation, "_read", read_and_cancel)
    assert work(job).status == Status.CANCELLED
    assert not ScanHits.objects.exists()
    with pytest.raises(InputError, match="not a completed scan"):
        found(query=f"scan = {job.pk}")


def test_a_stream_follows_a_saved_search_and_loses_a_suppressed_record(library, work, api_for, librarian):
    api = api_for(librarian)
    saved = api.post("/api/saved-searches", {"name": "Proxied", "query": PROXIED}, "application/json").json()
    assert exported(work, source="search", saved="proxied") == ["e1"]
    api.post("/api/streams", {"name": "Discovery", "items": "bibs", "saved": "Proxied"}, "application/json")
    stream = Stream.objects.get()
    assert stream.filter_in_words == "the saved search “Proxied”"

    def delivered():
        changes = service.page_of_changes(stream.pk, 10)
        service.consume_changes(changes)
        return [(change.type.value, change.item_id) for change in changes]

    assert delivered() == [("NEW", library[0])]
    url = f"/api/saved-searches/{saved['id']}"
    api.put(url, {"name": "Renamed", "query": f"{PROXIED} or 949 exists"}, "application/json")
    update(library[0], with_suppression(EMMA, True))
    assert delivered() == [("DELETED", library[0]), ("NEW", library[1])]
    assert "Discovery" in api.delete(url).text
    stream.delete()
    assert api.delete(url).status_code == 204
    assert not StreamForm({"name": "Other", "items": "bibs", "query": "status = deleted"}).is_valid()


def test_suppressed_records_are_exported_only_when_asked_for(library, work):
    assert exported(work, record_type="bib") == ["e1", "n1"]
    assert exported(work, record_type="bib", include_suppressed=True) == ["e1", "n1", "h1"]
    assert exported(work, source="search", query=PROXIED, include_suppressed=True) == ["e1", "h1"]
    assert exported(work, source="search", query=PROXIED, include_deleted=True) == ["e1", "g1"]
    job = work(submitted(["e1", "h1"]))
    assert (job.status, counts_of(job)) == (Status.SUCCESSFUL, {"exported": 2})
    assert files_of(job)["suppressed.csv"].splitlines()[1:] == [
        b"2,h1,exported,The record is suppressed from discovery.,"
    ]


def test_an_empty_query_does_not_choose_every_record(db):
    assert ExportForm({"source": "search", "record_type": "bib", "query": " "}).errors == {
        "query": ["Write a query, or choose a saved search."]
    }


def test_a_list_takes_isbns_issns_and_oclc_numbers(library, work):
    same = ["978-0-14-143958-7", "0141439580", "ISBN 9780141439587", "64758", "ocm00064758", "(OCoLC)64758", "OCLC #77"]
    job = work(submitted([*same, "0028-0836", "ISSN 00280836", "9780141439518"]))
    assert counts_of(job) == {"exported": 2, "duplicate": 7, "not_found": 1}
    assert report_of(job)[-1][1] == "9780141439518"
    create(bib("001 p1", "020   $a0000000000", "245 10$aPlaceholder"))
    assert exported(work, ["Title,ISBN", "Emma,141439580", "Total,"]) == ["e1"]
    assert exported(work, ["ISSN", "280836"]) == ["n1"]
    create(bib("001 64758", "245 10$aOur own number"))
    assert exported(work, ["64758"]) == ["64758"]
    assert exported(work, ["OCLC Number", "64758"]) == ["e1"]


def test_records_are_exported_as_a_table(library, work):
    ExportProfile.objects.create(name="Public", dropped_tags="9XX")
    options = {"columns": "title, ISSN, 650$a, 650$ax, 949, LDR/06, heading", "profile": "Public"}
    rows = [
        ["Title", "ISSN", "650$a", "650$ax", "949", "LDR/06", "Heading"],
        ["=Nature", "0028-0836", "Science | Art", "Science History | Art", "", "a", ""],
        ["", "", "", "", "", "z", "Twain, Mark"],
    ]
    [data] = record_files(work(submitted(["n1", "a1"], format="xlsx", **options))).values()
    assert [[cell or "" for cell in row] for row in openpyxl.load_workbook(io.BytesIO(data)).active.values] == rows
    rows[1][0] = "'=Nature"
    assert table(work(submitted(["n1", "a1"], format="csv", **options))) == rows
    assert "There is no column “titel”" in str(
        ExportForm({"source": "all", "format": "csv", "columns": "titel"}).errors
    )


def test_the_command_exports_a_query(library, kbapp, workers, tmp_path):
    result = kbapp("export_marc", "--query", PROXIED, "--format", "csv", "--columns", "245$a", "--output", tmp_path)
    assert result.returncode == 0, result.stderr
    assert next(tmp_path.glob("bibs-*.csv")).read_text("utf-8-sig").splitlines() == ["245$a", "Emma"]


def test_a_librarian_builds_saves_and_exports_a_query(library, site, librarian):
    page = site.sign_in(librarian)
    page.goto("/catalog/bibs/")
    page.get_by_text("Search any field").click()
    page.get_by_label("Field", exact=True).fill("856$u")
    page.get_by_label("Test", exact=True).select_option("contains")
    page.get_by_label("Value").fill("ezproxy")
    page.get_by_role("button", name="Add a row").click()
    second = page.get_by_role("group", name="Condition").last
    second.get_by_label("not").check()
    second.get_by_label("Field").fill("949")
    second.get_by_label("Test", exact=True).select_option("exists")
    query = f"{PROXIED} and not 949 exists"
    expect(page.get_by_label("Query")).to_have_value(query)
    page.get_by_role("button", name="Run query").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(second.get_by_label("Field")).to_have_value("949")
    site.check_accessibility()

    page.get_by_role("link", name="Save this search").click()
    page.get_by_label("Name").fill("Proxied")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Export all results").click()
    assert SavedSearch.objects.get().query == query
    page.get_by_label("Format", exact=True).select_option("csv")
    page.get_by_label("MARC fields").fill("856$u")
    page.get_by_label("Save these fields as").fill("Links")
    page.get_by_role("button", name="Save field set").click()
    expect(page.get_by_role("button", name="Delete field set")).to_be_visible()
    expect(page.locator("#export-preview th").last).to_have_text("856$u")
    assert RecordFieldSet.objects.get().choices["marc_fields"] == ["856$u"]
    site.check_accessibility()
    page.get_by_role("button", name="Export", exact=True).click()
    expect(page.get_by_role("link", name=".csv").first).to_be_visible()
    [_, row] = table(Job.objects.get())
    assert (row[0], row[1], row[-1]) == (str(Record.objects.get(id=library[0]).uuid), "Emma", LINK[8:])
