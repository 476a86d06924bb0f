"""Handing out a job's files. Every download is checked and goes in the audit trail."""

import io
import zipfile
from collections.abc import Iterator, Mapping

from django.http import Http404, HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from accounts import audit
from accounts.roles import user_of
from common.middleware import refusal
from jobs import keeping, storage
from jobs.models import Job, JobFile


def one_file(request: HttpRequest, job: Job, file_id: int) -> HttpResponseBase:
    file = next((file for file in job.downloads if file.pk == file_id), None)
    if file is None:
        return _missing(request, job)
    audit.record(user_of(request), "Downloaded", f"{file.name} (job {job.pk})")
    keeping.note_downloaded([file])
    return storage.backend().download(request, file.key, file.name)


def all_files(request: HttpRequest, job: Job) -> HttpResponseBase:
    if not (files := job.downloads):
        return _missing(request, job)
    audit.record(user_of(request), "Downloaded", f"All files of job {job.pk}")
    keeping.note_downloaded(files)
    # Not compressed: deflating gigabytes would be far slower than the network.
    response = StreamingHttpResponse(zipped({file.name: file for file in files}), content_type="application/zip")
    response["Content-Disposition"] = content_disposition_header(True, f"job_{job.pk}.zip") or ""
    return response


def _missing(request: HttpRequest, job: Job) -> HttpResponseBase:
    if job.files_expired_at:
        advice = job.type.after_expiry or "Run it again to make new ones."
        return refusal(request, f"The files of job {job.pk} have expired. {advice}", 410)
    raise Http404


class _Pipe(io.RawIOBase):
    """Unseekable, so that zipfile writes each size after its data."""

    def __init__(self) -> None:
        self.waiting: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.waiting.append(data)
        return len(data)

    def drain(self) -> bytes:
        data, self.waiting = b"".join(self.waiting), []
        return data


def zipped(files: Mapping[str, JobFile], method: int = zipfile.ZIP_STORED) -> Iterator[bytes]:
    """An archive of the files under these names, made as it is read."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, file in files.items():
            entry = zipfile.ZipInfo(name, timezone.localtime().timetuple()[:6])
            entry.file_size, entry.compress_type = file.size, method  # The size decides whether it needs ZIP64.
            with archive.open(entry, "w") as member:
                for chunk in storage.backend().chunks(file.key):
                    member.write(chunk)
                    yield pipe.drain()
    yield pipe.drain()
