"""Which addresses a source has today, and which of their files it takes, in what order."""

import re
from collections.abc import Generator, Iterable
from contextlib import ExitStack
from datetime import UTC, date, datetime, timedelta
from urllib.parse import unquote

from django.conf import settings
from django.utils import timezone

from common.text import storable
from imports.sources.models import IDS_TO_DELETE, TAKEN, Arrival, Source, State
from transfers import NotFoundError, Remote, RemoteFile
from transfers.servers import connecting

DATE = re.compile(r"\{date(?::([^{}]+))?\}")
# A dated address is tried for this many days back at first, and later from a week before the last check.
FIRST_DAYS_BACK, DAYS_OF_OVERLAP, MAX_DAYS_BACK = 31, 7, 92
DAYS_IN_A_YEAR = 366
# A delivery is a file and those that follow within this time.
DELIVERY_SPAN = timedelta(hours=12)
_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)


def on_day(url: str, day: date) -> str:
    return DATE.sub(lambda found: day.strftime(found[1] or "%Y-%m-%d"), url)


def addresses_of(source: Source) -> list[str]:
    """Those of the recent days, newest first, and one more, since a month's file may appear during the next month."""
    url, today, days = source.url, timezone.localdate(), FIRST_DAYS_BACK
    if source.reached_at:
        days = min((today - timezone.localdate(source.reached_at)).days + DAYS_OF_OVERLAP, MAX_DAYS_BACK)
    urls = [on_day(url, today - timedelta(days=back)) for back in range(days + DAYS_IN_A_YEAR)]
    return [*dict.fromkeys(urls)][: len(set(urls[:days])) + 1]


def listings(source: Source) -> Generator[tuple[Remote, list[RemoteFile]], None, None]:
    """An open connection and the ordered files for each address, oldest first. For complete files, only the newest."""
    urls, is_dated, is_found = addresses_of(source), bool(DATE.search(source.url)), False
    for url in urls if source.is_complete else reversed(urls):
        with ExitStack() as stack:
            try:
                remote = stack.enter_context(connecting.connect(source.server, url, settings.SOURCE_FOLDERS))
                files = in_order(source, remote.list())
            except NotFoundError:
                if is_dated or _was_removed(source, url):
                    continue
                raise
            if is_dated and not files:  # As S3 answers for a prefix that does not exist.
                continue
            is_found = True
            yield remote, files
        if source.is_complete:
            return
    if not (is_found or source.changed_at):
        raise NotFoundError(f"There is nothing at the address for any of the last {FIRST_DAYS_BACK} days.")


def _was_removed(source: Source, url: str) -> bool:
    """Whether the address names one file, which kbapp itself removes from the server after loading it."""
    return source.remove_loaded and source.arrivals.filter(name=storable(unquote(url.rpartition("/")[2]))).exists()


def in_order(source: Source, files: Iterable[RemoteFile]) -> list[RemoteFile]:
    """By delivery, then by rule, then oldest first. So this week's deletes never come before last week's additions."""
    keyed: list[tuple[datetime, int, int, RemoteFile]] = []
    delivery_began = _LONG_AGO
    for file in sorted(files, key=lambda each: (each.modified or _LONG_AGO, each.name)):
        if (rule := source.rule_for(file.name)) is not None:
            if file.modified and file.modified - delivery_began > DELIVERY_SPAN:
                delivery_began = file.modified
            keyed.append((delivery_began, rule, len(keyed), file))
    return [file for *_, file in sorted(keyed)]


class Seen:
    """The source's arrivals, by name and stamp."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.latest: dict[str, Arrival] = {}
        self._stamped: dict[tuple[str, str], Arrival] = {}
        for arrival in source.arrivals.exclude(state=State.REFUSED).order_by("pk"):
            self.add(arrival)

    def add(self, arrival: Arrival) -> None:
        self.latest[arrival.name] = self._stamped[arrival.name, arrival.stamp] = arrival

    def find(self, file: RemoteFile) -> Arrival | None:
        """The file's arrival, if its stamp shows that it need not be downloaded.

        Dated folders may all use one name, so any earlier stamp counts. But a complete file that is put back must load.
        """
        name = storable(file.name)
        arrival = self._stamped.get((name, file.stamp)) if file.stamp else None
        return None if self.source.is_complete and arrival != self.latest.get(name) else arrival

    def outdated(self, files: list[RemoteFile]) -> set[RemoteFile]:
        """The new complete files that are older than one already taken, which they would undo."""
        source = self.source
        whole = {
            file: file.modified
            for file in files
            if source.is_complete and file.modified and source.profile_for(file.name) != IDS_TO_DELETE
        }
        # By name alone, since copying or restoring a folder changes every stamp.
        named = {file: arrival for file in whole if (arrival := self.latest.get(storable(file.name)))}
        # A time in the future is capped at the file's arrival, or every file until then would be passed over.
        times = [min(whole[file], arrival.arrived_at) for file, arrival in named.items() if arrival.state in TAKEN]
        newest = max(times, default=_LONG_AGO)
        return {file for file, modified in whole.items() if modified < newest and not self.find(file)}
