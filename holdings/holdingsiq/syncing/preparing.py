"""Getting the vendor to have a finished snapshot, and perhaps a delta, ready to download."""

from datetime import timedelta
from typing import NoReturn

from django.conf import settings
from django.utils import timezone

from holdings.holdingsiq.calling import BUILDING, OUTAGE
from holdings.holdingsiq.client import reports
from holdings.holdingsiq.client.errors import (
    AccessRefusedError,
    BadDownloadError,
    BusyError,
    NotFoundError,
)
from holdings.holdingsiq.client.reports import State, Status, Transaction
from holdings.holdingsiq.models import Connection
from holdings.holdingsiq.syncing.state import Sync
from jobs.run import JobError

STUCK_AFTER = timedelta(days=1)
SMALL_DELTA_ROWS = 20_000
OLD_STATUS_LINGERS_SECONDS = 3


def choose(sync: Sync) -> None:
    sync.run.progress(done=0, stage="Contacting HoldingsIQ")
    reports.check_credentials(sync.http)
    strategy = sync.connection.strategy
    if strategy == Connection.Strategy.CLASSIC:
        _choose_classic(sync)
        return
    try:
        _choose_transaction(sync)
    except (AccessRefusedError, NotFoundError):
        if strategy == Connection.Strategy.DELTAS:
            raise JobError(
                "HoldingsIQ does not offer this account transactions and deltas. "
                "Set the connection's strategy to Automatic or Classic snapshot."
            ) from None
        _choose_classic(sync)


def _choose_classic(sync: Sync) -> None:
    status = reports.status(sync.http, reports.CLASSIC)
    replaces = ""
    if not _is_reusable(status, sync):
        try:
            reports.request_snapshot(sync.http, force=_is_stuck(status))
        except BusyError:
            _wait_for_the_other(sync)
        replaces = status.stamp
    sync.move_on(phase="await_snapshot", transaction="", previous="", replaces=replaces)


def _choose_transaction(sync: Sync) -> None:
    listed = reports.transactions(sync.http)
    if listed and _is_reusable(_status_if_any(sync, listed[-1].path), sync):
        chosen = listed[-1].id
    else:
        chosen = _request_transaction(sync)
    loaded = sync.connection.transaction_id
    usable = any(each.id == loaded and not _has_expired(each) for each in listed)
    by_delta = usable and not sync.run.params["full"] and not sync.state.bad_downloads
    sync.move_on(phase="await_snapshot", transaction=chosen, previous=loaded if by_delta else "", replaces="")


def _request_transaction(sync: Sync) -> str:
    try:
        return reports.request_transaction(sync.http)
    except BusyError:
        running = [each for each in reports.transactions(sync.http) if each.state == State.RUNNING]
        if not running:
            raise
        _wait_for_the_other(sync)
        return running[-1].id


def _wait_for_the_other(sync: Sync) -> None:
    """The snapshot being built will do for a scheduled sync, but may lack what a person has just selected."""
    if not sync.run.job.by_scheduler:
        keep_waiting(sync, "snapshot that it had already begun")


def _has_expired(transaction: Transaction) -> bool:
    return transaction.expires is not None and transaction.expires <= timezone.now()


def _is_stuck(status: Status) -> bool:
    return (
        status.state == State.RUNNING and status.created is not None and timezone.now() - status.created > STUCK_AFTER
    )


def _is_reusable(status: Status, sync: Sync) -> bool:
    """Whether this snapshot will do, so that no new one need be requested."""
    job, last = sync.run.job, sync.connection.last_snapshot_at
    # A person's sync needs a snapshot begun after the request. A future timestamp is clock skew, and proves nothing.
    if not job.by_scheduler and not (status.created and job.created_at <= status.created <= timezone.now()):
        return False
    if status.state == State.RUNNING:
        return not _is_stuck(status)
    if status.state != State.COMPLETED or not status.created:
        return False
    # Reuse only a recent snapshot that no sync has loaded.
    is_new = not last or status.created > last
    return is_new and abs(timezone.now() - status.created) < timedelta(minutes=settings.HOLDINGSIQ_REUSE_MINUTES)


def _status_if_any(sync: Sync, path: str) -> Status:
    try:
        return reports.status(sync.http, path)
    except NotFoundError:
        return Status()


def await_snapshot(sync: Sync) -> None:
    state = sync.state
    status = _status_if_any(sync, state.path)
    if status.is_pending or _is_the_one_replaced(status, sync):
        keep_waiting(sync, "snapshot")
    if status.state == State.FAILED:
        raise JobError(
            "HoldingsIQ failed to build the snapshot, so nothing was changed. Sync again to ask for a new one."
        )
    sync.move_on(phase="request_delta" if state.previous else "download", created=status.stamp, total=status.total)


def _is_the_one_replaced(status: Status, sync: Sync) -> bool:
    """Whether the status is still the old snapshot's. Two made in the same second have the same timestamp."""
    if not status.created or status.stamp != sync.state.replaces:
        return False
    is_earlier = status.created < sync.run.job.created_at.replace(microsecond=0)
    return is_earlier or BUILDING.waited(sync.run) < OLD_STATUS_LINGERS_SECONDS


def request_delta(sync: Sync) -> None:
    delta = reports.request_delta(sync.http, sync.state.previous, sync.state.transaction)
    sync.move_on(phase="await_delta", delta=delta)


def await_delta(sync: Sync) -> None:
    status = reports.status(sync.http, sync.state.delta_path)
    if status.is_pending:
        keep_waiting(sync, "delta")
    if status.state == State.FAILED:
        raise BadDownloadError("HoldingsIQ failed to build the delta.")
    if (status.total or 0) > max(sync.connection.row_count // 2, SMALL_DELTA_ROWS):
        raise BadDownloadError("So much has changed that a full load is quicker than the delta.")
    sync.move_on(phase="download_delta", delta_total=status.total)


def keep_waiting(sync: Sync, what: str) -> NoReturn:
    minutes = settings.HOLDINGSIQ_WAIT_MINUTES
    if BUILDING.waited(sync.run) >= minutes * 60:
        late = f"HoldingsIQ had not finished the {what} after {minutes} minutes"
        raise BadDownloadError(f"{late}.") if what == "delta" else JobError(f"{late}, so nothing was changed.")
    BUILDING.pause(sync.run, f"Waiting for HoldingsIQ to build the {what}", forget=OUTAGE)
