"""Source rows at rest: one logged table for each job, so that discarding them is instant.

A row is kept as one string and nothing is worked out from it here, because in most loads
nearly every row turns out to be what is already stored.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import sha256

import orjson

from common.bulk import copy_rows, execute
from holdings.columns import KBART_COLUMNS
from holdings.loading.packages import PackageName, package_ref

# Position in the input, package, key of the title, KBART cells (None to withdraw it), other columns.
SourceRow = tuple[int, PackageName, str, Sequence[str] | None, Mapping[str, str] | None]

SEPARATOR = "\x1f"
# Between the rows of one title, as they are read back.
ROW_SEPARATOR = "\x1e"

_COLUMNS = {"position": "int8", "package_ref": "int8", "key": "text", "cells": "text"}
_CLEAN = str.maketrans({SEPARATOR: " ", ROW_SEPARATOR: " ", "\0": None})
_LONGEST_KEY = 200


def create_table(table: str) -> None:
    execute(f"""
        CREATE TABLE IF NOT EXISTS {table} (
            position int8 NOT NULL,
            package_ref int8 NOT NULL,
            digest int8 GENERATED ALWAYS AS (hashtextextended(cells, 0)) STORED,
            key text COLLATE "C" NOT NULL,
            cells text COLLATE "C"
        ) WITH (autovacuum_enabled = false)
    """)


def staged_cell(column: str) -> str:
    """SQL for a KBART column of a staged row. In the table's own collation, lower() would pass over É."""
    return f"split_part(cells COLLATE \"default\", '{SEPARATOR}', {KBART_COLUMNS.index(column) + 1})"


def stage_rows(table: str, rows: Iterable[SourceRow]) -> list[PackageName]:
    """Add rows to the table, and return the packages that they name."""
    refs: dict[PackageName, int] = {}
    copy_rows(table, _COLUMNS, _encoded(rows, refs))
    return list(refs)


def _encoded(rows: Iterable[SourceRow], refs: dict[PackageName, int]) -> Iterator[tuple[int, int, str, str | None]]:
    separators = len(KBART_COLUMNS) - 1
    for position, package, key, cells, extra in rows:
        if (ref := refs.get(package)) is None:
            ref = refs[package] = package_ref(clean_name(package))
        if len(key) > _LONGEST_KEY or "\0" in key:
            key = stored_key(key)
        if cells is None:
            yield position, ref, key, None
            continue
        line = SEPARATOR.join(cells)
        if line.count(SEPARATOR) != separators or ROW_SEPARATOR in line or "\0" in line:
            line = _join_cleaned(cells)
        yield position, ref, key, f"{line}{SEPARATOR}{_json(extra) if extra else ''}"


def _join_cleaned(cells: Sequence[str]) -> str:
    if len(cells) != len(KBART_COLUMNS):
        raise ValueError(f"A source row has {len(KBART_COLUMNS)} cells, not {len(cells)}.")
    return SEPARATOR.join(cell.translate(_CLEAN) for cell in cells)


def _json(extra: Mapping[str, str]) -> str:
    text = orjson.dumps(extra, option=orjson.OPT_SORT_KEYS).decode()
    if "\\u0000" not in text:
        return text
    cleaned = {name.replace("\0", ""): value.replace("\0", "") for name, value in extra.items()}
    return orjson.dumps(cleaned, option=orjson.OPT_SORT_KEYS).decode()


def stored_key(key: str) -> str:
    """The key itself, unless an index could not hold it."""
    return sha256(key.encode()).hexdigest() if len(key) > _LONGEST_KEY or "\0" in key else key


def clean_name(name: PackageName) -> PackageName:
    provider_number, provider_name, number, package_name = (part.replace("\0", "") for part in name)
    return provider_number, provider_name, number, package_name
