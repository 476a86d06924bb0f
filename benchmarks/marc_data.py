"""Any number of distinct MARC records, derived from the public sample files.

The records are synthetic. Each is a real one with new control numbers, and with words from other
records mixed into its heading or title, so that indexes grow as they would with real data.
"""

import random
import re
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from statistics import median

import pymarc
from django.db import connection
from django.db.models import Max, QuerySet

from benchmarks.harness import Bench, MeasuredJob, Post, Ways
from catalog.keys import AUTHORITY, BIB
from catalog.marc import stored
from catalog.marc.formats import MARC, Format
from catalog.marc.reading import frames, parse
from catalog.marc.record import DELIMITER, Record
from catalog.models import Record as Stored
from catalog.store.preparation import is_deleted, record_type_of
from jobs.models import Job, Status

SOURCES = {
    AUTHORITY: ("authority/lc-names-5000.mrc", "authority/lc-subjects-5000.mrc"),
    BIB: (
        *("bib/tamu-2000.mrc", "bib/nla-edeposit-1138.mrc", "bib/nla-folio-export-a-1000.mrc"),
        *("bib/uva-2000.marc8.mrc", "bib/jazz-1000.marc8.mrc", "bib/print-246.marc8.mrc"),
    ),
}
BASELINE_LAPS, LAP_RECORDS = 10, 5_000
# The records numbered from here are in none of the files that benchmarks share.
UNSEEN = 50_000_000
_VARIED_TAGS = {AUTHORITY: ("1", "4"), BIB: ("245",)}
_FIRST_A = re.compile(f"({DELIMITER}a[^{DELIMITER}]*?)([ ,.:;/=]*(?:{DELIMITER}|$))")
# A template has these where each copy's own text goes. That is of the same length, so the directory stays right.
_SERIAL = "\1" * 8
_WORD_MARKS = "\2\3\4"

# Samples of the time and of how many records had been committed.
Progress = list[tuple[float, int]]


@cache
def _corpus(shared_data: Path, record_type: str) -> tuple[list[Record], list[str]]:
    """The real records, shuffled, and the words of their headings or titles."""
    parsed = (parse(frame) for name in SOURCES[record_type] for frame in frames(shared_data / "marc" / name))
    records = [stored.decode(stored.remove_identifiers(each.data)) for each in parsed]
    records = [each for each in records if record_type_of(each) == record_type and not is_deleted(each)]
    texts = (text for each in records for tag, text in each.fields if tag.startswith(_VARIED_TAGS[record_type]))
    words = sorted({word.title() for text in texts for word in re.findall(r"(?<= )[A-Za-z]{4,12}(?= )", text)})
    random.Random(0).shuffle(records)
    random.Random(0).shuffle(words)
    return records, words


@cache
def _templates(shared_data: Path, record_type: str, revision: int) -> list[tuple[bytes, list[list[bytes]]]]:
    """Each real record's bytes with marks in them, and for each mark the words that fit it."""
    corpus, words = _corpus(shared_data, record_type)
    by_length: dict[int, list[bytes]] = {}
    for word in words:
        by_length.setdefault(len(word), []).append(word.encode())
    templates = []
    for place, source in enumerate(corpus):
        lengths = [len(words[(3 * place + number) % len(words)]) for number in range(len(_WORD_MARKS))]
        first, second, third = (mark * length for mark, length in zip(_WORD_MARKS, lengths, strict=True))
        record = _derived(source, record_type, f"{first} {second}")
        if revision:
            _revise(record, record_type, revision, third)
        templates.append((stored.encode(record), [by_length[length] for length in lengths]))
    return templates


def copies(shared_data: Path, record_type: str, numbers: range, revision: int = 0) -> Iterator[bytes]:
    """`records` in their stored form, which is far quicker to make."""
    templates = _templates(shared_data, record_type, revision)
    for number in numbers:
        copy, place = divmod(number, len(templates))
        data, choices = templates[place]
        # Scattered, since real files are not in the order of their numbers.
        data = data.replace(_SERIAL.encode(), b"%08d" % ((number * 48_271 + 1) % 99_999_989))
        # No two copies have the same first two words, since no two of LC's records have the same heading.
        lap, step = divmod(copy, len(choices[0]))
        picks = place * 31 + step, (place + step) * 7919 + lap, number + revision
        for mark, words, pick in zip(_WORD_MARKS, choices, picks, strict=True):
            word = words[pick % len(words)]
            data = data.replace(mark.encode() * len(word), word)
        yield data


def records(shared_data: Path, record_type: str, count: int, *, start: int = 0, revision: int = 0) -> Iterator[Record]:
    """Record `n` is the same in every call. A later revision has a new 005, a new note and a new access point."""
    return map(stored.decode, copies(shared_data, record_type, range(start, start + count), revision))


