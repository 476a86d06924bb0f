from collections.abc import Iterable, Iterator

from django.db import connection

from common.bulk import execute, fetch
from holdings.loading import comparing, staging
from holdings.loading.comparing import Comparison, Scope
from holdings.loading.packages import PackageName, locks_of, package_ref
from holdings.loading.publishing import Progress, Publication
from holdings.loading.staging import SourceRow
from holdings.models import Package, StagedPackage

# For this transaction only. A long pending list lets the word index take its entries in bulk.
_TUNING = """
    SET LOCAL work_mem = '64MB';
    SET LOCAL gin_pending_list_limit = '32MB';
    SET LOCAL random_page_cost = 1.1;
    SET LOCAL jit = off
"""


class Load:
    """A job's staged rows. All state is in the database, so any attempt of the job can carry on."""

    def __init__(self, job_id: int) -> None:
        self.job_id = job_id
        self.table = f"holdings_staging_{job_id:d}"

    def stage(self, rows: Iterable[SourceRow]) -> None:
        """Add rows. They are read during a COPY, so producing them must not query the database."""
        staging.create_table(self.table)
        self.stage_packages(staging.stage_rows(self.table, rows))

    def stage_packages(self, packages: Iterable[PackageName]) -> None:
        """Record the packages' names. `stage` does this, so call it only for a package with no rows."""
        names = {package_ref(name): name for name in map(staging.clean_name, packages)}
        if names:
            execute(
                """INSERT INTO holdings_stagedpackage AS s
                       (job_id, ref, provider_number, provider_name, number, name)
                   SELECT %s, * FROM unnest(%s::int8[], %s::text[], %s::text[], %s::text[], %s::text[])
                   ON CONFLICT (job_id, ref) DO UPDATE
                   SET provider_name = excluded.provider_name, name = excluded.name
                   WHERE (s.provider_name, s.name) <> (excluded.provider_name, excluded.name)""",
                [self.job_id, list(names), *map(list, zip(*names.values(), strict=True))],
            )

    def try_to_lock(self, name: PackageName) -> bool:
        """Take a file's locks ahead of `compare`. If another load has one, the job can free its worker."""
        attempt = "SELECT pg_try_advisory_xact_lock(hashtextextended(%s::text, 0))"
        return all(fetch(attempt, [lock])[0][0] for lock in locks_of(None, [name]))

    def compare(self, scope: Scope) -> Comparison:
        """Work out what publishing would do. Loads that could collide wait until the transaction ends."""
        assert connection.in_atomic_block, "A comparison lasts for one transaction."
        staged = {
            row.ref: (row.provider_number, row.provider_name, row.number, row.name)
            for row in StagedPackage.objects.filter(job_id=self.job_id)
        }
        execute(
            "SELECT pg_advisory_xact_lock(hashtextextended(name, 0)) FROM unnest(%s::text[]) name",
            [locks_of(scope.source, staged.values())],
        )
        execute(_TUNING)
        staging.create_table(self.table)
        return comparing.compare(self.table, staged, scope)

    def publish(self, comparison: Comparison, progress: Progress = lambda written: None) -> list[Package]:
        """Apply a comparison and record each change. Returns the staged packages."""
        return Publication(self.job_id, self.table, comparison, progress).run()

    def duplicates(self) -> Iterator[tuple[int, int]]:
        """The position of each row that repeats another exactly, with the position of that other."""
        with connection.chunked_cursor() as cursor:
            cursor.execute(f"""
                SELECT * FROM (
                    SELECT position, min(position) OVER (PARTITION BY package_ref, key, digest) AS first
                    FROM {self.table}
                    WHERE digest IN (SELECT digest FROM {self.table} GROUP BY digest HAVING count(*) > 1)
                ) repeats WHERE position <> first ORDER BY position
            """)
            yield from cursor

    def discard(self) -> None:
        execute(f"DROP TABLE IF EXISTS {self.table}")
        execute("DELETE FROM holdings_stagedpackage WHERE job_id = %s", [self.job_id])
