"""Pages while many people download and upload over slow lines."""

import os
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPResponse
from statistics import median
from urllib.parse import urlsplit

from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from accounts.models import Token
from benchmarks.harness import PAGE, Bench, benchmark, discard_files
from benchmarks.pages import percentile_95, seconds_for
from jobs import storage
from jobs.models import Job, JobFile, Status

DOWNLOADS, UPLOADS = 100, 20
BYTES_A_SECOND, TICKS_A_SECOND = 200_000, 10
# Enough to last for ten minutes.
FILE_BYTES = 600 * BYTES_A_SECOND
PAGES, REPEATS = ("/", "/jobs/", "/packages/", "/health"), 200

FORM_START = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="slow.mrc"\r\n\r\n'
FORM_END = b"\r\n--edge--\r\n"


@benchmark
def pages_beside_slow_lines(bench: Bench) -> None:
    """The baseline is the same pages on the idle server."""
    job = job_with_a_file(os.urandom(FILE_BYTES))
    token = {"Authorization": f"Bearer {Token.issue(bench.admin, 'Slow lines')}"}
    with bench.pages() as browser, ExitStack() as lines:

        def time_pages() -> list[float]:
            return [sum(seconds_for(browser, url) for url in PAGES) / len(PAGES) for _ in range(REPEATS)]

        time_pages()  # Warms the caches.
        idle = time_pages()
        cookie = {"Cookie": f"sessionid={browser.cookies['sessionid']}"}
        downloads = [lines.enter_context(each) for each in open_downloads(bench.url, job, cookie)]
        uploads = [lines.enter_context(open_upload(bench.url, token, FILE_BYTES)) for _ in range(UPLOADS)]
        with _trickling(downloads, uploads), bench.measure() as measured:
            busy = time_pages()
    discard_files(job)
    for name, figure in (("median", median), ("95th percentile", percentile_95)):
        measured.seconds = figure(busy)
        work = f"Pages beside {DOWNLOADS} downloads and {UPLOADS} uploads at 200 kB/s, {name}"
        bench.report(work, PAGE, DOWNLOADS + UPLOADS, measured, baseline=figure(idle), time_at_most=2)


def job_with_a_file(content: bytes) -> Job:
    job = Job.objects.create(kind="export_marc", description="A large file", status=Status.SUCCESSFUL)
    (path := settings.SCRATCH_FOLDER / "large.mrc").write_bytes(content)
    key, sha256 = storage.put(path, storage.folder_of(job.pk))
    JobFile.objects.create(job=job, name=path.name, key=key, size=len(content), sha256=sha256)
    Job.objects.filter(pk=job.pk).update(ended_at=timezone.now())
    return job


def open_downloads(url: str, job: Job, headers: dict[str, str]) -> Iterator[HTTPResponse]:
    """Begun and not yet read. In turn: the file, the file resumed from its second byte, and the job's ZIP."""
    file = job.downloads[0].get_absolute_url()
    ways = [(file, {}), (file, {"Range": "bytes=1-"}), (reverse("jobs:download_all", args=[job.pk]), {})]
    for number in range(DOWNLOADS):
        path, more = ways[number % len(ways)]
        line = _connect(url)
        line.request("GET", path, headers={**headers, **more, "Connection": "close"})
        response = line.getresponse()
        if response.status not in (200, 206):
            raise RuntimeError(f"{path} gave {response.status}.")
        yield response


def open_upload(url: str, headers: dict[str, str], size: int) -> closing[HTTPConnection]:
    """An import that has yet to send its file's bytes, and then FORM_END."""
    line, length = _connect(url), len(FORM_START) + size + len(FORM_END)
    form = {"Content-Type": "multipart/form-data; boundary=edge", "Content-Length": str(length)}
    line.request("POST", "/api/imports", FORM_START, headers | form)
    return closing(line)


def _connect(url: str) -> HTTPConnection:
    line = HTTPConnection(urlsplit(url).netloc, timeout=60)
    line.connect()
    line.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**18)  # Or the kernel would take in megabytes.
    return line


@contextmanager
def _trickling(downloads: list[HTTPResponse], uploads: list[HTTPConnection]) -> Iterator[None]:
    finished, share = threading.Event(), BYTES_A_SECOND // TICKS_A_SECOND

    def trickle() -> None:
        while not finished.wait(1 / TICKS_A_SECOND):
            if any(len(download.read(share)) < share for download in downloads):
                raise RuntimeError("A download ended early.")
            for upload in uploads:
                upload.send(bytes(share))

    with ThreadPoolExecutor(1) as thread:
        trickling = thread.submit(trickle)
        try:
            yield
        finally:
            finished.set()
    trickling.result()
