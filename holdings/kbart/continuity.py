"""Keep a title's holding, and so its notes and tags, from one list to the next.

A title's key changes when the vendor corrects its name or gives it an identifier. Left alone, that
would withdraw the holding and add a bare one.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from common.bulk import execute
from holdings.columns import KBART_COLUMNS
from holdings.kbart.identity import DESCRIPTION, IDENTIFIERS, NO_IDENTITY
from holdings.kbart.namesakes import NUMBERS, part_namesakes
from holdings.kbart.values import tidy
from holdings.loading import Load, PackageName
from holdings.loading.staging import staged_cell
from holdings.models import Holding, Package

# The blocking keys that propose pairs, strongest first. Former titles share a title_id, so it is first
# tried with an identifier. Alone it comes last, because some lists number their rows with it.
PASSES = (
    ("title_id", "print_identifier"),
    ("title_id", "online_identifier"),
    ("online_identifier",),
    ("print_identifier",),
    ("publication_title", "title_url"),
    ("publication_title",),
    ("title_id",),
)
# A title_id such as 17 or T0017 may be no more than the number of its row.
ROW_NUMBER = "[^0-9]*[0-9]{1,6}"
_OWN_CLUES = (*IDENTIFIERS, "title_url")
# Whether a proposed pair is one title. A missing clue is null, so it neither agrees nor differs.
# An own_ column is set only if its value is unique in the package, unlike a platform's URL or a series' ISSN.
IS_SAME_TITLE = """CASE
    WHEN old.print_identifier IN (new.print_identifier, new.online_identifier)
        OR old.online_identifier IN (new.print_identifier, new.online_identifier)
        THEN {same_name} OR {same_place} OR ({own_number} AND ({other_numbers}) IS NOT TRUE)
    WHEN {other_numbers} THEN {same_name} AND {same_place} AND {no_other_address}
    WHEN {same_name} THEN {same_place} OR (old.description <> new.description) IS NOT TRUE
    WHEN coalesce(old.print_identifier, old.online_identifier) <> coalesce(new.print_identifier, new.online_identifier)
        THEN false
    ELSE old.own_title_id = new.title_id AND {no_other_address}
