import csv
import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from catalog.models import Record
from jobs.models import Job, Upload
from tests.catalog.records import bib
from tests.imports.support import marc, run_import


def book(number, title="Emma"):
    return bib(f"035   $a(OCoLC){number}", f"245 10$a{title}")


def upload(*records):
    return SimpleUploadedFile("books.mrc", marc(records))


@pytest.fixture
def job(db):
    run_import([book(1)])
    return run_import([book(1, "=Emma <b>"), book(2, "Dune"), marc([book(3)])[:30]], "update-only")


def test_the_log_downloads_as_csv_with_diffs_and_no_formula(job, client_for, staff):
    text = client_for(staff).get(f"/edits/{job.pk}/log.csv").getvalue().decode("utf-8-sig")
    _, updated, skipped, failed = csv.reader(io.StringIO(text))
    assert updated == [
        *("1", "updated", "bib", "'=Emma <b>", "035 $a: (ocolc)1", "", "", str(Record.objects.get().pk), ""),
        "Before: =245  10$aEmma\nAfter: =245  10$a=Emma <b>",
    ]
    assert skipped == ["2", "skipped", "bib", "Dune", "", "No record matches, and the profile creates none.", *[""] * 4]
    assert failed[:2] == ["3", "failed"]
    assert f"It starts at byte {len(marc([book(1, '=Emma <b>'), book(2, 'Dune')]))} of the file." in failed[5]


def test_records_that_were_not_loaded_download_as_they_came_and_reload(job, client_for, staff):
    def download(path):
        return client_for(staff).get(f"/imports/{job.pk}/{path}")

    assert download("originals/?show=failed").getvalue() == marc([book(3)])[:30] + b"\x1d"
    assert download("originals/2/").getvalue() == marc([book(2, "Dune")])
    assert run_import(download("originals/?show=unmatched").getvalue()).counts == {"created": 1}
    assert download("originals/?show=updated").status_code == 404
    assert client_for(staff).get(f"/edits/{job.pk}/log.csv?show=nonsense").status_code == 400


def test_the_log_filters_by_outcome_and_escapes_titles(job, client_for, staff):
    client = client_for(staff)
    page = client.get(job.get_absolute_url(), {"show": "updated"})
    assert [row.entry.position for row in page.context["rows"]] == [1]
    assert [(name, count) for name, _, count in page.context["tabs"]] == [
        (name, 1) for name in ("updated", "skipped", "failed", "unmatched")
    ]
    for text in (page.text, client.get(f"/edits/{job.pk}/log/1/").text):
        assert "=Emma &lt;b&gt;" in text
        assert "Emma <b>" not in text


def test_a_record_that_was_not_loaded_is_shown_as_it_came(client_for, staff):
    job = run_import([book(2, "Dune <i>"), marc([book(3, "Ulysses <i>")]).replace(b"\x1e", b"", 1)], "update-only")
    log, skipped, failed = (
        client_for(staff).get(path).text
        for path in (job.get_absolute_url(), f"/edits/{job.pk}/log/1/", f"/edits/{job.pk}/log/2/")
    )
    assert '<p class="mono muted">10$aUlysses &lt;i&gt;</p>' in log
    assert "<b>$a</b> <bdi>Dune &lt;i&gt;</bdi>" in skipped
    assert "$a(OCoLC)3\n10$aUlysses &lt;i&gt;\n</pre>" in failed


def test_a_dry_run_is_tried_again_without_uploading_and_names_its_real_run(client_for, admin, work):
    dry, client = run_import([book(1)], "update-only", dry_run=True, encoding="cp1251"), client_for(admin)
    url = f"/imports/?like={dry.pk}"
    initial = client.get(url).context["form"].initial
    assert (initial["profile"], initial["encoding"]) == ("update-only", "cp1251")
    client.post(url, {"profile": "create-all"})
    real = work(Job.objects.latest("pk"))
    assert real.counts == {"created": 1}
    assert client.get(dry.get_absolute_url()).context["real_run"] == real
    Upload.objects.all().delete()
    assert client.post(url, {}).context["form"].errors == {"file": ["This field is required."]}


