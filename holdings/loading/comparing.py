"""Staged rows against stored holdings, by digest, in one statement."""

from dataclasses import dataclass
from typing import Literal

from common.bulk import execute, fetch
from common.errors import InputError
from holdings.loading.packages import PackageName, name_of, stored_packages
from holdings.models import Package, Source

PLAN = "holdings_plan"
# For one title, whose rows are held in memory together.
MOST_ROWS = 10_000


@dataclass(frozen=True)
class Scope:
    """What the staged rows claim to be.

    `whole` is what they list in full. A stored holding within it that they lack is withdrawn.
    With `held` false they are titles that the vendor offers; those leave held titles alone.
    With `package` they are all that package's, whatever it is called by now.
    """

    source: Source | None = None
    whole: Literal["packages", "source", "nothing"] = "packages"
    held: bool = True
    package: Package | None = None


@dataclass
class PackageCounts:
    ref: int
    name: PackageName
    package: Package | None
    staged: bool
    added: int = 0
    updated: int = 0
    withdrawn: int = 0
    unchanged: int = 0
    distinct_rows: int = 0
    titles_gained: int = 0
    rows_gained: int = 0

    @property
    def provider_name(self) -> str:
        return self.name[1]

    @property
    def package_name(self) -> str:
        return self.name[3]

    @property
    def changes(self) -> int:
        return self.added + self.updated + self.withdrawn


@dataclass
class Comparison:
    """What publishing would do. It can be published only in the transaction that made it."""

    scope: Scope
    packages: list[PackageCounts]
    rows: int

    @property
    def added(self) -> int:
        return sum(counts.added for counts in self.packages)

    @property
    def updated(self) -> int:
        return sum(counts.updated for counts in self.packages)

    @property
    def withdrawn(self) -> int:
        return sum(counts.withdrawn for counts in self.packages)

    @property
    def unchanged(self) -> int:
        return sum(counts.unchanged for counts in self.packages)

    @property
    def changes(self) -> int:
        return sum(counts.changes for counts in self.packages)

    @property
    def duplicates(self) -> int:
        return self.rows - sum(counts.distinct_rows for counts in self.packages)


_STORED_COLUMNS = "h.id, h.key, h.digest, h.row_count, h.held, h.withdrawn"

_JOIN_ALL = f"""
    FULL JOIN (
        SELECT packages.package_ref, {_STORED_COLUMNS}
        FROM holdings_holding h JOIN packages USING (package_id)
        WHERE h.package_id = ANY(%(ids)s::int8[])
    ) stored USING (package_ref, key)
"""
# LIMIT keeps this an index look-up for each title, whatever the planner believes of the staged rows.
_JOIN_NAMED = f"""
    LEFT JOIN packages USING (package_ref)
    LEFT JOIN LATERAL (
        SELECT {_STORED_COLUMNS} FROM holdings_holding h
        WHERE h.package_id = packages.package_id AND h.key = incoming.key LIMIT 1
    ) stored USING (key)
"""

# XOR makes a title's digest independent of the order of its rows.
_PLAN = """
    CREATE TEMPORARY TABLE {plan} ON COMMIT DROP AS
    WITH packages (package_ref, package_id) AS (
        SELECT * FROM unnest(%(refs)s::int8[], %(ids)s::int8[])
    ), incoming AS (
        SELECT package_ref, key, bit_xor(digest) AS digest, count(digest)::int4 AS row_count,
               array_agg(place) AS places
        FROM (SELECT DISTINCT ON (package_ref, key, digest) package_ref, key, digest, ctid AS place
              FROM {staging} ORDER BY package_ref, key, digest) distinct_rows
        GROUP BY package_ref, key
    )
    SELECT package_ref, stored.id AS holding_id, incoming.digest, key, places,
        coalesce(incoming.row_count, 0) AS row_count,
        CASE WHEN stored.held AND NOT stored.withdrawn THEN stored.row_count ELSE 0 END AS rows_before,
        stored.withdrawn IS FALSE AS was_listed,
        CASE
            WHEN incoming.digest IS NULL THEN
                CASE WHEN NOT stored.withdrawn AND stored.held = %(held)s THEN 'withdrawn' END
            WHEN stored.withdrawn IS NOT FALSE OR (%(held)s AND NOT stored.held) THEN 'added'
            WHEN stored.digest = incoming.digest OR (stored.held AND NOT %(held)s) THEN 'unchanged'
            ELSE 'updated'
        END AS kind
    FROM incoming {join}
"""

_COUNTS = f"""
    SELECT package_ref, kind, count(*), count(*) FILTER (WHERE NOT was_listed),
           sum(row_count), sum(row_count - rows_before), max(row_count)
    FROM {PLAN} WHERE kind IS NOT NULL GROUP BY package_ref, kind
"""


def compare(staging: str, staged: dict[int, PackageName], scope: Scope) -> Comparison:
    """Fill the plan table with what is to become of each title, and count it."""
    if scope.package:
        stored = dict.fromkeys(staged, scope.package)
    else:
        stored = stored_packages(scope.source, None if scope.whole == "source" else staged.values())
    counts = {ref: PackageCounts(ref, name, stored.get(ref), staged=True) for ref, name in staged.items()}
    if scope.whole == "source":
        for ref in stored.keys() - staged.keys():
            counts[ref] = PackageCounts(ref, name_of(stored[ref]), stored[ref], staged=False)
    known = {ref: stored[ref] for ref in counts if ref in stored}

    execute(f"DROP TABLE IF EXISTS pg_temp.{PLAN}")
    execute(
        _PLAN.format(plan=PLAN, staging=staging, join=_JOIN_NAMED if scope.whole == "nothing" else _JOIN_ALL),
        {"refs": list(known), "ids": [package.pk for package in known.values()], "held": scope.held},
    )
    for ref, kind, titles, unlisted, rows, rows_gained, most_rows in fetch(_COUNTS):
        package = counts[ref]
        if most_rows > MOST_ROWS:
            raise InputError(
                f"One title of {package.package_name} has {most_rows:,} different rows, and the limit is {MOST_ROWS:,}."
            )
        setattr(package, kind, titles)
        package.distinct_rows += rows
        package.titles_gained += -titles if kind == "withdrawn" else unlisted
        package.rows_gained += rows_gained if scope.held else 0

    [(rows,)] = fetch(f"SELECT count(digest) FROM {staging}")
    return Comparison(
        scope,
        sorted(counts.values(), key=lambda package: (package.provider_name, package.package_name)),
        rows,
    )
