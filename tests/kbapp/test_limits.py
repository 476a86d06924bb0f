"""Input past each main limit, sent to a real web server and workers that are short of memory and time."""

import gzip
import http.client
import io
import resource
import subprocess
import sys
import zipfile

import httpx
import pytest

from accounts.models import Token
from jobs import dispatch
from jobs.models import Job
from jobs.waiting import wait
from kbapp.web import is_listening
from tests.support import eventually, free_port, running

MB = 2**20
HEADER = b"publication_title\tprint_identifier\nNature\t0028-0836\n"


@pytest.fixture
def cap():
    """For each process. Seconds of CPU, so that a busy machine fails nothing."""
    # NumPy's OpenBLAS reserves address space that it never touches, by its version and the number of cores.
    measuring = "import numpy, psutil; print(psutil.Process().memory_info().data)"
    memory = int(subprocess.check_output([sys.executable, "-c", measuring])) + 200 * MB

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    return limit


@pytest.fixture
def api(admin, cap):
    port, headers = free_port(), {"Authorization": f"Bearer {Token.issue(admin, 'Limits')}"}
    with (
        running("web", "--port", port, preexec_fn=cap),
        running("worker", preexec_fn=cap),
        httpx.Client(base_url=f"http://127.0.0.1:{port}/api", headers=headers, timeout=60, trust_env=False) as client,
    ):
        eventually(lambda: is_listening(port) and dispatch.live_workers())
        yield client


def endless(start, filler):
    """8 GB, packed into 8 MB."""
    return gzip.compress(start) + gzip.compress(filler * (8 * MB // len(filler))) * 1000


def zipped(name, content):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return out.getvalue()


def unsent_body(api, path, length):
    """The answer to a request that declares its length and sends nothing."""
    server = http.client.HTTPConnection(api.base_url.host, api.base_url.port, timeout=60)
    headers = {"Authorization": api.headers["Authorization"], "Content-Length": str(length)}
    server.request("POST", f"/api/{path}", headers=headers)
    return server.getresponse().read().decode()


def told_by_job(api, path, content, **fields):
    job = wait(Job(pk=api.post(path, files={"file": ("file", content)}, data=fields).json()["id"]))
    assert job.parts.get(number=0).lapses == 0, "The cap killed its worker."
    if path == "imports":
        return job.error + api.get(f"imports/{job.pk}/log").text
    return job.error + "".join(api.get(f"jobs/{job.pk}/files/{file.pk}").text for file in job.downloads)


def test_input_past_each_limit_is_refused_in_little_memory_and_time(api, admin, settings):
    def load(content):
        return told_by_job(api, "kbart-loads", content, provider="Press", package="Journals")

    def import_(content):
        return told_by_job(api, "imports", content)

    answers = [
        (unsent_body(api, "imports", 21 * 2**30), "larger than the limit of 20.0"),
        (unsent_body(api, "streams", 11 * MB), "at most 10 MB"),
        (api.post("streams", content="[" * 5 * MB).text, "not valid JSON"),
        (api.get("holdings", params={"limit": 1001}).text, "less than or equal to 1000"),
        (load(endless(HEADER, b"\t" * 999 + b"\n")), "200 times its size"),
        (load(zipped("xl/workbook.xml", bytes(64 * MB))), "200 times its size"),
        (load(HEADER + b"a" * 20 * MB), "over 1,000,000 characters"),
        (load(HEADER + b"a" * 200_000 + b"\t\n"), "more than 100,000 characters"),
        (import_(endless(b"=LDR  00000nam a2200000   4500\n=245  10$a", b"a")), "200 times its size"),
        (import_(b"=LDR  00000nam a2200000   4500\n=245  10$a" + b"a" * 12 * MB), "next 10 MB"),
        (import_(b"<record><leader/>" + b"<a>" * 100_000 + b"</a>" * 100_000 + b"</record>"), "XML is broken"),
        (import_(b'{"fields":' * 100_000 + b"[]" + b"}" * 100_000), "JSON is broken"),
    ]
    Job.objects.bulk_create(Job(kind="load_kbart", created_by=admin) for _ in range(settings.MAX_JOBS_PER_USER))
    answers.append((api.post("authority-control/relink").text, "100 unfinished jobs"))

    assert [(answer[:300], expected) for answer, expected in answers if expected not in answer] == []
