"""Turning a source's new files into arrivals. Each is saved in a step of its own, so a killed fetch loses at most one
transfer."""

from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

from django.utils import timezone

from common.text import storable
from imports.sources import choosing, contents, harvesting
from imports.sources.contents import Download, RefusedError
from imports.sources.models import OPEN, TAKEN, Arrival, Source, State
from jobs.run import Postpone, Run
from transfers import Remote, RemoteFile

# A recent file is taken once two listings this many seconds apart agree. The gap is short when somebody is watching.
QUIET_SECONDS, QUIET_SECONDS_BY_HAND = 60, 3
MOST_LOOKS = 4
RECENT = timedelta(minutes=10)
# Many FTP servers give their local time as UTC.
RECENT_BY_FTP = timedelta(days=1)
# A source is silent after twice the longest gap between its last changes, or after this long if it has had too few.
CHANGES_COMPARED, FEWEST_CHANGES = 10, 3
DEFAULT_SILENCE, SHORTEST_SILENCE = timedelta(days=90), timedelta(days=4)
OUTDATED = "It is older than a complete file that came before it."


class Fetch:
    def __init__(self, run: Run[Any], source: Source) -> None:
        self.run = run
        self.source = source
        self.seen = choosing.Seen(source)
        self.unchanged = 0
        # The name of the file that is being fetched, so that a fault counts against it.
        self.current = ""
        self.still_written = ""

    def carry_out(self) -> None:
        self.source.arrivals.filter(state=State.REFUSED).delete()
        if self.source.kind == Source.Kind.OAI:
            self._harvest()
            return
        for remote, files in choosing.listings(self.source):
            self._pass_over(self.seen.outdated(files))
            growing = self._growing(remote, [file for file in files if not self.seen.find(file)])
            for file in files:
                if file in growing:  # Those after it wait too, to keep their order.
                    self.still_written = storable(file.name)
                    return
                self._count(self.seen.find(file) or self._take(remote, file))

    def _pass_over(self, files: set[RemoteFile]) -> None:
        for file in files:
            with self.run.step():
                arrival = self.source.arrivals.create(
                    name=storable(file.name), stamp=file.stamp, state=State.DISCARDED, problem=OUTDATED
                )
            self.seen.add(arrival)

    def _count(self, arrival: Arrival) -> None:
        is_old = arrival.pk < self.run.checkpoint["first_arrival"] and arrival.state not in OPEN
        self.unchanged += is_old or arrival.state == State.UNCHANGED or arrival.problem == OUTDATED

    def _growing(self, remote: Remote, files: list[RemoteFile]) -> set[RemoteFile]:
        """The files that changed since the last listing. Until `MOST_LOOKS`, it postpones the job to list again."""
        recent = timezone.now() - (RECENT_BY_FTP if remote.parts.scheme.startswith("ftp") else RECENT)
        # With no time, a web file is taken to be generated on request, and any other to be new.
        unknown = recent if self.source.is_web else timezone.now()
        marks = {
            file: storable(f"{file.name} {remote.mark(file)}")
            for file in files
            if not remote.is_atomic and (file.modified or unknown) > recent
        }
        earlier, looks = set(self.run.checkpoint.get("marks", ())), self.run.checkpoint.get("looks", 0)
        growing = {file for file, mark in marks.items() if mark not in earlier}
        if growing and looks < MOST_LOOKS:
            with self.run.step() as step:
                step.checkpoint.update(marks=[*earlier.union(marks.values())], looks=looks + 1)
            self.run.progress(stage="Making sure that the new files are no longer being written")
            raise Postpone(QUIET_SECONDS if self.run.job.by_scheduler else QUIET_SECONDS_BY_HAND)
        return growing

    def _take(self, remote: Remote, file: RemoteFile) -> Arrival:
        self.current = storable(file.name)
        try:
            arrival = self._arrive(contents.download(self.run, remote, file), file.stamp)
        except RefusedError as error:
            with self.run.step():
                self.source.arrivals.create(
                    name=self.current, stamp=file.stamp, state=State.REFUSED, problem=str(error)
                )
            raise
        self.current = ""
        return arrival

    def _arrive(self, download: Download, stamp: str = "") -> Arrival:
        arrival = self.seen.latest.get(download.name)
        if not arrival or arrival.digest != download.digest:
            arrival = Arrival(source=self.source, name=download.name, digest=download.digest)
            arrival.size, arrival.is_harvested_deletes = download.path.stat().st_size, download.is_harvested_deletes
            if self._is_repeat(download):
                arrival.state = State.UNCHANGED
        is_new = not arrival.pk and arrival.state == State.WAITING
        upload = download.store(self.source.schedule.owner) if is_new else None
        download.path.unlink(missing_ok=True)
        with self.run.step() as step:
            if upload:
                upload.save()
                arrival.upload = upload
                self._note_change()
                step.checkpoint["faults"] = 0  # Only a new file resets the retry count.
            arrival.stamp = stamp
            arrival.save(update_fields=["stamp"] if arrival.pk else None)
            step.checkpoint["last_arrival"] = arrival.pk  # The runner fails a job whose checkpoint never moves.
        self.seen.add(arrival)
        return arrival

    def _is_repeat(self, download: Download) -> bool:
        """Content loads once. But a complete file that goes A, B, A in one place loads again, or B would stay."""
        taken = self.source.arrivals.filter(state__in=(*TAKEN, State.DISCARDED))
        if not (same := [*taken.filter(digest=download.digest).values_list("state", flat=True)]):
            return False
        latest = taken.exclude(state=State.DISCARDED).order_by("pk").last()
        is_replaced = (
            latest and latest.digest != download.digest and (self.source.is_web or latest.name == download.name)
        )
        return not (self.source.is_complete and is_replaced and State.DISCARDED not in same)

    def _note_change(self) -> None:
        now = timezone.now()
        taken = self.source.arrivals.exclude(state__in=(State.UNCHANGED, State.REFUSED))
        days = [*taken.datetimes("arrived_at", "day", "DESC")[:CHANGES_COMPARED]]
        Source.objects.filter(pk=self.source.pk).update(changed_at=now, silent_at=now + usual_silence([now, *days]))

    def _harvest(self) -> None:
        while True:
            token = self.run.checkpoint.get("token", "")
            try:
                portion = harvesting.harvest(self.run, self.source, token)
            except harvesting.TokenExpiredError:
                with self.run.step() as step:
                    step.checkpoint["token"] = ""
                raise
            for download in portion.downloads:
                self._count(self._arrive(download))
            with self.run.step() as step:
                began = step.checkpoint["began"] if token else portion.began
                step.checkpoint.update(token=portion.token, began=began)
                if not portion.token:
                    Source.objects.filter(pk=self.source.pk).update(harvest_from=began)
                    return
            if portion.fault:
                raise portion.fault


def usual_silence(changes: list[datetime]) -> timedelta:
    days = sorted({timezone.localdate(each) for each in changes})
    if len(days) < FEWEST_CHANGES:
        return DEFAULT_SILENCE
    return max(SHORTEST_SILENCE, *(2 * (later - earlier) for earlier, later in pairwise(days)))


def remove_loaded(source: Source) -> None:
    """Remove from the server each file whose present content has been loaded."""
    seen = choosing.Seen(source)
    loaded = set(source.arrivals.filter(state=State.LOADED).values_list("digest", flat=True))
    for remote, files in choosing.listings(source):
        for file in files:
            if (arrival := seen.find(file)) and arrival.digest in loaded:
                remote.remove(file)
