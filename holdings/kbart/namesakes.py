"""Separate the rows that share a key, and so a name and a title_id, but whose ISSNs differ.

The ISSNs are not simply part of the key, since one title's rows often give more or fewer of them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from hashlib import blake2b

from django.db import connection

from common.bulk import copy_rows, execute
from holdings.identifiers import FIRST_ISBN, read_identifiers
from holdings.loading import Load
from holdings.loading.staging import staged_cell
from holdings.models import Package

Issns = frozenset[int]

# Both identifier cells of a staged row.
NUMBERS = f"{staged_cell('print_identifier')} || ';' || {staged_cell('online_identifier')}"
_BATCH = 5000
_DOUBTFUL = """
    SELECT key, array_agg(DISTINCT numbers), stored FROM unsettled LEFT JOIN (
        SELECT key, print_identifier || ';' || online_identifier AS stored FROM holdings_holding WHERE package_id = %s
    ) holdings USING (key)
    GROUP BY key, stored HAVING min(numbers) <> max(numbers) OR min(numbers) <> stored
"""


def part_namesakes(load: Load, package: Package | None) -> None:
    """Give such rows keys of their own, in the staging table and in `unsettled`."""
    execute('CREATE TEMPORARY TABLE parted (key text COLLATE "C", of_numbers text, new_key text) ON COMMIT DROP')
    is_needed = False
    with connection.chunked_cursor() as cursor:
        cursor.execute(_DOUBTFUL, [package.pk if package else None])
        while titles := cursor.fetchmany(_BATCH):
            if parted := [row for title in titles for row in _new_keys(*title)]:
                copy_rows("parted", dict.fromkeys(("key", "of_numbers", "new_key"), "text"), parted)
                is_needed = True
    for table in (load.table, "unsettled") if is_needed else ():
        execute(
            f"UPDATE {table} rows SET key = new_key FROM parted WHERE rows.key = parted.key AND {NUMBERS} = of_numbers"
        )


def _new_keys(key: str, cells: list[str], stored_cells: str | None) -> Iterator[tuple[str, str, str]]:
    issns = {numbers: _issns(numbers) for numbers in cells}
    title_of = group_issns(set(issns.values()))
    heir = _heir(set(title_of.values()), _issns(stored_cells or ""))
    for numbers in cells:
        if (title := title_of[issns[numbers]]) != heir:
            yield key, numbers, blake2b(f"{key}\t{sorted(title)}".encode(), digest_size=8).hexdigest()


def _issns(numbers: str) -> Issns:
    return frozenset(key for key in read_identifiers(numbers)[2] if key < FIRST_ISBN)


def group_issns(rows: Collection[Issns]) -> dict[Issns, Issns]:
    """The ISSNs of each row's title. A row joins a title that has all of its ISSNs, if only one has."""
    titles: list[Issns] = []
    having: defaultdict[int, list[Issns]] = defaultdict(list)
    title_of = {}
    for row in sorted(rows, key=len, reverse=True):
        fuller = [title for title in min((having[issn] for issn in row), key=len, default=titles) if row < title]
        title_of[row] = fuller[0] if len(fuller) == 1 else row
        if not fuller:
            titles.append(row)
            for issn in row:
                having[issn].append(row)
    return title_of


def _heir(titles: set[Issns], stored: Issns) -> Issns | None:
    """The title that keeps the key, and with it any holding that is stored under that key."""
    if len(titles) == 1 and not (stored and all(titles)):
        return next(iter(titles))
    related = (title for title in titles if title & stored)
    return min(related, key=lambda title: (len(title ^ stored), sorted(title)), default=None)
