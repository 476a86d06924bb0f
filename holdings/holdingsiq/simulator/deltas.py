"""The rows of a delta report between two selections."""

import random
from collections.abc import Iterator

import orjson

from holdings.holdingsiq.simulator.content import Row
from holdings.holdingsiq.simulator.switches import Switches
from holdings.holdingsiq.simulator.vendor import RowFile, Selection


def write_delta(file: RowFile, old: Selection, new: Selection, switches: Switches) -> list[int]:
    """Append the report's rows to the file, and return their numbers in no meaningful order."""
    rows = [
        row | {"package_content_type": "AggregatedFullText", "change_type": f"HOLDING_{change}"}
        for place in range(len(new.first))
        if old.first[place] != new.first[place] or old.count[place] != new.count[place]
        for change, changed in _changes(_read(file, old, place), _read(file, new, place), switches)
        for row in changed
    ]
    random.Random(len(rows)).shuffle(rows)
    numbers = list(file.append(rows))
    file.flush()
    return numbers


def _read(file: RowFile, selection: Selection, place: int) -> list[Row]:
    return list(orjson.loads(b"[%s]" % file.read(selection.rows_at(place))))


def _part(row: Row, *, coverage: bool) -> list[object]:
    return [value for name, value in row.items() if name.startswith(("date_", "num_")) == coverage]


def _beyond(rows: list[Row], others: list[Row]) -> list[Row]:
    ranges = [_part(row, coverage=True) for row in others]
    return [row for row in rows if _part(row, coverage=True) not in ranges]


def _changes(old: list[Row], new: list[Row], switches: Switches) -> Iterator[tuple[str, list[Row]]]:
    if not old or not new:
        yield ("ADDED", new) if new else ("DELETED", old)
        return
    gained, lost = _beyond(new, old), _beyond(old, new)
    if (gained or lost) and switches.coverage_changes != "typed":
        yield ("UPDATED" if switches.coverage_changes == "updated" else "RECOVERED"), new
        return
    yield "UPDATED_ADDED_COVERAGE", gained
    yield "UPDATED_DELETED_COVERAGE", lost
    if _part(old[0], coverage=False) != _part(new[0], coverage=False):
        yield "UPDATED", new if switches.updated_rows == "all" else new[:1]
