"""MARC export, against psql's COPY of the same stored bytes.

The records are real bibs, repeated under new UUIDs, and 3% are generated from instances with no MARC source.
They are put in by SQL, which is far quicker than importing them, and taken out afterwards.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.db import connection

from benchmarks.harness import Bench, Measured, Skip, benchmark, on_request
from benchmarks.marc_data import pymarc_baseline
from catalog.instances.generator import generate
from catalog.marc import stored
from catalog.marc.reading import frames, parse
from catalog.models import Record
from common import bulk
from exports.marc.models import ExportProfile
from jobs import storage

FULL_SIZE = 8_000_000
GENERATED_PERCENT = 3
# The table with its indexes, the exported files and a margin for the write-ahead log.
DISK_BYTES_A_RECORD = 4_800
BIBS = "FROM catalog_record WHERE record_type = 'bib' AND NOT deleted"
BASELINE = f"COPY (SELECT marc {BIBS}) TO STDOUT (FORMAT binary)"
# The two UUIDs of a 999 ff, with what follows each.
UUIDS_SIZE = 2 * (36 + 2)


@benchmark
def marc_export(bench: Bench) -> None:
    profile, _ = ExportProfile.objects.get_or_create(name="Benchmark", dropped_tags="59X, 69X, 9XX")
    with _catalogue_of(bench, bench.size) as size:
        ids = _shuffled_ids(bench)
        baseline = bench.psql(BASELINE)
        measured = _export(bench, size, ids)
        bench.report("MARC export, shuffled IDs", "page", size, measured, baseline=baseline, time_at_most=3)

        measured = bench.command("export_marc", "--all", "--output", bench.folder / "marc")
        bench.report("MARC export, all", "command", size, measured, baseline=baseline, time_at_most=2)
        _check_and_discard(measured, size)
        first = min((bench.folder / "marc").glob("*.mrc"))
        pymarc_seconds = pymarc_baseline(first) * size / sum(1 for _ in frames(first))
        shutil.rmtree(bench.folder / "marc")

        measured = _export(bench, size, ids, profile=profile.name)
        bench.report("MARC export, dropping fields", "page", size, measured, baseline=pymarc_seconds, rate_at_least=4)
        measured = _export(bench, size, ids, format="marcxml")
        bench.report("MARC export, MARCXML", "page", size, measured, baseline=baseline)
        generated = Record.objects.live().filter(generated=True).count()
        measured = _export(bench, generated, _shuffled_ids(bench, "AND generated"))
        bench.report("MARC export, no MARC source", "page", generated, measured)


@on_request
def marc_export_full(bench: Bench) -> None:
    """Eight times --size, so 8,000,000 IDs by default, or as many as the disk has room for."""
    room = shutil.disk_usage(bench.folder).free // DISK_BYTES_A_RECORD
    if room < bench.size:
        raise Skip("the disk is too full")
    with _catalogue_of(bench, min(8 * bench.size, room)) as size:
        measured = _export(bench, size, _shuffled_ids(bench))
        target = 300 if size >= FULL_SIZE else None
        bench.report("MARC export, shuffled IDs", "page", size, measured, seconds_at_most=target)


def _export(bench: Bench, size: int, ids: Path, **options: str) -> Measured:
    """From the start of the upload to the last stored part."""
    with bench.pages() as pages, ids.open("rb") as file:
        data = {"source": "ids", "record_type": "bib", **options}
        measured = bench.job(lambda: pages.post("/exports/marc/", data=data, files={"id_file": file}))
    _check_and_discard(measured, size)
    return measured


def _check_and_discard(measured: Measured, size: int) -> None:
    job = measured.job
    assert job
    written = sum(file.rows or 0 for file in job.downloads)
    if not job.total == job.counts["exported"] == written == size:
        raise RuntimeError(f"{job} wrote {written:,} of {size:,} records: {job.counts}")
    job.files.all().delete()
    storage.remove_folder(storage.folder_of(job.pk))


def _shuffled_ids(bench: Bench, condition: str = "") -> Path:
    path = bench.folder / "ids.csv"
    statement = f"COPY (SELECT uuid {BIBS} {condition} ORDER BY random()) TO STDOUT"
    with connection.cursor() as cursor, cursor.copy(statement) as lines, path.open("wb") as out:
        out.writelines(lines)
    return path


@contextmanager
def _catalogue_of(bench: Bench, size: int) -> Iterator[int]:
    """Top the catalogue up to this many bibs, and to its share of generated ones. Yields how many it has."""
    [(last_id,)] = bulk.fetch("SELECT coalesce(max(id), 0) FROM catalog_record")
    [(present,)] = bulk.fetch(f"SELECT count(*) {BIBS}")
    generated = size * GENERATED_PERCENT // 100
    sourced = max(size - generated - present, 0)
    real = [parse(frame) for frame in frames(bench.shared_data / "marc/bib/tamu-2000.mrc")]
    try:
        with _indexes_built_afterwards():
            _repeat([parsed.data for parsed in real], sourced, generated=False)
            _repeat([_generated(parsed.record.values("245", "a")[0]) for parsed in real], generated, generated=True)
        bulk.execute("VACUUM ANALYZE catalog_record")
        yield present + sourced + generated
    finally:
        bulk.execute(f"DELETE FROM catalog_record WHERE id > {last_id}" if last_id else "TRUNCATE catalog_record")
        bulk.execute("VACUUM ANALYZE catalog_record")


def _generated(title: str) -> bytes:
    related = [{"title": title, "issns": ["0028-0836"], "control_number": "in1"}]
    instance = {"hrid": "in2", "title": title, "preceding_titles": related, "succeeding_titles": related}
    return stored.encode(generate(instance))


def _repeat(seeds: list[bytes], count: int, *, generated: bool) -> None:
    blank = "0" * 36
    heads = [stored.add_identifiers(stored.remove_identifiers(data), blank, blank)[:-UUIDS_SIZE] for data in seeds]
    bulk.execute("CREATE TEMPORARY TABLE seed (number int PRIMARY KEY, head bytea)")
    bulk.execute("ALTER TABLE seed ALTER head SET STORAGE EXTERNAL")
    bulk.copy_rows("seed", {"number": "int4", "head": "bytea"}, enumerate(heads))
    bulk.execute(
        """
        INSERT INTO catalog_record
            (record_type, uuid, source_uuid, marc, digest, label, checksums, version, deleted, undone, generated)
        SELECT 'bib', uuid, source, head || convert_to(source || E'\\x1fi' || uuid || E'\\x1e\\x1d', 'UTF8'),
            uuid_send(uuid), 'Benchmark record', '', 1, false, false, %(generated)s
        FROM (
            SELECT gen_random_uuid() AS uuid, gen_random_uuid() AS source,
                (SELECT head FROM seed WHERE number = mod(n, %(seeds)s)) AS head
            FROM generate_series(1, %(count)s) AS n
        ) AS made
        """,
        {"generated": generated, "seeds": len(seeds), "count": count},
    )
    bulk.execute("DROP TABLE seed")


@contextmanager
def _indexes_built_afterwards() -> Iterator[None]:
    indexes = bulk.fetch(
        "SELECT indexname::text, indexdef FROM pg_indexes"
        " WHERE tablename = 'catalog_record' AND indexname NOT IN (SELECT conname FROM pg_constraint)"
    )
    for name, _ in indexes:
        bulk.execute(f"DROP INDEX {name}")
    try:
        yield
    finally:
        for _, definition in indexes:
            bulk.execute(definition)
