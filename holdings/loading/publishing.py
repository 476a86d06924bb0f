"""Carrying out a comparison's plan, inside the caller's transaction."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.utils import timezone

from common import gin
from common.bulk import copy_rows, copying, execute, fetch
from holdings.loading.comparing import PLAN, Comparison, PackageCounts, Scope
from holdings.loading.deriving import COLUMNS, derive, extra_of, split_rows
from holdings.loading.packages import create_packages, update_providers
from holdings.loading.staging import ROW_SEPARATOR
from holdings.loading.stored import Row, differences, read_rows
from holdings.models import Package, PackageLoad, ResourceType
from holdings.versions import apply_to_package, spare_unaffected_titles

# Told how many titles have been written so far; it may raise to abandon the load.
Progress = Callable[[int], None]

_BATCH = 5000
_COLUMNS = ("id", "package_id", "key", "digest", "row_count", "held", *COLUMNS)
_UPDATES = "holdings_updates"
_CHANGE_COLUMNS = {
    "job_id": "int8",
    "holding_id": "int8",
    "package_id": "int8",
    "kind": "text",
    "old": "jsonb",
    "new": "jsonb",
}
# After this many new titles the planner needs fresh statistics at once, not when autovacuum gets to it.
_ANALYZE_FROM = 20_000
# Without statistics a page of changes sorts them all, which is quick only up to about this many.
_ANALYZE_CHANGES_FROM = 100_000
_CONTENT_TYPES = {ResourceType.BOOK.label: "E-Book", ResourceType.JOURNAL.label: "E-Journal"}


class _Title(NamedTuple):
    id: int
    is_new: bool  # a title that returns is added, but not new
    kind: str
    package_ref: int
    key: str
    digest: int
    row_count: int
    lines: str


class Publication:
    def __init__(self, job_id: int, staging: str, comparison: Comparison, progress: Progress) -> None:
        self.job_id = job_id
        self.staging = staging
        self.comparison = comparison
        self.scope = comparison.scope
        self.progress = progress
        self.words = gin.Merger("holding_terms")
        self.package_ids: dict[int, int] = {}

    def run(self) -> list[Package]:
        created = self._create_packages()
        with self.words:
            if self.comparison.added or self.comparison.updated:
                self._write_titles()
            if self.comparison.withdrawn:
                self._withdraw()
            if self.comparison.added >= _ANALYZE_FROM:
                execute("ANALYZE (SKIP_LOCKED) holdings_holding (package_id, held, withdrawn, sort_title, terms)")
            if self.comparison.changes >= _ANALYZE_CHANGES_FROM:
                execute("ANALYZE (SKIP_LOCKED) holdings_holdingchange (job_id, holding_id, kind)")
        return self._finish_packages(created)

    def _create_packages(self) -> list[int]:
        packages = self.comparison.packages
        named = [counts.name for counts in packages if counts.staged and not self.scope.package]
        providers = update_providers(self.scope.source, named)
        new = {
            counts.ref: counts.name
            for counts in packages
            if not counts.package and (counts.added or self.scope.whole == "packages")
        }
        created = create_packages(self.scope.source, providers, new)
        for counts in packages:
            if package := counts.package or created.get(counts.ref):
                self.package_ids[counts.ref] = package.pk
        return [package.pk for package in created.values()]

    def _write_titles(self) -> None:
        execute(f"CREATE TEMPORARY TABLE {_UPDATES} AS SELECT {', '.join(_COLUMNS)} FROM holdings_holding WITH NO DATA")
        written = 0
        for batch in self._planned():
            copy_rows("holdings_holdingchange", _CHANGE_COLUMNS, self._changes(batch))
            # Lazily, so that Python derives the next rows while PostgreSQL indexes the last.
            _copy_text("holdings_holding", (self._values(title) for title in batch if title.is_new))
            _copy_text(_UPDATES, (self._values(title) for title in batch if not title.is_new))
            self.words.added(len(batch))
            written += len(batch)
            self.progress(written)
        execute(f"ANALYZE {_UPDATES} (id)")
        execute(f"""
            UPDATE holdings_holding h
            SET {", ".join(f"{name} = u.{name}" for name in _COLUMNS if name != "id")},
                withdrawn = false, own_version = h.own_version + 1
            FROM {_UPDATES} u WHERE h.id = u.id
        """)
        execute(f"DROP TABLE {_UPDATES}")

    def _planned(self) -> Iterator[list[_Title]]:
        """The titles to write, roughly in title order, in which they are indexed, listed and exported the fastest."""
        execute(f"""
            DECLARE planned NO SCROLL CURSOR FOR
            SELECT coalesce(holding_id, nextval('holdings_holding_id_seq')), holding_id IS NULL,
                kind, plan.package_ref, plan.key, plan.digest, row_count,
                CASE WHEN row_count = 1 THEN first.cells ELSE (
                    SELECT string_agg(cells, chr({ord(ROW_SEPARATOR)})) FROM {self.staging} WHERE ctid = ANY(places)
                ) END AS lines
            FROM {PLAN} plan JOIN {self.staging} first ON first.ctid = places[1]
            WHERE kind IN ('added', 'updated') ORDER BY lines
        """)
        while batch := fetch(f"FETCH {_BATCH} FROM planned"):
            yield list(map(_Title._make, batch))
        execute("CLOSE planned")

    def _values(self, title: _Title) -> list[str | None]:
        pk, _, _, ref, key, digest, row_count, lines = title
        own = str(pk), str(self.package_ids[ref]), key, str(digest), str(row_count), "t" if self.scope.held else "f"
        return [*own, *derive(split_rows(lines))]

    def _changes(self, batch: list[_Title]) -> list[tuple[Any, ...]]:
        updated = [(self.package_ids[title.package_ref], title.key) for title in batch if title.kind == "updated"]
        stored = read_rows(updated, held=self.scope.held)
        changes = []
        for pk, _, kind, ref, key, _, _, lines in batch:
            package_id, old, new = self.package_ids[ref], None, None
            if kind == "updated":
                rows: list[Row] = [(cells[:-1], extra_of(cells)) for cells in split_rows(lines)]
                old, new = differences(stored[package_id, key], rows)
            changes.append((self.job_id, pk, package_id, kind, old, new))
        return changes

    def _withdraw(self) -> None:
        execute(f"ANALYZE {PLAN} (kind)")
        execute(
            f"""WITH gone AS (
                    UPDATE holdings_holding h SET withdrawn = true, own_version = own_version + 1
                    FROM {PLAN} plan WHERE plan.kind = 'withdrawn' AND h.id = plan.holding_id
                    RETURNING h.id, h.package_id
                )
                INSERT INTO holdings_holdingchange (job_id, holding_id, package_id, kind)
                SELECT %s, id, package_id, 'withdrawn' FROM gone""",
            [self.job_id],
        )

    def _finish_packages(self, created: list[int]) -> list[Package]:
        now = timezone.now()
        in_scope = Package.objects.filter(pk__in=self.package_ids.values())
        # Locked only now, so that librarians can edit a package during its load.
        locked = in_scope.select_related("provider").select_for_update(of=["self"], no_key=True)
        packages = {package.pk: package for package in locked.order_by("pk")}
        content_types = _content_types([] if self.scope.source else created)
        changed, loads = [], []
        for counts in self.comparison.packages:
            if package := packages.get(self.package_ids.get(counts.ref, 0)):
                if (
                    _follow_load(package, counts, self.scope, content_types.get(package.pk, "Unknown"))
                    or counts.changes
                ):
                    changed.append(package)
                if counts.changes:
                    loads.append(self._record(package, counts, now))
        Package.objects.bulk_create(
            changed,
            update_conflicts=True,
            unique_fields=["id"],
            update_fields=[field.name for field in Package._meta.concrete_fields if not field.primary_key],
            batch_size=1000,
        )
        PackageLoad.objects.bulk_create(loads, batch_size=1000)
        staged = [self.package_ids.get(counts.ref) for counts in self.comparison.packages if counts.staged]
        in_scope.filter(pk__in=staged).update(loaded_at=now)
        return [packages[pk] for pk in staged if pk]

    def _record(self, package: Package, counts: PackageCounts, now: datetime) -> PackageLoad:
        return PackageLoad(
            job_id=self.job_id,
            package=package,
            loaded_at=now,
            added=counts.added,
            updated=counts.updated,
            withdrawn=counts.withdrawn,
            unchanged=package.title_count - counts.added - counts.updated,
        )


def _follow_load(package: Package, counts: PackageCounts, scope: Scope, content_type: str) -> bool:
    """Bring a package's counts and state into line with its titles, and say whether its state changed."""
    package.title_count += counts.titles_gained
    package.row_count += counts.rows_gained
    is_new = counts.package is None
    values: dict[str, Any] = {}
    if scope.source:
        values["name"] = counts.package_name
    elif is_new:
        values["content_type"] = content_type
    if counts.added or counts.withdrawn:
        values["withdrawn"] = package.title_count == 0
    if scope.source and (counts.rows_gained or is_new):
        values["selected"] = package.row_count > 0
    changed = apply_to_package(package, values, by_source=True)
    if is_new:
        package.version, package.titles_version = 1, 0
    elif package.title_count > counts.added:
        spare_unaffected_titles(package, changed)
    return bool(changed) or is_new


def _content_types(package_ids: list[int]) -> dict[int, str]:
    """A file does not say what its package holds, so judge by a sample of the titles."""
    found = fetch(
        f"""SELECT id, array_agg(DISTINCT resource_type) FROM unnest(%s::int8[]) new (id),
                LATERAL (SELECT resource_type FROM holdings_holding WHERE package_id = new.id LIMIT {_BATCH}) sample
            WHERE resource_type <> %s GROUP BY id""",
        [package_ids, str(ResourceType.UNSPECIFIED.label)],
    )
    return {pk: "Mixed Content" if others else _CONTENT_TYPES.get(first, "Unknown") for pk, (first, *others) in found}


def _copy_text(table: str, rows: Iterable[Sequence[str | None]]) -> None:
    """COPY in the text format, the only one in which a client can send a tsvector as a string."""
    with copying(f"COPY {table} ({', '.join(_COLUMNS)}) FROM STDIN") as copy:
        copy.set_types(["text"] * len(_COLUMNS))
        for row in rows:
            copy.write_row(row)
