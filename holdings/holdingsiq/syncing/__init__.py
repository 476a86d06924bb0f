"""A sync, as phases that each end by saving where the next one starts.

    choose -> await_snapshot ------------------------------> download -> confirm -> publish
                     `-> request_delta -> await_delta -> download_delta -> apply_delta -> publish

Nothing that readers see changes before `publish`. A delta that goes wrong in any way gives way to a
download of its whole transaction, and a download that goes wrong starts again from `choose`.
"""

from collections.abc import Callable

from holdings.holdingsiq import calling
from holdings.holdingsiq.client.errors import (
    AccessRefusedError,
    BadDownloadError,
    BadRequestError,
    BusyError,
    NotFoundError,
    UnavailableError,
)
from holdings.holdingsiq.models import Connection, SyncParams
from holdings.holdingsiq.syncing import downloading, preparing, publishing
from holdings.holdingsiq.syncing.state import Phase, Sync
from jobs.run import JobError, Postpone, Run

MOST_DOWNLOADS = 3
SECONDS_BETWEEN_DOWNLOADS = 2

_PHASES: dict[Phase, Callable[[Sync], None]] = {
    "choose": preparing.choose,
    "await_snapshot": preparing.await_snapshot,
    "request_delta": preparing.request_delta,
    "await_delta": preparing.await_delta,
    "download": downloading.download,
    "confirm": downloading.confirm,
    "download_delta": downloading.download_delta,
    "apply_delta": downloading.apply_delta,
    "publish": publishing.publish,
}


def run_sync(run: Run[SyncParams], connection: Connection) -> None:
    with calling.for_job(run, connection) as http:
        sync = Sync(run, connection, http)
        while sync.state.phase != "done":
            try:
                _PHASES[sync.state.phase](sync)
            except BadDownloadError as error:
                _recover(sync, error)
            except (AccessRefusedError, BadRequestError, BusyError, NotFoundError, UnavailableError) as error:
                may_pass = isinstance(error, UnavailableError) and not calling.outage_goes_on(run)
                if may_pass or not sync.state.phase.endswith("_delta"):
                    raise
                _recover(sync, BadDownloadError(f"The delta was not to be had. {error}"))


def _recover(sync: Sync, error: BadDownloadError) -> None:
    if sync.state.previous:
        sync.start_over(str(error), phase="download", previous="")
        return
    failures = sync.state.bad_downloads + 1
    if failures == MOST_DOWNLOADS:
        sync.mark_snapshot_used()
        raise JobError(f"{error} {failures} downloads went wrong, so nothing was changed.")
    repeats = error.repeats if isinstance(error, publishing.OverlapError) else sync.state.repeats
    sync.start_over(str(error), phase="choose", bad_downloads=failures, repeats=repeats)
    sync.run.progress(stage=f"Downloading again. {error}")
    raise Postpone(SECONDS_BETWEEN_DOWNLOADS)
