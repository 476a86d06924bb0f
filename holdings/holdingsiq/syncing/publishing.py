"""Checking what was staged against the vendor's count, and making it the knowledge base in one commit."""

from datetime import datetime
from hashlib import sha256
from operator import attrgetter
from typing import Any

from django.conf import settings
from django.utils import timezone

from holdings.holdingsiq import renaming
from holdings.holdingsiq.client.errors import BadDownloadError
from holdings.holdingsiq.models import FetchedPackage
from holdings.holdingsiq.syncing.state import State, Sync
from holdings.loading import Comparison, Scope
from holdings.models import HoldingChange, HoldingDetails, Package
from holdings.versions import change_package
from jobs import holds
from jobs.run import Step

PACKAGES_IN_A_REVIEW = 200


def publish(sync: Sync) -> None:
    state, connection = sync.state, sync.connection
    sync.run.progress(stage="Comparing with the knowledge base")
    with sync.run.step() as step:
        comparison = sync.load.compare(Scope(connection.source, whole="nothing" if state.previous else "source"))
        if state.previous:
            before = connection.holding_count
            rows = connection.row_count + sum(package.rows_gained for package in comparison.packages)
        else:
            before = comparison.unchanged + comparison.updated + comparison.withdrawn
            rows = comparison.rows
        after = before + comparison.added - comparison.withdrawn
        _check_count(state, rows, after)
        _check_overlap(sync, comparison)

        step.result |= _summary(state)
        if holds.must_wait(sync.run.job, comparison.withdrawn, before, settings.HOLDINGSIQ_REVIEW_PERCENT):
            step.result["review"] = _review(comparison, before)
        else:
            _write(sync, step, comparison, after)
            connection.note(
                transaction_id=state.transaction, holding_count=after, row_count=rows, synced_at=_as_of(sync)
            )
        sync.mark_snapshot_used()
    if sync.state.phase != "done":
        sync.run.progress(stage="Waiting for an admin's review")
        raise holds.Held("sync", comparison.withdrawn, before, "holdings")


def _as_of(sync: Sync) -> datetime:
    """When the vendor took the snapshot, which for a held or scheduled sync may be long before it is published."""
    created = sync.state.created
    return min(datetime.fromisoformat(created), timezone.now()) if created else sync.run.job.created_at


def _check_count(state: State, rows: int, holdings: int) -> None:
    """The vendor does not say whether it counts rows or holdings, so either may match."""
    if state.total not in (None, rows, holdings):
        what = "the delta leads to" if state.previous else "the download has"
        raise BadDownloadError(
            f"HoldingsIQ counts {state.total:,}, but {what} {rows:,} rows for {holdings:,} holdings."
        )


class OverlapError(BadDownloadError):
    def __init__(self, repeats: str) -> None:
        super().__init__("Pages from HoldingsIQ overlapped, so other rows may be missing.")
        self.repeats = repeats


def _check_overlap(sync: Sync, comparison: Comparison) -> None:
    """A row on two pages means a paging fault, unless a retry with another page size has the same duplicates."""
    if not comparison.duplicates:
        return
    size, digest, across_pages = sync.state.page_size, sha256(), False
    for position, first in sync.load.duplicates():
        digest.update(b"%d %d," % (position, first))
        across_pages |= position // size != first // size
    if across_pages and digest.hexdigest() != sync.state.repeats:
        raise OverlapError(digest.hexdigest())


def _summary(state: State) -> dict[str, Any]:
    method = "Delta" if state.previous else "Full transaction" if state.transaction else "Classic snapshot"
    return {"method": method, "transaction": state.transaction, "rows": state.rows, "pages": state.pages}


def _review(comparison: Comparison, before: int) -> dict[str, Any]:
    losing = sorted((each for each in comparison.packages if each.withdrawn), key=attrgetter("withdrawn"), reverse=True)
    return {
        "before": before,
        "added": comparison.added,
        "updated": comparison.updated,
        "withdrawn": comparison.withdrawn,
        "other_packages": len(losing[PACKAGES_IN_A_REVIEW:]),
        "packages": [
            {
                "id": each.package.pk,
                "name": each.package.name,
                "provider": each.provider_name,
                "titles": each.package.title_count,
                "withdrawn": each.withdrawn,
            }
            for each in losing[:PACKAGES_IN_A_REVIEW]
            if each.package
        ],
    }


def _write(sync: Sync, step: Step, comparison: Comparison, after: int) -> None:
    to_write = comparison.added + comparison.updated
    sync.run.progress(done=0, total=to_write, stage="Saving the changes")
    step.result["renamed"] = renaming.record(sync.run.job.pk, comparison)
    sync.load.publish(comparison, sync.run.progress)
    if comparison.added:
        _unhide_added(sync.run.job.pk, comparison)
    step.count(
        added=comparison.added,
        updated=comparison.updated,
        removed=comparison.withdrawn,
        unchanged=after - to_write,
    )
    step.checkpoint["state"]["phase"] = "done"
    step.irreversible = True


def _unhide_added(job_id: int, comparison: Comparison) -> None:
    """Snapshots leave out what is hidden, so one that brings a title in overrules an earlier fetch."""
    grown = [each.package.pk for each in comparison.packages if each.package and each.added]
    for package in Package.objects.filter(pk__in=grown, hidden=True):
        change_package(package, by_source=True, hidden=False, hidden_reason="")
    once_hidden = list(FetchedPackage.objects.filter(pk__in=grown, settings__hidden=True))
    for fetched in once_hidden:
        fetched.settings["hidden"] = False
    FetchedPackage.objects.bulk_update(once_hidden, ["settings"])
    hidden = HoldingDetails.objects.filter(hidden=True)
    if hidden.exists():
        added = HoldingChange.objects.filter(job_id=job_id, kind=HoldingChange.Kind.ADDED)
        hidden.filter(pk__in=added.values("holding")).update(hidden=False, hidden_reason="")
