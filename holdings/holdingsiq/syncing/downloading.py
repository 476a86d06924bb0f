"""Staging a snapshot or a delta page by page, so that a killed sync resumes at the next page."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

import orjson

from common.bulk import batched, copy_rows
from holdings.holdingsiq.client import reports
from holdings.holdingsiq.client.deltas import DELETED, LOST, MisfitError, apply_changes
from holdings.holdingsiq.client.errors import BadDownloadError, BusyError, NotFoundError
from holdings.holdingsiq.client.paging import Pager
from holdings.holdingsiq.client.reports import State
from holdings.holdingsiq.client.rows import TITLE_ID, Row
from holdings.holdingsiq.models import DeltaRow
from holdings.holdingsiq.syncing.preparing import keep_waiting
from holdings.holdingsiq.syncing.state import Phase, Sync
from holdings.loading import PackageName, SourceRow, stored_rows

HOLDINGS_IN_A_BATCH = 2000
REPLACED = "The snapshot was replaced or removed during the download."

_DELTA_COLUMNS = {"job_id": "int8", "holding": "text", "row": "text"}


@lru_cache(maxsize=100)
def extra_columns(resource_type: str) -> dict[str, str]:
    return {"resource_type": resource_type}


def download(sync: Sync) -> None:
    def stage(rows: list[Row]) -> None:
        sync.load.stage(
            (position, package, cells[TITLE_ID], cells, extra_columns(resource_type))
            for position, (package, cells, resource_type, _) in enumerate(rows, sync.state.rows)
        )

    _download(sync, "holdings", sync.state.path, sync.state.total, stage, then="confirm")


def confirm(sync: Sync) -> None:
    """There is one classic snapshot for each customer, and any system with the key can replace it."""
    if not sync.state.transaction:
        status = reports.status(sync.http, reports.CLASSIC)
        if status.state == State.ABSENT:
            keep_waiting(sync, "snapshot")
        if status.state != State.COMPLETED or (status.stamp, status.total) != (sync.state.created, sync.state.total):
            raise BadDownloadError(REPLACED)
    sync.move_on(phase="publish")


def download_delta(sync: Sync) -> None:
    def stage(rows: list[Row]) -> None:
        lines = ((sync.run.job.pk, repr(_holding_of(row)), orjson.dumps(row).decode()) for row in rows)
        copy_rows(DeltaRow._meta.db_table, _DELTA_COLUMNS, lines)

    total = sync.state.delta_total
    if total == 0:
        sync.move_on(phase="publish")
    else:
        _download(sync, "changes", sync.state.delta_path, total, stage, then="apply_delta")


def _download(
    sync: Sync, what: str, path: str, total: int | None, stage: Callable[[list[Row]], None], then: Phase
) -> None:
    pager = Pager(sync.http, path, sync.state.page_size, total, sync.state.offset_means)
    try:
        with closing(pager.pages(sync.state.rows)) as pages:
            for rows in pages:
                phase = sync.state.phase if len(rows) == pager.size else then
                with sync.step(phase=phase, rows=sync.state.rows + len(rows), offset_means=pager.offset_means):
                    stage(rows)
                done = sync.state.rows
                of_total = f" of {total:,}" if total and done <= total else ""
                text = f"Downloading {what}: page {sync.state.pages:,}, {done:,}{of_total} rows"
                sync.run.progress(done=done, total=total, stage=text)
    except (BusyError, NotFoundError):
        raise BadDownloadError(REPLACED) from None


def apply_delta(sync: Sync) -> None:
    """Stage each changed holding as it should now be."""
    state = sync.state
    if state.delta_total not in (None, state.rows):
        raise BadDownloadError(f"The delta should have {state.delta_total:,} rows, but {state.rows:,} arrived.")
    staged = DeltaRow.objects.filter(job_id=sync.run.job.pk).order_by("holding").values_list("holding", "row")
    with sync.step(phase="publish"), closing(staged.iterator()) as lines:  # type: ignore[type-var]
        holdings = ([orjson.loads(row) for _, row in rows] for _, rows in groupby(lines, itemgetter(0)))
        current_names: set[PackageName] = set()
        for batch in batched(holdings, HOLDINGS_IN_A_BATCH):
            sync.run.progress(stage="Applying the changes")
            sync.load.stage(list(_after_changes(sync, batch)))
            current_names.update(tuple(row[0]) for rows in batch for row in rows if row[3] not in (DELETED, LOST))
        # Staged last, to overwrite any former package name that a deleted row still has.
        sync.load.stage_packages(sorted(current_names))


def _holding_of(row: Row) -> tuple[str, str, str]:
    (provider, _, package, _), cells, _, _ = row
    return provider, package, cells[TITLE_ID]


def _after_changes(sync: Sync, holdings: Iterable[list[Row]]) -> Iterator[SourceRow]:
    changes = {_holding_of(rows[0]): rows for rows in holdings}
    stored = stored_rows(sync.connection.source, changes)
    for name, rows in changes.items():
        before = [(*cells, (extra or {}).get("resource_type", "")) for cells, extra in stored.get(name, [])]
        try:
            after = apply_changes(before, [(change, (*cells, kind)) for _, cells, kind, change in rows])
        except MisfitError as error:
            raise BadDownloadError(f"The delta does not fit: holding {'-'.join(name)} {error}.") from None
        provider, provider_name, number, package_name = rows[0][0]
        package = provider, provider_name, number, package_name
        if not after:
            yield 0, package, name[2], None, None
        for *cells, resource_type in after:
            yield 0, package, name[2], cells, extra_columns(resource_type)