def _derived(source: Record, record_type: str, extra: str) -> Record:
    fields = [("001", f"{record_type[0]}{_SERIAL}"), ("003", "Bench")]
    for tag, content in source.fields:
        if tag == "010":
            prefix = re.findall(r"[a-z]*", content[4:].strip())[0]
            content = f"  {DELIMITER}a{prefix:2}20{_SERIAL}"
        elif tag in ("019", "035"):
            content = content[:2] + re.sub(rf"(?<!{DELIMITER})\d+", f"{len(fields)}{_SERIAL}", content[2:])
        elif tag in ("020", "024"):
            content = re.sub(r"\d{8}(?=[\dX]\b)", _SERIAL, content)
        elif tag == "781":  # A place's heading as a subdivision.
            content += f" {extra}"
        elif tag.startswith(_VARIED_TAGS[record_type]):
            content = _FIRST_A.sub(rf"\1 {extra}\2", content, count=1)
        if tag not in ("001", "003"):
            fields.append((tag, content))
    return Record(source.leader, fields)


def _revise(record: Record, record_type: str, revision: int, word: str) -> None:
    fields = [field for field in record.fields if field[0] != "005"]
    fields.insert(2, ("005", f"{2030 + revision}0101000000.0"))
    if record_type == AUTHORITY:
        tag, heading = next(field for field in fields if field[0][0] == "1")
        fields.append((f"4{tag[1:]}", _FIRST_A.sub(rf"\1 {word}\2", heading, count=1)))
    else:
        fields.append(("246", f"3 {DELIMITER}a{word} papers"))
    fields.append(("667" if record_type == AUTHORITY else "500", f"  {DELIMITER}aRevision {revision}."))
    record.fields = fields


def file_of(bench: Bench, record_type: str, count: int, *, start: int = 0, revision: int = 0) -> Path:
    """An ISO 2709 file of `records`, written once for each run."""
    path = bench.folder / f"{record_type}-{start}-{count}-r{revision}.mrc"
    if not path.exists():
        draft = path.with_suffix(".part")
        with draft.open("wb") as out:
            out.writelines(copies(bench.shared_data, record_type, range(start, start + count), revision))
        draft.replace(path)
    return path


def unseen() -> int:
    """The number from which no record has been imported: the ids rise with each that is, and never fall."""
    return UNSEEN + int(Stored.objects.aggregate(last=Max("id", default=0))["last"])


def write(bench: Bench, name: str, records: Iterable[Record], format: Format = MARC) -> Path:
    path = bench.folder / f"{name}.{format.extension}"
    with path.open("wb") as out:
        out.write(format.header)
        out.writelines(map(format.write or stored.encode, records))
        out.write(format.footer)
    return path


def importing(path: Path, **options: str) -> Ways:
    fields = {"file": path, **options}
    flags = (f"--{name}={value}" for name, value in options.items())
    return Ways(Post("/imports/", **fields), Post("/api/imports", **fields), ("import_marc", path, *flags))


@cache
def load(bench: Bench, record_type: str, revision: int) -> tuple[MeasuredJob, Progress]:
    """The import of the first `bench.size` records of this type, or of their revision. It is run only once."""
    path = file_of(bench, record_type, bench.size, revision=revision)
    imports = Job.objects.filter(kind="import_marc", params__file=path.name, params__dry_run=False)
    if kept := imports.filter(status=Status.SUCCESSFUL).order_by("pk").first():
        return MeasuredJob(kept.seconds or 0, job=kept), []
    with _progress(imports) as samples:
        return bench.command("import_marc", path, **{"updated" if revision else "created": bench.size}), samples


def loaded(bench: Bench, record_type: str, revision: int = 0) -> Job:
    if revision:
        loaded(bench, record_type)
    return load(bench, record_type, revision)[0].job


@contextmanager
def _progress(jobs: QuerySet[Job]) -> Iterator[Progress]:
    samples: Progress = []
    finished = threading.Event()

    def sample() -> None:
        while not finished.wait(0.25):
            if job := jobs.filter(ended_at=None).only("counts").first():
                samples.append((time.perf_counter(), job.total))
        connection.close()

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield samples
    finally:
        finished.set()
        sampler.join()


@cache
def pymarc_baseline(path: Path, edit: Callable[[pymarc.Record], None] | None = None) -> float:
    """The import baseline: the seconds that pymarc takes merely to read the file, edit it if asked, and write it back.

    It is timed in laps over the file's first records, and the median lap is scaled by its share of the bytes.
    The clock is the processor's, so that neither a busy machine nor a slow disk makes the baseline easier.
    """
    laps: list[float] = []
    with path.open("rb") as source, tempfile.TemporaryFile(dir=path.parent) as out:
        reader, size = pymarc.MARCReader(source), path.stat().st_size
        while len(laps) < BASELINE_LAPS and (offset := source.tell()) < size:
            start = time.thread_time()
            for record in islice(reader, LAP_RECORDS):
                if edit:
                    edit(record)
                out.write(record.as_marc())
            laps.append((time.thread_time() - start) / (source.tell() - offset))
    return median(laps) * size
