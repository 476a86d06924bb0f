"""MARC export, against psql's COPY of the same stored bytes.

The records are real bibs, repeated under new UUIDs, and 3% are generated from instances with no MARC source.
Importing millions would take far longer than exporting them, so they are copied into a stand-in for the table
of records. It has the same columns, storage and UUID indexes, and is unlogged, which makes no difference to reading.
"""

import random
import shutil
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

from django.db import connection, transaction

from benchmarks.harness import PAGE, Bench, Measured, Post, Skip, Ways, benchmark
from benchmarks.marc_data import pymarc_baseline
from catalog.instances.generator import generate
from catalog.marc import stored
from catalog.marc.reading import frames, parse
from catalog.rows import COPY_HEADER, COPY_TRAILER
from common import bulk
from exports.marc.models import ExportProfile
from jobs import storage

FULL_SIZE = 8_000_000
GENERATED_PERCENT = 3
# The table with its indexes, the exported files and a margin.
DISK_BYTES_A_RECORD = 4_200
BASELINE = "COPY (SELECT marc FROM catalog_record) TO STDOUT (FORMAT binary)"
# A schema named after the database's user comes first in every connection's search path.
SCHEMA = "kbapp"
BLANK_UUID = "0" * 36


@benchmark
def marc_export(bench: Bench) -> None:
    profile, _ = ExportProfile.objects.get_or_create(name="Benchmark", dropped_tags="59X, 69X, 9XX")
    size, fifth = bench.size, bench.size // 5
    with _catalogue_of(bench, size):
        # As an import leaves it. Otherwise the first export would pay to bring the table into memory.
        bulk.execute(f"CREATE EXTENSION pg_prewarm SCHEMA {SCHEMA}; SELECT pg_prewarm('catalog_record')")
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
        measured = _export(bench, fifth, _shuffled_ids(bench, f"WHERE id <= {fifth}"), format="marcxml")
        bench.report("MARC export, MARCXML", "page", fifth, measured, baseline=baseline / 5)
        [(generated,)] = bulk.fetch("SELECT count(*) FROM catalog_record WHERE generated")
        measured = _export(bench, generated, _shuffled_ids(bench, "WHERE generated"))
        bench.report("MARC export, no MARC source", "page", generated, measured)


@benchmark
def marc_export_full(bench: Bench) -> None:
    """Eight times --size, so 8,000,000 IDs by default, or as many as the disk has room for."""
    size = min(8 * bench.size, shutil.disk_usage(bench.folder).free // DISK_BYTES_A_RECORD)
    if size < bench.size:
        raise Skip("the disk is too full")
    with _catalogue_of(bench, size):
        measured = _export(bench, size, _shuffled_ids(bench))
        target = 300 if size >= FULL_SIZE else None
        bench.report("MARC export, shuffled IDs", "page", size, measured, seconds_at_most=target)


def _export(bench: Bench, size: int, ids: Path, **options: str) -> Measured:
    """From the start of the upload to the last stored part."""
    fields = {"id_file": ids, "record_type": "bib", **options}
    ways = Ways(Post("/exports/marc/", source="ids", **fields), Post("/api/marc-exports/id-file", **fields))
    measured = bench.run(PAGE, ways)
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
    statement = f"COPY (SELECT uuid FROM catalog_record {condition} ORDER BY random()) TO STDOUT"
    with connection.cursor() as cursor, cursor.copy(statement) as lines, path.open("wb") as out:
        out.writelines(lines)
    return path


@contextmanager
def _catalogue_of(bench: Bench, size: int) -> Iterator[None]:
    """Hide the table of records behind one of this many bibs."""
    indexes = bulk.fetch(
        "SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = 'catalog_record'::regclass AND indisunique"
    )
    with transaction.atomic():
        bulk.execute(f"""
            DROP SCHEMA IF EXISTS {SCHEMA} CASCADE;
            CREATE SCHEMA {SCHEMA};
            CREATE UNLOGGED TABLE {SCHEMA}.catalog_record
                (LIKE public.catalog_record INCLUDING DEFAULTS INCLUDING STORAGE) WITH (toast_tuple_target = 8160)
        """)
        columns = (
            "id, uuid, source_uuid, digest, marc, generated, record_type, label, checksums, version, deleted, undone"
        )
        # FREEZE leaves the table as a vacuum would.
        statement = f"COPY {SCHEMA}.catalog_record ({columns}) FROM STDIN (FORMAT binary, FREEZE)"
        with connection.cursor() as cursor, cursor.copy(statement) as copy:
            copy.write(COPY_HEADER)
            for rows in bulk.batched(_rows(bench, size), 64):
                copy.write(b"".join(rows))
            copy.write(COPY_TRAILER)
        for (definition,) in indexes:
            bulk.execute(definition.replace(" ON public.", f" ON {SCHEMA}."))
        bulk.execute(
            f"ANALYZE {SCHEMA}.catalog_record (id, uuid, source_uuid, record_type, deleted, undone, generated)"
        )
    try:
        yield
    finally:
        bulk.execute(f"DROP SCHEMA {SCHEMA} CASCADE")


def _rows(bench: Bench, size: int) -> Iterator[bytes]:
    """In the binary COPY format."""
    seeds = []
    for number, frame in enumerate(frames(bench.shared_data / "marc/bib/tamu-2000.mrc")):
        record, data, _ = parse(frame)
        title = record.values("245", "a")[0]
        if generated := number % 100 < GENERATED_PERCENT:
            related = [{"title": title, "issns": ["0028-0836"], "control_number": "in1"}]
            instance = {"hrid": "in2", "title": title, "preceding_titles": related, "succeeding_titles": related}
            data = stored.encode(generate(instance))
        data = stored.add_identifiers(stored.remove_identifiers(data), BLANK_UUID, BLANK_UUID)
        cells = [data, bytes([generated]), b"bib", title.encode(), bytes(24), (1).to_bytes(4), b"\0", b"\0"]
        seeds.append(b"".join(len(cell).to_bytes(4) + cell for cell in cells).split(BLANK_UUID.encode()))
    start = struct.Struct("!h iq i16s i16s i16s").pack
    randbytes = random.Random(0).randbytes
    for number, (head, middle, tail) in enumerate(islice(cycle(seeds), size), 1):
        uuid, source = randbytes(16), randbytes(16)
        yield b"".join(
            (start(12, 8, number, 16, uuid, 16, source, 16, uuid), head, _text(source), middle, _text(uuid), tail)
        )


def _text(uuid: bytes) -> bytes:
    """Several times quicker than `str(UUID(bytes=uuid))`."""
    digits = uuid.hex()
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}".encode()
