"""Which addresses a source has today, and which of their files it takes, in what order."""

import re
from collections.abc import Generator, Iterable
from contextlib import ExitStack
from datetime import UTC, date, datetime, timedelta

from django.conf import settings
from django.utils import timezone

from common.text import storable
from imports.sources.models import IDS_TO_DELETE, TAKEN, Source, State
from transfers import NotFoundError, Remote, RemoteFile
from transfers.servers import connecting

DATE = re.compile(r"\{date(?::([^{}]+))?\}")
# A dated address is tried for this many days back at first, and later from a week before the last check.
FIRST_DAYS_BACK, DAYS_OF_OVERLAP, MAX_DAYS_BACK = 31, 7, 92
DAYS_IN_A_YEAR = 366
# Files that lie further apart than this are of different deliveries.
DELIVERY_GAP = timedelta(hours=12)
_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)


def on_day(url: str, day: date) -> str:
    return DATE.sub(lambda found: day.strftime(found[1] or "%Y-%m-%d"), url)


def addresses_of(source: Source) -> list[str]:
    """Newest first. It ends with the one before those days' own, since a month's file may appear weeks after it."""
    url, today, days = source.url, timezone.localdate(), FIRST_DAYS_BACK
    if source.reached_at:
        days = min((today - timezone.localdate(source.reached_at)).days + DAYS_OF_OVERLAP, MAX_DAYS_BACK)
    urls = [on_day(url, today - timedelta(days=back)) for back in range(days + DAYS_IN_A_YEAR)]
    return [*dict.fromkeys(urls)][: len(set(urls[:days])) + 1]


def listings(source: Source) -> Generator[tuple[Remote, list[RemoteFile]], None, None]:
    """Each address that has files, connected, with them in order. Of complete files, only the newest address counts."""
    urls, is_dated, is_found = addresses_of(source), bool(DATE.search(source.url)), False
    for url in urls if source.is_complete else reversed(urls):
        with ExitStack() as stack:
            try:
                remote = stack.enter_context(connecting.connect(source.server, url, settings.SOURCE_FOLDERS))
                files = in_order(source, remote.list())
            except NotFoundError:
                if is_dated:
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


def in_order(source: Source, files: Iterable[RemoteFile]) -> list[RemoteFile]:
    """By delivery, then by rule, then oldest first. So this week's deletes never come before last week's additions."""
    keyed: list[tuple[int, int, int, RemoteFile]] = []
    delivery, last = 0, _LONG_AGO
    for file in sorted(files, key=lambda each: (each.modified or _LONG_AGO, each.name)):
        if (rule := source.rule_for(file.name)) is not None:
            modified = file.modified or _LONG_AGO
            delivery, last = delivery + (modified - last > DELIVERY_GAP), modified
            keyed.append((delivery, rule, len(keyed), file))
    return [file for *_, file in sorted(keyed)]


class Seen:
    """What the source last had under each name."""

    def __init__(self, source: Source) -> None:
        latest = source.arrivals.exclude(state=State.REFUSED).order_by("name", "-pk").distinct("name")
        self.source, self.latest = source, {arrival.name: arrival for arrival in latest}

    def has(self, file: RemoteFile) -> bool:
        """Whether the listing alone shows that the file is as it was."""
        arrival = self.latest.get(storable(file.name))
        return bool(arrival and file.stamp and arrival.stamp == file.stamp)

    def outdated(self, files: list[RemoteFile]) -> set[RemoteFile]:
        """The new complete files that are older than one already taken, which they would undo."""
        source = self.source
        whole = {
            file: file.modified
            for file in files
            if source.is_complete and file.modified and source.profile_for(file.name) != IDS_TO_DELETE
        }
        seen = {file: self.latest[storable(file.name)] for file in whole if self.has(file)}
        # A date in the future counts as the file's arrival, or every file until then would be passed over.
        times = [min(whole[file], arrival.arrived_at) for file, arrival in seen.items() if arrival.state in TAKEN]
        newest = max(times, default=_LONG_AGO)
        return {file for file, modified in whole.items() if modified < newest and file not in seen}
