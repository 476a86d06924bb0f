import io
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from accounts.models import AuditEntry
from jobs import estimates
from jobs.models import Job, Schedule
from jobs.submit import submit
from tests.jobs.sample import Sample


def test_the_list_filters_by_status_type_user_date_and_id(work, client_for, staff, librarian):
    mine, failed = submit(Sample, {"description": "Wiley"}, librarian), submit(Sample, {"then": "refuse"}, None)
    work()
    # Late on the 5th in the library, though already the 6th in UTC.
    Job.objects.filter(pk=mine.pk).update(
        created_at=datetime.fromisoformat("2021-01-05T23:30-05:00"),
        by_scheduler=True,
        schedule=Schedule.objects.create(name="Weekly", kind="sample"),
    )

    def found(**query):
        return list(client_for(staff).get("/jobs/", {"files": "", **query}).context["page"])

    assert found() == found(type="Sample") == [failed, mine]
    assert found(status="failed") == found(q=f"00{failed.pk}") == found(since="2021-01-06") == [failed]
    assert found(user="librarian") == found(q="wiley") == found(started_by="schedule") == found(files="yes") == [mine]
    assert found(since="2021-01-05", until="2021-01-05") == found(day="2021-01-05") == [mine]
    assert found(q="numbers.txt wil") == found(q="weekly") == [mine]
    assert found(status="no such status") == []


@pytest.mark.parametrize(
    ("end", "times"), [("03T23:50:40", "23:50"), ("03T23:58", "23:50 – 23:58"), ("04T00:20", "23:50 – 4 Mar 00:20")]
)
def test_the_list_gives_the_end_only_where_it_differs(end, times):
    start, end = (datetime.fromisoformat(f"2027-03-{moment}-05:00").astimezone(UTC) for moment in ("03T23:50", end))

    assert Job(created_at=start, started_at=start, ended_at=end).times == times


@pytest.mark.parametrize(
    ("headers", "status", "body"),
    [
        ({}, 200, b"0 1 2"),
        ({"Range": "bytes=2-"}, 206, b"1 2"),
        ({"Range": "bytes=1-2"}, 206, b" 1"),
        ({"Range": "bytes=-1"}, 206, b"2"),
        ({"Range": "bytes=5-"}, 416, b""),
        ({"Range": "bytes=2-", "If-Range": '"another file"'}, 200, b"0 1 2"),
    ],
)
def test_a_download_can_be_resumed(work, client_for, staff, headers, status, body):
    [file] = work(submit(Sample, {}, None)).downloads

    response = client_for(staff).get(file.get_absolute_url(), headers=headers)

    assert (response.status_code, response.getvalue()) == (status, body)


def test_a_download_needs_a_sign_in_and_is_audited(work, client, client_for, staff):
    job = work(submit(Sample, {"name": 'Études "1".csv'}, None))
    link = job.downloads[0].get_absolute_url()

    assert client.get(link).status_code == 302
    assert (
        client_for(staff).get(link)["Content-Disposition"] == "attachment; filename*=utf-8''%C3%89tudes%20%221%22.csv"
    )
    assert [(e.user, e.subject) for e in AuditEntry.objects.filter(action="Downloaded")] == [
        (staff, f'Études "1".csv (job {job.pk})')
    ]


def test_all_files_come_as_one_zip(work, api_for, staff):
    job = work(submit(Sample, {"parts": [{"name": "a"}]}, None))

    archive = zipfile.ZipFile(io.BytesIO(api_for(staff).get(f"/api/jobs/{job.pk}/zip").getvalue()))

    assert {name: archive.read(name) for name in archive.namelist()} == {"a": b"a", "numbers.txt": b"0 1 2"}


def test_only_a_role_that_could_start_a_job_may_cancel_it(client_for, librarian, admin, monkeypatch):
    monkeypatch.setattr(Sample, "role", admin.role)
    job = submit(Sample, {}, admin)

    assert client_for(librarian).post(f"/jobs/{job.pk}/cancel/").status_code == 403
    assert "Cancelled" in client_for(admin).post(f"/jobs/{job.pk}/cancel/", follow=True).text


def test_a_retried_api_request_submits_one_job(work, api_for, librarian):
    first, other = work(submit(Sample, {}, None)), work(submit(Sample, {}, None))
    api = api_for(librarian)

    def run_again(job):
        return api.post(f"/api/jobs/{job.pk}/run-again", headers={"Idempotency-Key": "once"})

    once, twice = run_again(first), run_again(first)

    assert (once.status_code, twice.status_code, twice.json(), Job.objects.count()) == (202, 202, once.json(), 3)
    assert run_again(other).status_code == 409


def test_the_api_pages_and_names_a_wrong_field(api_for, staff):
    ids = [submit(Sample, {}, None).pk for _ in range(3)]
    api = api_for(staff)

    first = api.get("/api/jobs", {"limit": 2}).json()
    second = api.get("/api/jobs", {"limit": 2, "after": first["next"]}).json()

    assert [job["id"] for job in first["items"] + second["items"]] == ids[::-1]
    assert (first["total"], second["next"]) == (3, None)
    for wrong in ({"limit": 1001}, {"since": "Tuesday"}):
        response = api.get("/api/jobs", wrong)
        assert (response.status_code, [error["field"] for error in response.json()["errors"]]) == (422, [*wrong])


def test_an_upload_past_the_limit_is_refused_unread(api_for, admin, settings):
    settings.MAX_UPLOAD_BYTES = 1024

    response = api_for(admin).post("/api/jobs/1/cancel", b"x" * 2000, content_type="text/plain")

    assert (response.status_code, response.json()["errors"][0]["message"]) == (
        413,
        "The file is larger than the limit of 1.0\xa0KB.",
    )


def test_an_estimate_scales_the_earlier_job_nearest_in_size(db):
    now = timezone.now()
    for rows, seconds in ((10, 0.25), (100_000, 5.2)):
        ended_at = now + timedelta(seconds=seconds)
        job = Job.objects.create(
            kind="sample", status="successful", counts={"written": rows}, started_at=now, ended_at=ended_at
        )

    assert estimates.seconds(job, 200_000) == pytest.approx(10.2)
    assert estimates.seconds(job, 20) == pytest.approx(0.3)


def test_the_api_filters_jobs_by_their_type(api_for, staff):
    Job.objects.create(kind="sample")
    changes = Job.objects.create(kind="export_sync_changes")

    found = api_for(staff).get("/api/jobs", {"type": "Vendor changes"}).json()["items"]

    assert [job["id"] for job in found] == [changes.pk]
