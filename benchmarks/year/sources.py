"""The vendors' servers, and the librarian who sees to the sources that fetch from them."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from typing import Any

from benchmarks.year.library import MOST_TRIES, Library
from jobs.models import Job
from kbapp.drills.ground import Failure
from tests.transfers import servers

DAY = 24 * 3600
Route = Callable[[SimpleHTTPRequestHandler], None]


@dataclass
class Source:
    id: int
    # One file on the web, or else a folder that gains files.
    path: Path
    # Whether its latest file must not load.
    is_bad: bool = False


class Sources:
    def __init__(self, library: Library, folder: Path, stack: ExitStack) -> None:
        self.library, self.folder = library, folder
        folder.mkdir()
        self.web = stack.enter_context(servers.web(folder))
        self.folder_urls = [stack.enter_context(serve(folder)).url for serve in (servers.sftp, servers.ftp)]
        self.named: dict[str, Source] = {}
        # Each takes the place of one answer of the web server.
        self.mishaps: list[Route] = []
        # Long enough ago that no file may still be being written.
        self.first_day = time.time() - 800 * DAY

    def add_address(self, name: str, file: str, **fields: Any) -> None:
        self.web.routes[f"/{file}"] = self._answer
        self._add(name, self.folder / file, url=f"{self.web.url}/{file}", **fields)

    def add_folder(self, name: str, **fields: Any) -> None:
        """By SFTP and by FTP in turn."""
        (self.folder / name).mkdir()
        self.folder_urls.reverse()
        account = {"username": servers.USER, "password": servers.PASSWORD}
        self._add(name, self.folder / name, url=f"{self.folder_urls[0]}/{name}", pattern="*.mrc", **account, **fields)

    def _add(self, name: str, path: Path, **fields: Any) -> None:
        self.named[name] = Source(self.library.post("/sources", name=name, cron="", **fields)["id"], path)

    def _answer(self, handler: SimpleHTTPRequestHandler) -> None:
        try:
            route = self.mishaps.pop()
        except IndexError:
            route = SimpleHTTPRequestHandler.do_GET
        route(handler)

    def publish(self, name: str, day: int, content: bytes, *, is_bad: bool = False) -> None:
        source = self.named[name]
        source.is_bad = is_bad
        file = source.path / f"day-{day:03}.mrc" if source.path.is_dir() else source.path
        file.write_bytes(content)
        os.utime(file, (self.first_day + day * DAY,) * 2)

    def fetch(self, name: str) -> Job:
        return Job(pk=self.library.post(f"/sources/{self.named[name].id}/fetch")["id"])

    def see_to(self, name: str, fetch: Job) -> None:
        """Discard a bad file that is held, and try again whatever else has failed."""
        source, library = self.named[name], self.library
        for _ in range(MOST_TRIES):
            fetch = library.wait(fetch)
            files = library.get(f"/sources/{source.id}/files", limit=3)["items"] if not _is_clean(fetch) else []
            if waiting := next((file for file in files if file["state"] in ("held", "failed")), None):
                if waiting["state"] == "failed":
                    library.retried[waiting["problem"]] += 1
                elif not source.is_bad:
                    raise Failure(f"A good file from {name} is held: {waiting['problem']}")
                decision = "discard" if source.is_bad else "retry"
                library.post(f"/sources/{source.id}/files/{waiting['id']}/decision", decision=decision)
            elif fetch.is_completed or (source.is_bad and files and files[0]["state"] == "refused"):
                return
            else:
                library.retried[fetch.error] += 1
            fetch = self.fetch(name)
        raise Failure(f"{name} does not load: {fetch.error or fetch.result}")


def _is_clean(fetch: Job) -> bool:
    return fetch.status == "successful"
