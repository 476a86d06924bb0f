"""Keep a title's holding, and so its notes and tags, from one list to the next.

A title's key changes when the vendor corrects its name or gives it an identifier. Left alone, that
would withdraw the holding and add a bare one.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from common.bulk import execute
from holdings.columns import KBART_COLUMNS
from holdings.kbart.values import tidy
from holdings.loading import Load, PackageName
from holdings.loading.staging import SEPARATOR
from holdings.models import Holding, Package

IDENTIFIERS = ("title_id", "online_identifier", "print_identifier")
CLUES = (*IDENTIFIERS, "title_url", "publication_title")
# Which clues pair titles, strongest first. Former titles share a title_id, so pairs come first.
PASSES = (
    ("title_id", "print_identifier"),
    ("title_id", "online_identifier"),
    *((clue,) for clue in CLUES),
)


def follow_changed_keys(load: Load, package: Package) -> None:
    """Give a holding that would be withdrawn the key of the new title that is evidently the same."""
    staged = _clues(f"split_part(cells, '{SEPARATOR}', {KBART_COLUMNS.index(clue) + 1})" for clue in CLUES)
    with _whole_set_joins():
        arrivals = execute(
            f"""CREATE TEMPORARY TABLE arriving ON COMMIT DROP AS
                SELECT DISTINCT ON (key) key, {staged} FROM {load.table} staged
                WHERE NOT EXISTS (SELECT FROM holdings_holding WHERE package_id = %s AND key = staged.key)
                ORDER BY key, position""",
            [package.pk],
        )
        if not arrivals:
            return
        execute(
            f"CREATE TEMPORARY TABLE leaving ON COMMIT DROP AS SELECT id, {_clues(CLUES)} {_unlisted(load)}",
            [package.pk],
        )
        execute("CREATE TEMPORARY TABLE paired (id int8, key text) ON COMMIT DROP")
        for clues in PASSES:
            execute(_pairing(clues))
    execute("ANALYZE paired")
    execute("UPDATE holdings_holding holding SET key = paired.key FROM paired WHERE holding.id = paired.id")


@contextmanager
def _whole_set_joins() -> Iterator[None]:
    """The planner knows nothing of rows this new, and a nested loop over them could take hours."""
    execute("SET LOCAL enable_nestloop = off")
    yield
    execute("RESET enable_nestloop")


def _unlisted(load: Load) -> str:
    """The holdings that publishing would withdraw, given the package's id."""
    return f"""FROM holdings_holding holding WHERE package_id = %s AND NOT withdrawn
        AND NOT EXISTS (SELECT FROM {load.table} WHERE key = holding.key)"""


def _clues(cells: Iterable[str]) -> str:
    return ", ".join(
        f"nullif(lower(replace({cell}, '-', '')), '') AS {clue}" for cell, clue in zip(cells, CLUES, strict=True)
    )


def _pairing(clues: tuple[str, ...]) -> str:
    """Pair titles that alone have these clues. Differing identifiers call for a second agreement."""
    names = ", ".join(clues)
    alone = " AND ".join(f"{clue} IS NOT NULL" for clue in clues) + " AND alike = 1"
    agreements = " + ".join(f"((old.{clue} = new.{clue}) IS TRUE)::int" for clue in CLUES)
    conflict = " OR ".join(f"old.{clue} <> new.{clue}" for clue in IDENTIFIERS)
    return f"""
        WITH old AS MATERIALIZED (SELECT *, count(*) OVER (PARTITION BY {names}) AS alike FROM leaving),
        new AS MATERIALIZED (SELECT *, count(*) OVER (PARTITION BY {names}) AS alike FROM arriving),
        pairs AS (
            SELECT old.id, new.key
            FROM (SELECT * FROM old WHERE {alone}) old JOIN (SELECT * FROM new WHERE {alone}) new USING ({names})
            WHERE {agreements} > 1 OR ({conflict}) IS NOT TRUE
        ),
        stayed AS (DELETE FROM leaving WHERE id IN (SELECT id FROM pairs)),
        known AS (DELETE FROM arriving WHERE key IN (SELECT key FROM pairs))
        INSERT INTO paired SELECT * FROM pairs
    """


def spare_failed_titles(load: Load, package: Package, name: PackageName, failed: list[str]) -> None:
    """Stage again, as they are, the holdings that are missing only because their rows are broken."""
    cells = list({tidy(cell.strip()) for row in failed for cell in row.split("\t")} - {""})
    named = " OR ".join(f"{clue} IN (SELECT unnest(%s::text[]))" for clue in CLUES)
    query = f"SELECT * {_unlisted(load)} AND ({named})"
    with _whole_set_joins():
        holdings = list(Holding.objects.raw(query, [package.pk] + [cells] * len(CLUES)))
    load.stage(
        (0, name, holding.key, [row[column] for column in KBART_COLUMNS], row["extra"])
        for holding in holdings
        for row in holding.source_rows()
    )