END""".format(
    same_name="old.publication_title = new.publication_title",
    same_place="(old.own_title_id = new.title_id OR old.own_title_url = new.title_url)",
    own_number="""(old.own_print_identifier IN (new.print_identifier, new.online_identifier)
        OR old.own_online_identifier IN (new.print_identifier, new.online_identifier))""",
    no_other_address="(old.title_url <> new.title_url) IS NOT TRUE",
    other_numbers="old.print_identifier <> new.print_identifier OR old.online_identifier <> new.online_identifier",
)


def settle_keys(load: Load, package: Package | None) -> None:
    """Make the keys of staged titles and stored holdings agree exactly where they are the same title."""
    # Most rows of most lists are stored already. What follows looks only at the other titles.
    unsettled = (
        f"""SELECT DISTINCT key FROM {load.table} staged WHERE NOT EXISTS (
            SELECT FROM holdings_holding
            WHERE package_id = {package.pk:d} AND key = staged.key AND digest = staged.digest
        )"""
        if package
        else f"SELECT key FROM {load.table} GROUP BY key HAVING count(*) > 1"
    )
    with _whole_set_joins():
        if execute(
            f"""CREATE TEMPORARY TABLE unsettled ON COMMIT DROP AS
                SELECT key, position, cells, {NUMBERS} AS numbers FROM {load.table} WHERE key IN ({unsettled})"""
        ):
            part_namesakes(load, package)
            if package:
                _follow_changed_keys(load, package)


def _follow_changed_keys(load: Load, package: Package) -> None:
    """Give a holding that the list lacks the key of the new title that is evidently the same."""
    arriving = execute(
        f"""CREATE TEMPORARY TABLE arriving ON COMMIT DROP AS
            SELECT DISTINCT ON (key) key, {_clues(staged_cell)} FROM unsettled
            WHERE NOT EXISTS (SELECT FROM holdings_holding WHERE package_id = %s AND key = unsettled.key)
            ORDER BY key, position""",
        [package.pk],
    )
    # A title that was withdrawn earlier may return, but a current one has the first claim.
    for withdrawn in (False, True):
        if arriving:
            arriving -= _follow(package, _unlisted(load, package, withdrawn=withdrawn), arriving)


def _follow(package: Package, unlisted: str, arriving: int) -> int:
    """Pair these holdings with arriving titles, and return how many were paired."""
    own = ", ".join(f"NULL::text AS own_{clue}" for clue in _OWN_CLUES)
    leaving = execute(f"CREATE TEMPORARY TABLE leaving AS SELECT id, {_clues(str)}, {own} {unlisted}")
    if leaving:
        _mark_own_clues(package)
    execute("CREATE TEMPORARY TABLE paired (id int8, key text)")
    paired = 0
    for clues in PASSES:
        if paired < min(leaving, arriving):
            paired += execute(_pairing(clues))
    if paired:
        execute(
            "UPDATE holdings_holding h SET key = paired.key FROM paired WHERE h.id = paired.id AND package_id = %s",
            [package.pk],
        )
    execute("DROP TABLE leaving, paired")
    return paired


def _mark_own_clues(package: Package) -> None:
    for clue in _OWN_CLUES:
        is_telling = f"title_id !~ '^{ROW_NUMBER}$'" if clue == "title_id" else "true"
        execute(
            f"""UPDATE leaving SET own_{clue} = {clue} WHERE {is_telling} AND id IN (
                    SELECT min(id) FROM holdings_holding WHERE package_id = %(package)s AND {clue} IN (
                        SELECT holding.{clue} FROM holdings_holding holding JOIN leaving USING (id)
                        WHERE package_id = %(package)s
                    ) GROUP BY {clue} HAVING count(*) = 1
                )""",
            {"package": package.pk},
        )


@contextmanager
def _whole_set_joins() -> Iterator[None]:
    """The planner knows nothing of rows this new, and a nested loop over them could take hours."""
    execute("SET LOCAL enable_nestloop = off")
    yield
    execute("RESET enable_nestloop")


def _unlisted(load: Load, package: Package, *, withdrawn: bool = False) -> str:
    return f"""FROM holdings_holding holding WHERE package_id = {package.pk:d} AND withdrawn = {withdrawn}
        AND NOT EXISTS (SELECT FROM {load.table} WHERE key = holding.key)"""


def _clues(cell: Callable[[str], str]) -> str:
    """The columns that titles are compared by, given the SQL for a KBART column."""
    clues = {name: cell(name) for name in ("publication_title", "title_url")}
    clues |= {name: f"regexp_replace({cell(name)}, '^(?:{NO_IDENTITY.pattern})$', '', 'i')" for name in IDENTIFIERS}
    clues["description"] = f"concat({', '.join(map(cell, DESCRIPTION))})"
    return ", ".join(f"nullif(lower(replace({text}, '-', '')), '') AS {name}" for name, text in clues.items())


def _pairing(clues: tuple[str, ...]) -> str:
    """SQL that pairs old and new titles for which these columns are equal, and unique on both sides."""
    names = ", ".join(clues)
    known = " AND ".join(f"{clue} IS NOT NULL" for clue in clues)
    return f"""
        WITH old AS MATERIALIZED (SELECT *, count(*) OVER (PARTITION BY {names}) AS alike FROM leaving WHERE {known}),
        new AS MATERIALIZED (SELECT *, count(*) OVER (PARTITION BY {names}) AS alike FROM arriving WHERE {known}),
        pairs AS (
            SELECT old.id, new.key FROM old JOIN new USING ({names})
            WHERE old.alike = 1 AND new.alike = 1 AND {IS_SAME_TITLE}
        ),
        stayed AS (DELETE FROM leaving WHERE id IN (SELECT id FROM pairs)),
        known AS (DELETE FROM arriving WHERE key IN (SELECT key FROM pairs))
        INSERT INTO paired SELECT * FROM pairs
    """


def spare_failed_titles(load: Load, package: Package, name: PackageName, failed: list[str]) -> None:
    """Stage again, as they are, the holdings that are missing only because their rows are broken."""
    cells = list({tidy(cell.strip()) for row in failed for cell in row.split("\t")} - {""})
    clues = ("publication_title", *IDENTIFIERS)  # not the URL, which a database's titles may all share
    named = " OR ".join(f"{clue} IN (SELECT unnest(%s::text[]))" for clue in clues)
    with _whole_set_joins():
        holdings = list(Holding.objects.raw(f"SELECT * {_unlisted(load, package)} AND ({named})", [cells] * len(clues)))
    load.stage(
        (0, name, holding.key, [row[column] for column in KBART_COLUMNS], row["extra"])
        for holding in holdings
        for row in holding.source_rows()
    )
