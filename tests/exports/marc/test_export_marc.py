"""The command, the API and the pages."""

from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from exports.marc.models import ExportProfile
from jobs.models import Job
from tests.exports.marc.support import authority, bib, marc_of, record_files, stored

START = "/exports/marc/"


@pytest.fixture
def records(db):
    return stored(bib("in1", "Emma"), bib("in2", "Sense"), authority("a1", "Austen", "n79032879"), job_id=900)


def test_the_command_makes_parts_with_real_workers(kbapp, records, tmp_path, monkeypatch):
    monkeypatch.setenv("KBAPP_MARC_PART_RECORDS", "1")
    (tmp_path / "ids.csv").write_text("in2\nn79032879\nin1\nin7\n")

    result = kbapp("export_marc", "--ids", tmp_path / "ids.csv", "--output", tmp_path / "out", "--json")

    parts = sorted(name for name in result.json["files"] if name.endswith(".mrc"))
    assert [Path(name).read_bytes() for name in parts] == [marc_of(records[index]) for index in (1, 2, 0)]
    assert result.json["counts"] == {"exported": 3, "duplicate": 0, "invalid": 0, "not_found": 1, "failed": 0}
    assert result.returncode == 3


def test_the_api_takes_ids_or_a_file(api_for, librarian, records, work):
    api = api_for(librarian)

    listed = api.post("/api/marc-exports", {"source": "ids", "ids": ["in2", "in1"]}, "application/json")
    uploaded = api.post("/api/marc-exports/id-file", {"id_file": SimpleUploadedFile("ids.txt", b"a1")})

    assert [record_files(work(Job.objects.get(pk=each.json()["id"]))) for each in (listed, uploaded)] == [
        {".mrc": marc_of(records[1], records[0])},
        {".mrc": marc_of(records[2])},
    ]


def test_the_api_manages_profiles(api_for, librarian):
    api, url = api_for(librarian), "/api/marc-export-profiles"

    created = api.post(url, {"name": "Lean", "dropped_tags": "9**"}, "application/json").json()
    refused = api.post(url, {"name": "LEAN"}, "application/json")
    api.put(f"{url}/{created['id']}", {"name": "Lean", "dropped_tags": "590;5xx"}, "application/json")

    assert (created["dropped_tags"], refused.status_code) == ("9XX", 422)
    assert api.get(url).json()["items"] == [created | {"dropped_tags": "590, 5XX"}]
    api.delete(f"{url}/{created['id']}")
    assert not ExportProfile.objects.exists()


@pytest.mark.parametrize(
    ("url", "data", "message"),
    [
        (START, {"source": "ids"}, "Choose a file, or paste some IDs."),
        (START, {"source": "search", "search": "q=emma"}, "A search is of bibs or of authorities."),
        (START, {"source": "search", "record_type": "bib", "search": "scope=x"}, "The search is not valid."),
        (START, {"source": "import", "import_job": 5}, "That job has no records."),
        (START, {"source": "all", "profile": "Gone"}, "There is no export profile of this name."),
        (f"{START}profiles/new/", {"name": "A", "dropped_tags": "5900"}, "“5900” is not a tag."),
        (f"{START}profiles/new/", {"name": "A", "dropped_tags": "*"}, "A record cannot do without"),
    ],
)
def test_a_bad_request_is_explained_and_does_nothing(client_for, librarian, url, data, message):
    assert message in client_for(librarian).post(url, data).text
    assert not Job.objects.exists()
    assert not ExportProfile.objects.exists()


def test_staff_cannot_export(client_for, api_for, staff):
    assert client_for(staff).post(START, {"source": "all"}).status_code == 403
    assert api_for(staff).post("/api/marc-exports", {"source": "all"}, "application/json").status_code == 403
    assert not Job.objects.exists()


def test_a_job_that_wrote_records_offers_to_export_them(client_for, librarian, records):
    client = client_for(librarian)
    client.post(START, {"source": "all"})
    Job.objects.update(status="successful")
    job = Job.objects.get()
    link = f"{START}?source=import&amp;import_job={job.pk}"
    assert link not in client.get(job.get_absolute_url()).text

    stored(bib("in3", "Persuasion"), job_id=job.pk)

    assert link in client.get(job.get_absolute_url()).text


def download(page, extension):
    with page.expect_download() as started:
        page.locator("main td a.download", has_text=extension).click()
    return started.value.path().read_bytes()


def test_from_upload_search_or_ticks_to_download_in_a_browser(site, librarian, records, tmp_path):
    emma, sense, _ = records
    (tmp_path / "ids.csv").write_text(f"UUID\n{sense.uuid}\n<b>nonsense</b>\n{emma.uuid}\n")
    page = site.sign_in(librarian)
    export = page.get_by_role("main").get_by_role("button", name="Export", exact=True)

    page.goto(f"{START}profiles/")
    page.get_by_role("link", name="New profile").click()
    page.get_by_label("Name").fill("No UUIDs")
    page.get_by_label("Leave out 999 ff").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("cell", name="999 ff")).to_be_visible()
    site.check_accessibility()

    page.goto(START)
    site.check_accessibility()
    page.get_by_label("ID file").set_input_files(tmp_path / "ids.csv")
    export.click()
    assert download(page, ".mrc") == marc_of(sense, emma)
    expect(page.get_by_role("row", name="3 <b>nonsense</b> Invalid")).to_be_visible()
    site.check_accessibility()

    page.goto("/catalog/bibs/?q=emma")
    page.get_by_role("link", name="Export all results").click()
    page.get_by_label("Format", exact=True).select_option("mrk")
    page.get_by_label("Export profile").select_option("No UUIDs")
    export.click()
    assert download(page, ".mrk").decode().splitlines()[1:] == ["=001  in1", "=245  10$aEmma", ""]

    page.goto("/catalog/bibs/")
    page.locator(f"[name=record][value='{sense.id}']").check()
    page.get_by_role("button", name="Export ticked").click()
    export.click()
    assert download(page, ".mrc") == marc_of(sense)
