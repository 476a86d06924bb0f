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
from statistics import median

from django.db import connection, transaction

from benchmarks.harness import API, COMMAND, PAGE, SMALL, Bench, Measured, Post, Skip, Ways, benchmark, discard_files
from benchmarks.marc_data import pymarc_baseline
from catalog.instances.generator import generate
from catalog.marc import stored
from catalog.marc.reading import frames, parse
from catalog.models import Record
from catalog.store.rows import COPY_HEADER, COPY_TRAILER
from common import bulk
from exports.marc.fetching import pieces
from exports.marc.models import ExportProfile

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
    """Large exports through the page are the median of three runs. The baseline varies much more, and takes seven."""
    bench.settle()
    with catalogue_of(bench, SMALL):
        _each_interface(bench, SMALL)
    with catalogue_of(bench, bench.size):
        baseline = _each_interface(bench, bench.size)
        _other_exports(bench, baseline)
        # Each leaves a dead row and a page that the indexes cannot answer for, and moves out of the table's order.
        bulk.execute("UPDATE catalog_record SET version = 2 WHERE id % 10 = 0")
        for what, ways in (("shuffled IDs", _listed(bench)), ("all", _all(bench))):
            measured = _export(bench, PAGE, ways, bench.size)
            bench.report(f"MARC export, {what}, a tenth just updated", PAGE, bench.size, measured, baseline=baseline)


def _each_interface(bench: Bench, size: int) -> float:
    # As an import leaves it. Otherwise the first run would pay to bring the table into memory.
    bulk.execute(f"CREATE EXTENSION pg_prewarm SCHEMA {SCHEMA}; SELECT pg_prewarm('catalog_record')")
    baseline = median(bench.psql(BASELINE) for _ in range(7))
    for what, ways in (("shuffled IDs", _listed(bench)), ("all", _all(bench))):
        for interface in (PAGE, COMMAND, API):
            times = 3 if size > SMALL and interface == PAGE else 1
            runs = [_export(bench, interface, ways, size) for _ in range(times)]
            measured = Measured(median(run.seconds for run in runs), max(run.peak_mb for run in runs))
            bench.report(f"MARC export, {what}", interface, size, measured, baseline=baseline)
    return baseline


def _other_exports(bench: Bench, baseline: float) -> None:
    profile, _ = ExportProfile.objects.get_or_create(name="Benchmark", dropped_tags="59X, 69X, 9XX")
    size = min(bench.part(5), bench.size)
    some = f"WHERE id <= {size}"
    sample = bench.folder / "exported.mrc"
    with sample.open("wb") as out:
        out.writelines(piece.data for piece in pieces(range(1, size + 1)))
    measured = _export(bench, PAGE, _listed(bench, some, profile=profile.name), size)
    bench.report("MARC export, dropping fields", PAGE, size, measured, baseline=pymarc_baseline(sample))
    sample.unlink()
    measured = _export(bench, PAGE, _listed(bench, some, format="marcxml"), size)
    bench.report("MARC export, MARCXML", PAGE, size, measured, baseline=baseline * size / bench.size)
    size = Record.objects.filter(generated=True).count()
    measured = _export(bench, PAGE, _listed(bench, "WHERE generated"), size)
    bench.report("MARC export, no MARC source", PAGE, size, measured)


@benchmark
def marc_export_full(bench: Bench) -> None:
    """Eight times --size, so 8,000,000 IDs by default, or as many as the disk has room for."""
    size = min(8 * bench.size, shutil.disk_usage(bench.folder).free // DISK_BYTES_A_RECORD)
    if size < bench.size:
        raise Skip("the disk is too full")
    with catalogue_of(bench, size):
        measured = _export(bench, PAGE, _listed(bench), size)
        target = 120 if size >= FULL_SIZE else None
        bench.report("MARC export, shuffled IDs", PAGE, size, measured, seconds_at_most=target)


def _export(bench: Bench, interface: str, ways: Ways, size: int) -> Measured:
    measured = bench.run(interface, ways, total=size, exported=size)
    written = sum(file.rows or 0 for file in measured.job.downloads)
    if written != size:
        raise RuntimeError(f"{measured.job} wrote {written:,} of {size:,} records.")
    discard_files(measured.job)
    return measured


def _all(bench: Bench) -> Ways:
    fields = {"source": "all", "record_type": "bib"}
    command = ("export_marc", "--all", "--output", bench.output)
    return Ways(Post("/exports/marc/", **fields), Post("/api/marc-exports", **fields), command)


def _listed(bench: Bench, condition: str = "", **options: str) -> Ways:
    ids = _shuffled_ids(bench, condition)
    fields = {"id_file": ids, "record_type": "bib", **options}
    command = ("export_marc", "--ids", ids, "--type", "bib", "--output", bench.output)
    return Ways(Post("/exports/marc/", source="ids", **fields), Post("/api/marc-exports/id-file", **fields), command)


def _shuffled_ids(bench: Bench, condition: str = "") -> Path:
    path = bench.folder / "ids.csv"
    statement = f"COPY (SELECT uuid FROM catalog_record {condition} ORDER BY random()) TO STDOUT"
    with connection.cursor() as cursor, cursor.copy(statement) as lines, path.open("wb") as out:
        out.writelines(lines)
    return path


@contextmanager
def catalogue_of(bench: Bench, size: int) -> Iterator[None]:
    """Hide the table of records behind one of this many bibs."""
    indexes = bulk.fetch(
        "SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = 'catalog_record'::regclass AND indisunique"
    )
    with transaction.atomic():
        bulk.execute(f"""
            DROP SCHEMA IF EXISTS {SCHEMA} CASCADE;
            CREATE SCHEMA {SCHEMA};
            CREATE UNLOGGED TABLE {SCHEMA}.catalog_record
                (LIKE public.catalog_record INCLUDING DEFAULTS INCLUDING STORAGE)
                WITH (toast_tuple_target = 8160, autovacuum_enabled = false)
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
