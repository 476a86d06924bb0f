"""What a running job is given: its checkpoint, progress, transactions and files."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Generic
from uuid import uuid4

from django.db import transaction
from typing_extensions import TypeVar

from common import bulk
from common.errors import InputError
from common.text import storable
from jobs import dispatch, lease, lifecycle, storage, uploads
from jobs.models import JobFile, Part
from jobs.storage.drafts import Draft

Params = dict[str, Any]
P = TypeVar("P", bound=Mapping[str, Any], default=Params)

NOT_IN_A_FILE_NAME = re.compile(r"[/\\\x00-\x1f]")


class JobError(InputError):
    """The job cannot go on. The message is shown to a librarian."""


class Interruption(BaseException):
    """Hands control back to the runner. Not an Exception, so that no per-record handler swallows it."""


class Postpone(Interruption):
    """Free the worker, and call the job again after this long."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class NeedsDecision(Interruption):
    """Wait, showing this question, until jobs.submit.decide() gives an answer."""


class WaitForParts(Interruption):
    """Call run() again when every added part is done."""


class Stopped(Interruption):
    """The job was cancelled, or another of its parts failed."""


class LeaseLost(Interruption):
    """Another attempt has taken over."""


@dataclass
class Step:
    """What is saved in the same commit as a batch of work."""

    checkpoint: dict[str, Any]
    counts: Counter[str] = field(default_factory=Counter)
    result: dict[str, Any] = field(default_factory=dict)
    parts: list[Params] = field(default_factory=list)
    # Set this on a step that publishes: it is rolled back if the job was cancelled, and after it the job can't be.
    irreversible: bool = False

    def count(self, **outcomes: int) -> None:
        self.counts.update(outcomes)

    def add_parts(self, parts: Iterable[Params]) -> None:
        self.parts.extend(parts)


@dataclass
class OutputFile:
    name: str
    path: Path
    out: BinaryIO
    rows: int | None = None


class Run(Generic[P]):
    def __init__(self, part: Part, heartbeat: lease.Heartbeat, folder: Path) -> None:
        self.job = part.job
        self.params: P = part.job.params
        self.args: Params = part.args
        self.checkpoint: dict[str, Any] = part.checkpoint
        self.folder = folder
        self._part = part
        self._heartbeat = heartbeat
        self._unsaved: Step | None = None

    def progress(self, done: int | None = None, total: int | None = None, stage: str | None = None) -> None:
        """Say how far this part is, in any unit; the job's progress is the sum over its parts.

        This is also where a cancelled job stops, so call it between batches.
        """
        if done is not None:
            self._part.progress_done = done
        given = {"progress_total": total, "stage": stage and storable(stage)}
        self._heartbeat.progress = self._heartbeat.progress | {k: v for k, v in given.items() if v is not None}
        if self._heartbeat.lost:
            raise LeaseLost
        if self._heartbeat.job_is_ending:
            raise Stopped

    @contextmanager
    def step(self) -> Iterator[Step]:
        """One transaction for some work and its checkpoint, which commits only if the lease is still held."""
        self.progress()
        step = Step(deepcopy(self.checkpoint))
        with transaction.atomic(savepoint=self._unsaved is None):
            yield step
            if self._unsaved is None:
                self._save(step)
            else:
                self._unsaved.counts.update(step.counts)
                self._unsaved.result |= step.result
                self._unsaved.irreversible |= step.irreversible
                self.job.counts, self.job.result = (
                    dict(step.counts + Counter(self.job.counts)),
                    self.job.result | step.result,
                )
        self.checkpoint = step.checkpoint

    @contextmanager
    def rolled_back(self) -> Iterator[Step]:
        """The steps in this block share one transaction, which is rolled back. Yields the sum of their counts."""
        with transaction.atomic(), self._steps_joined() as total:
            yield total
            transaction.set_rollback(True)

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """The steps in this block commit together, so an exception takes them all back."""
        if self._unsaved is not None:
            yield
            return
        with self.step() as step, self._steps_joined() as total:
            yield
            step.counts, step.result, step.checkpoint = total.counts, total.result, self.checkpoint
            step.irreversible = total.irreversible

    @contextmanager
    def _steps_joined(self) -> Iterator[Step]:
        saved = self.checkpoint, self.job.counts, self.job.result
        self._unsaved = Step({})
        try:
            yield self._unsaved
        finally:
            self._unsaved = None
            self.checkpoint, self.job.counts, self.job.result = saved

    def _save(self, step: Step) -> None:
        # Checking a million foreign keys at the commit, with the job locked, would hold up the heartbeat.
        bulk.execute("SET CONSTRAINTS ALL IMMEDIATE")
        job = lifecycle.lock(self.job.pk)
        moved_on = {"lapses": 0} if step.checkpoint != self.checkpoint else {}
        if not lease.held(self._part).update(checkpoint=step.checkpoint, **moved_on):
            raise LeaseLost
        if step.irreversible:
            if job.ending:
                raise Stopped
            job.cancellable = False
        step.counts.update(job.counts)
        self.job.counts = job.counts = dict(step.counts)
        self.job.result = job.result = job.result | step.result
        job.save(update_fields=["counts", "result", "cancellable"])
        if step.parts:
            numbered = enumerate(step.parts, start=job.parts.count())
            Part.objects.bulk_create(Part(job=job, number=number, args=args) for number, args in numbered)
            dispatch.send_after_commit()
        self._heartbeat.job_is_ending = bool(job.ending)

    @contextmanager
    def file(self, name: str) -> Iterator[OutputFile]:
        """A download, written from start to end. It is stored when the block ends well, replacing any of that name."""
        path = self.folder / uuid4().hex
        draft = Draft(path)
        # Large writes pass a buffer this small without being copied into it.
        with io.BufferedWriter(draft, buffer_size=2**16) as out:
            output = OutputFile(name, path, out)
            yield output
        self.store(path, output.name, output.rows, draft.hash.hexdigest())

    def store(self, path: Path, name: str, rows: int | None = None, sha256: str = "") -> JobFile:
        """Move a finished file from run.folder into storage, as a download."""
        name, size = NOT_IN_A_FILE_NAME.sub("_", storable(name)), path.stat().st_size
        key, sha256 = storage.put(path, storage.folder_of(self.job.pk), sha256)
        with transaction.atomic():
            lifecycle.lock(self.job.pk)
            if not lease.held(self._part).exists():
                raise LeaseLost
            details = {"key": key, "size": size, "rows": rows, "sha256": sha256}
            return JobFile.objects.update_or_create(job=self.job, name=name, defaults=details)[0]

    def open_upload(self, upload_id: int) -> Path:
        """A local path, only to be read. Keep the id in params["upload"], where the purge looks for uploads in use."""
        return storage.backend().local_path(uploads.use(upload_id).key, self.folder)
