"""The deliveries and feeds that serve the year's consumers, and the librarian who sees to them."""

import time
from collections import Counter
from collections.abc import Hashable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import httpx

from benchmarks.year import comparing, consumers
from benchmarks.year.consumers import Harvester, Inbox
from benchmarks.year.library import Library
from benchmarks.year.model import Model
from kbapp.drills.ground import STUCK_AFTER_SECONDS, Failure
from tests.transfers import servers

# For each inbox: its stream's items, the format, its server, and how it reads a file.
DELIVERIES = {
    "discovery": ("bibs", {"format": "marc"}, servers.sftp, consumers.marc_changes),
    "resolver": ("holdings", {"format": "kbart", "compression": "gzip"}, servers.ftp, consumers.kbart_changes),
}
FEEDS = {"bibs": comparing.lines_of, "holdings": consumers.name_and_link}


class Outlets:
    def __init__(self, library: Library, folder: Path, stack: ExitStack) -> None:
        self.library, self.folder, self.stack = library, folder, stack
        self.inboxes: dict[str, Inbox] = {}
        # The paths in the API of each inbox's stream and saved export.
        self.streams: list[str] = []
        self.saved_exports: list[str] = []
        self.harvesters: dict[str, Harvester] = {}
        self.client = stack.enter_context(httpx.Client(trust_env=False, timeout=120))
        self.thread = stack.enter_context(ThreadPoolExecutor(1))
        self.harvests: list[Future[None]] = []
        self.is_harvest_waiting = False
        self.done = Counter[str]()

    def set_up(self) -> None:
        for name, (items, options, serve, read) in DELIVERIES.items():
            self.inboxes[name] = Inbox(self.folder / name, read)
            url = f"{self.stack.enter_context(serve(self.folder)).url}/{name}"
            self.streams.append(stream := f"/streams/{self.library.post('/streams', name=name, items=items)['id']}")
            fields = {"url": url, "username": servers.USER, "password": servers.PASSWORD, **options}
            destination = self.library.call("PUT", f"{stream}/destination", json=fields)
            self.saved_exports.append(f"/saved-exports/{destination['saved_export']}")
        for items, keep in FEEDS.items():
            address = self.library.post("/oai-feeds", name=items, items=items)["address"]
            self.harvesters[items] = Harvester(partial(self._ask, address), keep)

    def _ask(self, address: str, arguments: dict[str, str]) -> bytes:
        """Again and again while kbapp is down, with the same token."""
        deadline = time.monotonic() + STUCK_AFTER_SECONDS / 3
        while True:
            self.is_harvest_waiting = True
            try:
                return self.client.get(address, params=arguments).raise_for_status().content
            except httpx.HTTPError as error:
                if time.monotonic() > deadline:
                    raise Failure(f"A feed does not answer: {error}") from error
            finally:
                self.is_harvest_waiting = False
            time.sleep(0.3)

    def start(self) -> None:
        """A night's deliveries and harvests. Nobody sees to one that fails, since later ones must make up for it."""
        for path in self.saved_exports:
            self.library.post(f"{path}/run")
            self.done["exports of changes"] += 1
        self.start_harvests()

    def start_harvests(self) -> None:
        self.done["harvests"] += len(self.harvesters)
        self.harvests += [self.thread.submit(each.harvest) for each in self.harvesters.values()]

    def is_idle(self) -> bool:
        """Meanwhile, the consumers take what has arrived."""
        for inbox in self.inboxes.values():
            inbox.take_files()
        self.done["files that consumers took"] = sum(inbox.files for inbox in self.inboxes.values())
        while self.harvests and self.harvests[0].done():
            self.harvests.pop(0).result()
        return not self.harvests

    def _has_all_arrived(self) -> bool:
        is_idle = self.library.is_idle()
        return is_idle and not any(self.library.get(f"{path}/destination")["waiting"] for path in self.saved_exports)

    def catch_up(self) -> None:
        """One undisturbed night, after the deliveries that had failed have been retried by themselves."""
        self.library.until(self._has_all_arrived)
        self.start()
        self.library.until(lambda: self._has_all_arrived() and self.is_idle())

    def bring_back_in_step(self) -> None:
        """As the manual says to do after a restore."""
        self.library.until(lambda: self.library.is_idle() and self.is_idle())
        for consumer in (*self.inboxes.values(), *self.harvesters.values()):
            consumer.empty()
        for path in self.streams:
            if not self.library.get(path)["consumer_is_ahead"]:
                raise Failure(f"After the restore, {path} does not say that its consumer is ahead.")
            self.library.call("DELETE", f"{path}/markers")

    def copies_beside(self, model: Model) -> dict[str, tuple[Iterable[Hashable], Iterable[Hashable]]]:
        bibs, titles = model.bib_records(), model.readable_titles()
        return {
            "The discovery layer": (self.inboxes["discovery"].copy.values(), bibs),
            "The link resolver": (self.inboxes["resolver"].copy.values(), titles),
            "The harvester of bibs": (self.harvesters["bibs"].copy.values(), bibs),
            "The harvester of titles": (
                self.harvesters["holdings"].copy.values(),
                [(title.publication_title, title.title_url) for title in titles],
            ),
        }
