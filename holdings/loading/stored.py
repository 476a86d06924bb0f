"""Stored holdings read back as the rows that were staged, and how those differ from new ones."""

from collections.abc import Iterable, Sequence
from operator import itemgetter

import orjson

from common.bulk import fetch
from holdings.columns import KBART_COLUMNS, RECORD_SEPARATOR
from holdings.loading.staging import SEPARATOR, stored_key
from holdings.models import Package, Source

# Provider number, package number and title key.
HoldingName = tuple[str, str, str]
# KBART cells, and other columns.
Row = tuple[Sequence[str], dict[str, str] | None]

_CELLS = itemgetter(*KBART_COLUMNS)
# LIMIT keeps this an index look-up for each title.
_READ = f"""
    SELECT package_id, key, concat_ws(chr({ord(SEPARATOR)}), {", ".join(KBART_COLUMNS)}),
           extra::text, further_rows::text
    FROM unnest(%s::int8[], %s::text[]) wanted (of_package, of_key), LATERAL (
        SELECT * FROM holdings_holding WHERE package_id = of_package AND key = of_key LIMIT 1
    ) found
    WHERE held = %s AND NOT withdrawn
"""


def read_rows(keys: Sequence[tuple[int, str]], *, held: bool) -> dict[tuple[int, str], list[Row]]:
    """The rows of current holdings, by package id and key."""
    found = fetch(_READ, [[package_id for package_id, _ in keys], [key for _, key in keys], held])
    return {
        (package_id, key): [
            (tuple(line.split(SEPARATOR)), extra and orjson.loads(extra)),
            *((_CELLS(row), row["extra"]) for row in (orjson.loads(further) if further else ())),
        ]
        for package_id, key, line, extra, further in found
    }


def stored_rows(source: Source, names: Iterable[HoldingName]) -> dict[HoldingName, list[Row]]:
    """The rows of those of the named holdings that are held."""
    packages = Package.objects.filter(provider__source=source).values_list("provider__number", "number", "pk")
    ids = {(provider, number): pk for provider, number, pk in packages}
    wanted = {(ids[name[:2]], stored_key(name[2])): name for name in names if name[:2] in ids}
    return {wanted[key]: rows for key, rows in read_rows(list(wanted), held=True).items()}


def differences(old_rows: list[Row], new_rows: list[Row]) -> tuple[dict[str, str], dict[str, str]]:
    """The old and new text of the columns that differ, with the cells of several rows side by side."""
    others = list(dict.fromkeys(name for _, extra in old_rows + new_rows for name in extra or ()))
    old, new = {}, {}
    columns = zip((*KBART_COLUMNS, *others), _columns(old_rows, others), _columns(new_rows, others), strict=True)
    for name, before, after in columns:
        if before != after and _text(before) != _text(after):
            old[name], new[name] = _text(before), _text(after)
    return old, new


def _columns(rows: list[Row], others: list[str]) -> Iterable[tuple[str, ...]]:
    return zip(*[[*cells, *[(extra or {}).get(name, "") for name in others]] for cells, extra in rows], strict=True)


def _text(cells: tuple[str, ...]) -> str:
    return RECORD_SEPARATOR.join(cells if len(set(cells)) > 1 else cells[:1])
