"""What a delta report's rows mean for one holding.

The vendor does not document this, so whatever could be read in two ways is a misfit, and the caller
loads the whole transaction instead.
"""

from collections.abc import Iterable
from operator import itemgetter

from holdings.columns import KBART_COLUMNS
from holdings.holdingsiq.client.errors import BadDownloadError

# The KBART columns, then the resource type.
Values = tuple[str, ...]

ADDED, UPDATED, DELETED = "HOLDING_ADDED", "HOLDING_UPDATED", "HOLDING_DELETED"
GAINED, LOST = "HOLDING_UPDATED_ADDED_COVERAGE", "HOLDING_UPDATED_DELETED_COVERAGE"

_RANGE = [place for place, name in enumerate(KBART_COLUMNS) if name.startswith(("date_", "num_"))]
_range = itemgetter(*_RANGE)
_description = itemgetter(*(place for place in range(len(KBART_COLUMNS) + 1) if place not in _RANGE))


class MisfitError(BadDownloadError):
    pass


def apply_changes(stored: list[Values], changes: Iterable[tuple[str, Values]]) -> list[Values]:
    """The holding's rows after its changes, which may come in any order. No rows means withdrawn."""
    rows: dict[str, list[Values]] = {kind: [] for kind in (ADDED, UPDATED, DELETED, GAINED, LOST)}
    for kind, row in changes:
        if kind not in rows:
            raise MisfitError(f"has the unknown change type “{kind[:60]}”")
        if row in rows[kind]:
            raise MisfitError("has the same change twice")
        rows[kind].append(row)
    if (rows[ADDED] or rows[DELETED]) and sum(map(bool, rows.values())) > 1:
        raise MisfitError("is added or deleted, and changed as well")
    if rows[ADDED]:
        if stored:
            raise MisfitError("is added, but is already here")
        return rows[ADDED]
    if not stored:
        raise MisfitError("is changed or deleted, but is not here")
    return [] if rows[DELETED] else _changed(stored, rows[UPDATED], rows[GAINED], rows[LOST])


def _changed(stored: list[Values], updated: list[Values], gained: list[Values], lost: list[Values]) -> list[Values]:
    kept = _without(stored, lost)
    if len(kept) != len(stored) - len(lost):
        raise MisfitError("loses a coverage range that cannot be identified")
    if _without(gained, kept) != gained:
        raise MisfitError("gains a coverage range that it already has")
    if updated:
        result = updated + _without(gained, updated)
        if len(result) < len(kept) + len(gained) or _without(updated, _without(lost, gained)) != updated:
            raise MisfitError("is updated with other coverage ranges than it should have")
        return result
    if not kept and not gained:
        raise MisfitError("loses its only coverage range")
    if kept and not set(map(_description, gained + lost)) <= set(map(_description, stored)):
        raise MisfitError("changes in more than its coverage, with no update to say so")
    return kept + gained


def _without(rows: list[Values], others: list[Values]) -> list[Values]:
    ranges = set(map(_range, others))
    return [row for row in rows if _range(row) not in ranges]
