"""Where a sync has got to, which is all in its job's checkpoint."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from django.conf import settings

from holdings.holdingsiq.client import reports
from holdings.holdingsiq.client.transport import Transport
from holdings.holdingsiq.models import Connection, DeltaRow, SyncParams
from holdings.loading import Load
from jobs.run import Run, Step

Phase = Literal[
    "choose", "await_snapshot", "request_delta", "await_delta", "download", "confirm",
    "download_delta", "apply_delta", "publish", "done",
]  # fmt: skip


@dataclass(frozen=True)
class State:
    phase: Phase = "choose"
    transaction: str = ""  # blank for a classic snapshot
    created: str = ""
    total: int | None = None
    replaces: str = ""  # `created` of the classic snapshot that our request destroys
    previous: str = ""  # the transaction that the delta starts from; blank for a full load
    delta: str = ""
    delta_total: int | None = None
    rows: int = 0
    offset_means: Literal["rows", "pages"] | None = None
    bad_downloads: int = 0
    repeats: str = ""  # a digest of where an earlier download had repeated rows
    notes: tuple[str, ...] = ()

    @property
    def path(self) -> str:
        return f"{reports.TRANSACTIONS}/{self.transaction}" if self.transaction else reports.CLASSIC

    @property
    def delta_path(self) -> str:
        return f"{reports.DELTAS}/{self.delta}"

    @property
    def page_size(self) -> int:
        """Different for each download, so that a fault at the edges of pages cannot repeat itself."""
        return int(settings.HOLDINGSIQ_PAGE_SIZE) - self.bad_downloads

    @property
    def pages(self) -> int:
        return -(-self.rows // self.page_size)


def discard_downloads(job_id: int) -> None:
    Load(job_id).discard()
    DeltaRow.objects.filter(job_id=job_id).delete()


@dataclass
class Sync:
    run: Run[SyncParams]
    connection: Connection
    http: Transport

    @property
    def state(self) -> State:
        return State(**self.run.checkpoint.get("state", {}))

    @property
    def load(self) -> Load:
        return Load(self.run.job.pk)

    @contextmanager
    def step(self, **changes: Any) -> Iterator[Step]:
        """Work that commits together with these changes to the state."""
        with self.run.step() as step:
            step.checkpoint = {"state": asdict(replace(self.state, **changes))}
            yield step
        self.connection.count_requests(self.http.take_request_count())

    def move_on(self, **changes: Any) -> None:
        with self.step(**changes):
            pass

    def start_over(self, why: str, **changes: Any) -> None:
        notes = [*self.state.notes, why]
        with self.step(rows=0, offset_means=None, notes=notes, **changes) as step:
            discard_downloads(self.run.job.pk)
            step.result["notes"] = notes

    def mark_snapshot_used(self) -> None:
        self.connection.note(last_snapshot_at=self.state.created or None)
