"""Web, scheduler and two workers with a folder each, sharing only PostgreSQL, Redis and a bucket."""

from contextlib import ExitStack
from datetime import timedelta

import httpx
import pymarc
import pytest
from django.utils import timezone

from accounts.models import Token
from jobs import dispatch
from jobs.models import Job, Upload
from jobs.waiting import wait
from kbapp.web import is_listening
from tests.kbapp import outside
from tests.kbapp.installation import Installation
from tests.support import eventually


@pytest.fixture
def bucket():
    with outside.bucket_in_paris() as bucket:
        yield bucket


def bib(number):
    title = pymarc.Field("245", pymarc.Indicators("0", "0"), [pymarc.Subfield("a", f"Volume {number}")])
    return pymarc.Record(leader="00000nam a2200000   4500", fields=[pymarc.Field("001", data=f"b{number}"), title])


def test_upload_import_export_download_and_purge(bucket, admin, settings, tmp_path):
    shared = {
        **outside.AWS,
        "DATABASE_URL": outside.database_url(),
        "REDIS_URL": settings.REDIS_URL,
        "KBAPP_SECRET_KEY": settings.SECRET_KEY,
        "KBAPP_S3_BUCKET": bucket.name,
        "KBAPP_S3_ENDPOINT": bucket.meta.client.meta.endpoint_url,
        "KBAPP_WORKERS": "1",
        "KBAPP_MARC_PART_RECORDS": "5",
    }
    web, first, second, clock = (Installation(tmp_path / name, **shared) for name in ("web", "1", "2", "clock"))
    headers = {"Authorization": f"Bearer {Token.issue(admin, 'Test')}"}
    numbers = list(range(30))[::-1]

    with ExitStack() as hosts, httpx.Client(base_url=web.url, headers=headers, timeout=60, trust_env=False) as api:
        for host, *command in ((web, "web", "--port", web.port), (first, "worker"), (second, "worker")):
            hosts.enter_context(host.started(*command))
        eventually(lambda: dispatch.live_workers() == 6 and is_listening(web.port))

        records = b"".join(bib(number).as_marc() for number in sorted(numbers))
        imported = wait(Job(pk=api.post("/api/imports", files={"file": ("bibs.mrc", records)}).json()["id"]))
        ids = "\n".join(f"b{number}" for number in numbers)
        started = api.post("/api/marc-exports/id-file", files={"id_file": ("ids.csv", ids)}).json()
        exported = wait(Job(pk=started["id"]))
        assert (imported.counts["created"], exported.counts["exported"]) == (30, 30)

        contents = {}
        for file in api.get(f"/api/jobs/{exported.pk}").json()["files"]:
            link = api.get(file["url"]).headers["Location"]
            download = httpx.get(link, trust_env=False)
            assert "X-Amz-Signature=" in link
            assert download.headers["Content-Disposition"] == f'attachment; filename="{file["name"]}"'
            contents[file["name"]] = download.content
        parts = [content for name, content in contents.items() if name.endswith(".mrc")]
        assert len(parts) == 6
        assert [record["001"].data for record in pymarc.MARCReader(b"".join(parts))] == ids.split()
        assert list(tmp_path.glob("*/files/*")) == []

        long_ago = timezone.now() - timedelta(days=31)
        Job.objects.update(ended_at=long_ago)
        Upload.objects.update(last_used_at=long_ago)
        hosts.enter_context(clock.started("scheduler"))
        eventually(lambda: not list(bucket.objects.all()))
        assert api.get(file["url"]).status_code == 410