def test_a_full_page_of_the_log_takes_no_more_queries_than_a_short_one(job, client_for, staff):
    run_import([book(n) for n in range(10, 70)])
    long, client = run_import([book(n, "Emma II") for n in range(10, 70)]), client_for(staff)
    client.get("/")
    counts = []
    for each in (job, long):
        with CaptureQueriesContext(connection) as queries:
            page = client.get(each.get_absolute_url())
        counts.append(len(queries))
    assert counts[1] <= counts[0] <= 15
    rest = client.get(long.get_absolute_url(), {"after": page.context["page"].after})
    assert [row.position for row in rest.context["rows"]] == list(range(51, 61))


def test_only_an_admin_imports_or_undoes(job, client_for, api_for, librarian):
    paths = ["imports/", f"imports/{job.pk}/undo/", f"imports/{job.pk}/run-for-real/"]
    addresses = ["/imports/", *(f"/edits/{job.pk}/{each}/" for each in ("preview-undo", "run-for-real", "cancel"))]
    pages = [client_for(librarian).post(address, {"file": upload(book(5))}) for address in addresses]
    calls = [api_for(librarian).post(f"/api/{path[:-1]}", {"file": upload(book(5))}) for path in paths]
    assert [each.status_code for each in pages + calls] == [403] * 7
    assert Job.objects.count() == 2


def test_importing_with_one_profile_offers_the_usual_other(client_for, admin):
    def offered(**query):
        form = client_for(admin).get("/imports/", query).context["form"]
        return [form[name].value() for name in ("profile", "match_profile", "action_profile")]

    assert offered() == ["create-or-update", None, None]
    assert offered(action_profile="Update, or else skip") == ["", "Standard identifiers", "Update, or else skip"]
    assert offered(match_profile="LCCN (010 $a)") == ["", "LCCN (010 $a)", "Update, or else create"]


def test_the_form_pairs_two_profiles_and_names_what_is_wrong(client_for, admin, work):
    client = client_for(admin)
    pair = {"profile": "", "match_profile": "LCCN (010 $a)", "action_profile": "Update, or else skip"}
    response = client.post("/imports/", {"file": upload(book(1)), **pair})
    job = work(Job.objects.get())
    assert (response.url, job.counts) == (job.get_absolute_url(), {"skipped": 1})
    assert job.params["profile"]["match"]["name"] == "LCCN (010 $a)"
    errors = client.post("/imports/", {"file": upload(), "match_profile": "LCCN (010 $a)"}).context["form"].errors
    assert errors == {
        "file": ["The submitted file is empty."],
        "profile": ["Choose both a match profile and an action profile."],
    }


def test_the_api_dry_runs_runs_reads_the_log_and_undoes(api_for, admin, work):
    api = api_for(admin)

    def finished(response):
        assert response.status_code == 202, response.text
        return work(Job.objects.get(pk=response.json()["id"]))

    dry = finished(api.post("/api/imports", {"file": upload(book(1), book(1, "Emma II")), "dry_run": "true"}))
    assert not Record.objects.exists()
    real = finished(api.post(f"/api/imports/{dry.pk}/run-for-real"))
    assert api.get(f"/api/imports/{real.pk}/log", {"show": "updated"}).json() == {
        "items": [
            {
                "position": 2,
                "outcome": "updated",
                "record_type": "bib",
                "label": "Emma II",
                "reason": "",
                "matched_on": "035 $a: (ocolc)1",
                "warnings": [],
                "candidates": [],
                "record_id": Record.objects.get().pk,
                "changes": [{"tag": "245", "old": "=245  10$aEmma", "new": "=245  10$aEmma II"}],
            }
        ],
        "next": None,
        "total": 1,
        "total_is_exact": True,
    }
    assert api.get(f"/api/imports/{real.pk}/log.csv").getvalue().count(b"\r\n") == 3
    assert finished(api.post(f"/api/imports/{real.pk}/undo")).counts == {"restored": 1}
    assert api.post("/api/imports", {"file": upload(book(1)), "profile": "nonesuch"}).status_code == 422


@pytest.mark.parametrize("dry_run", [False, True])
def test_records_with_nothing_to_match_on_are_counted(client_for, staff, dry_run):
    job = run_import([bib("245 10$aEmma"), bib("245 10$aDune"), book(1)], dry_run=dry_run)
    assert "2 records have nothing that this profile matches on" in client_for(staff).get(job.get_absolute_url()).text
