"""The real web server, with clients that have stopped half way."""

import io
import random
import socket
import time
import zipfile
from contextlib import ExitStack
from functools import partial
from urllib.parse import urlsplit

import httpx

from accounts.models import Token
from benchmarks import slow_lines
from common import bulk
from jobs import storage
from jobs.models import Upload
from kbapp import turns

MB = 2**20
MOST_WEB_PROCESSES = 4


def test_pages_answer_while_100_downloads_and_20_uploads_stand_still(web_server, admin, client_for):
    content = random.Random(1).randbytes(16 * MB)  # More than the sockets' buffers hold.
    job, sent = slow_lines.job_with_a_file(content), content[: 3 * MB]
    cookie = {"Cookie": f"sessionid={client_for(admin).session.session_key}"}
    token = {"Authorization": f"Bearer {Token.issue(admin, 'Slow')}"}

    with ExitStack() as lines:
        uploads = [
            lines.enter_context(slow_lines.open_upload(web_server, token | {"Idempotency-Key": key}, len(sent)))
            for key in ["", *"abcdefghi"] + [""] * 10
        ]
        for upload in uploads:
            upload.send(sent[:MB])
        downloads = [lines.enter_context(each) for each in slow_lines.open_downloads(web_server, job, cookie)]

        with httpx.Client(base_url=web_server, headers=cookie, timeout=60, trust_env=False) as browser:
            assert browser.get("/ready").json() == {"database": True, "queue": True}
            assert "A large file" in browser.get("/jobs/").text
        [(connections,)] = bulk.fetch("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()")
        assert (len(downloads), len(uploads)) == (100, 20)
        assert connections <= MOST_WEB_PROCESSES * turns.TURNS + 1

        whole, resumed, zipped = (download.read() for download in downloads[:3])
        assert [whole, resumed, zipfile.ZipFile(io.BytesIO(zipped)).read("large.mrc")] == [
            content,
            content[1:],
            content,
        ]
        for upload in uploads[:2]:
            upload.send(sent[MB:] + slow_lines.FORM_END)
            assert upload.getresponse().status == 202
        assert [b"".join(storage.backend().chunks(each.key)) for each in Upload.objects.all()] == [sent, sent]


def test_clients_that_are_slow_to_hang_up_hold_nobody_up(web_server, db):
    """If each kept a process from accepting for 2 s, four processes would need 50 s for these."""
    address, deadline = urlsplit(web_server), time.monotonic() + 30
    with ExitStack() as lines:
        for _ in range(100):
            line = lines.enter_context(socket.create_connection((address.hostname, address.port), 30))
            line.sendall(b"GET /health HTTP/1.0\r\nHost: localhost\r\n\r\n")
            answer = b"".join(iter(partial(line.recv, 4096), b""))

            assert (answer.endswith(b'{"web": true}'), time.monotonic() < deadline) == (True, True)
