"""A bucket in another region than the default one, which other installations use too."""

from datetime import timedelta

import httpx
import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError
from django.utils import timezone

from jobs import purging, storage, uploads
from jobs.models import Job, JobFile, Upload
from jobs.submit import submit
from kbapp import backup, preflight
from tests.jobs.sample import Sample
from tests.kbapp import outside
from tests.kbapp.installation import Installation

READ_AND_PURGE = """
from jobs import models, purging, storage
for row in (*models.JobFile.objects.all(), *models.Upload.objects.all()):
    print(b"".join(storage.backend().chunks(row.key)).decode())
purging.purge()
"""


def use(settings, name, endpoint):
    options = {"bucket_name": name, "endpoint_url": endpoint}
    default = {"BACKEND": "jobs.storage.bucket.BucketStorage", "OPTIONS": options}
    settings.STORAGES = settings.STORAGES | {"default": default}


@pytest.fixture
def bucket(db, settings, monkeypatch):
    for name, value in outside.AWS.items():
        monkeypatch.setenv(name, value)
    with outside.bucket_in_paris() as bucket:
        use(settings, bucket.name, bucket.meta.client.meta.endpoint_url)
        yield bucket


def keys(bucket):
    return {each.key for each in bucket.objects.all()}


def test_a_download_link_is_signed_for_the_buckets_own_region(bucket, work, client_for, staff):
    [file] = work(submit(Sample, {}, None)).downloads

    link = client_for(staff).get(file.get_absolute_url())["Location"]

    assert f"s3://{bucket.name}/{file.key}".startswith(storage.backend().place + "jobs/")
    assert httpx.get(link, trust_env=False).text == "0 1 2"
    assert httpx.get(link.replace(outside.REGION, "us-east-1"), trust_env=False).status_code == 400


def test_a_bucket_that_does_not_exist_is_named_at_the_start(bucket, settings):
    preflight.check_queue_and_storage()
    use(settings, "misspelt", bucket.meta.client.meta.endpoint_url)

    with pytest.raises(CommandError) as refusal:
        preflight.check_queue_and_storage()

    assert str(refusal.value) == "The bucket misspelt cannot be used: there is no bucket of that name."


def test_the_purge_removes_only_this_installations_files(bucket, work, monkeypatch):
    job = submit(Sample, {}, None)
    others = {f"{root}{path}" for root in ("", "kbapp-other/") for path in (f"jobs/{job.pk}/a", "uploads/b")}
    # As 0.2.0 stored them, at the top of the bucket, where a copy that it restored shares them with the original.
    released = {f"jobs/{job.pk}/released", "uploads/released"}
    for key in (*others, *released, storage.own("uploads/stray")):
        bucket.put_object(Key=key, Body=b"")
    work(job)
    uploads.store(ContentFile(b"own", "own.txt"), None)
    JobFile.objects.create(job=job, name="released", key=f"jobs/{job.pk}/released", size=0)
    # The second is what a copy of the database made with pg_dump holds.
    for key in ("uploads/released", "kbapp-other/uploads/b"):
        Upload.objects.create(name="list", key=key, size=0)
    later = timezone.now() + timedelta(days=31)
    monkeypatch.setattr(timezone, "now", lambda: later)

    purging.purge()

    assert (keys(bucket), JobFile.objects.count(), Upload.objects.count()) == (others | released, 0, 0)


def test_a_restored_copy_has_files_of_its_own_and_leaves_the_originals(bucket, work, settings, tmp_path):
    work(submit(Sample, {}, None))
    uploads.store(ContentFile(b"titles", "list.txt"), None)
    long_ago = timezone.now() - timedelta(days=31)
    Job.objects.update(ended_at=long_ago)
    Upload.objects.update(last_used_at=long_ago)
    backup.write(tmp_path / "backup.zip")
    originals = keys(bucket)

    with outside.empty_database() as name:
        copy = Installation(
            tmp_path / "copy",
            DATABASE_URL=outside.database_url(name),
            REDIS_URL=settings.REDIS_URL,
            KBAPP_SECRET_KEY=settings.SECRET_KEY,
            KBAPP_S3_BUCKET=bucket.name,
            KBAPP_S3_ENDPOINT=bucket.meta.client.meta.endpoint_url,
        )
        copy.run("restore", tmp_path / "backup.zip")
        assert (len(originals), len(keys(bucket))) == (2, 4)

        assert copy.run("shell", "--no-imports", "-c", READ_AND_PURGE).stdout == "0 1 2\ntitles\n"

    assert keys(bucket) == originals
