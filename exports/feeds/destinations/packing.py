"""What a delivery's files are called at the consumer, and their bytes."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePath

from django.db.models import QuerySet
from django.utils import timezone

from common.errors import InputError
from common.text import file_name_part
from exports.eholdings.formats.base import PROBLEMS_ENDING
from exports.feeds.destinations.models import Delivery, Destination
from exports.marc import reports
from jobs import downloads, storage
from jobs.models import Job, JobFile
from transfers.remote import UNFINISHED

NUMBER = "{number}"
MAX_NAME_BYTES = 200
_PLACEHOLDER = re.compile(r"\{(name|number|time|date)\}|\{date:((?:%[YymdHMSjVG]|[\w.-])+)\}")
_NAME = re.compile(r"\w[\w .,+=@()-]*(?<![ .])")
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,5}$")
_GZIP_HEADER = 16


@dataclass(frozen=True)
class Packed:
    """One file as the consumer gets it."""

    name: str
    members: dict[str, JobFile]
    compression: str

    @property
    def size(self) -> int | None:
        return None if self.compression else sum(file.size for file in self.members.values())

    def chunks(self) -> Iterator[bytes]:
        if self.compression == Destination.Compression.ZIP:
            return downloads.zipped(self.members, zipfile.ZIP_DEFLATED)
        [file] = self.members.values()
        chunks = storage.backend().chunks(file.key)
        return _gzipped(chunks) if self.compression else chunks


def data_files(job: Job) -> QuerySet[JobFile]:
    """Without the reports, which are for the library and may name what it has suppressed."""
    names = (reports.MANIFEST, reports.REPORT, reports.SUPPRESSED_REPORT)
    return job.files.exclude(name__in=names).exclude(name__endswith=PROBLEMS_ENDING)


def pack(delivery: Delivery) -> list[Packed]:
    """A download is one file, so where it is fetched a delivery of several is a ZIP."""
    destination = delivery.destination
    files = [] if delivery.export.files_expired_at else [*data_files(delivery.export)]
    if not files:
        raise InputError(f"The files of delivery {delivery.number} have expired.")
    pattern, extension = _split(destination.pattern)
    # Or a file of changes could overwrite one that the consumer has yet to take.
    pattern += f"_{NUMBER}" if delivery.is_of_changes and NUMBER not in pattern else ""
    stem = _fill(pattern, str(destination), delivery.number, delivery.created_at)
    usual = PurePath(max(files, key=lambda file: file.size).name).suffix
    members = {}
    for position, file in enumerate(files, start=1):
        own, part = PurePath(file.name).suffix, f"_{position:03}" if len(files) > 1 else ""
        members[f"{stem}{part}{extension if extension and own == usual else own}"] = file
    compression = destination.compression
    if compression == Destination.Compression.ZIP or (destination.is_pulled and len(files) > 1):
        return [Packed(f"{stem}.zip", members, Destination.Compression.ZIP)]
    ending = ".gz" if compression else ""
    return [Packed(name + ending, {name: file}, compression) for name, file in members.items()]


def check_pattern(pattern: str) -> None:
    stem, extension = _split(pattern)
    name = _fill(stem, "name", 1, timezone.now()) + extension
    if not _NAME.fullmatch(name):
        raise InputError(
            "Use letters, digits, spaces and . _ -, with {name}, {date}, {time}, {number} or one such as {date:%Y%m%d}."
        )
    if extension.lower() in (".gz", ".zip"):
        raise InputError(f"Leave out {extension}, and choose the compression, which adds it.")
    if extension.lower() in UNFINISHED:
        raise InputError(f"A name that ends in {extension} marks a file that is still being written.")
    if len((_fill(stem, "n" * 120, 1, timezone.now()) + extension).encode()) > MAX_NAME_BYTES:
        raise InputError(f"The names could be longer than {MAX_NAME_BYTES} bytes.")


def _split(pattern: str) -> tuple[str, str]:
    found = _EXTENSION.search(pattern)
    return (pattern[: found.start()], found[0]) if found else (pattern, "")


def _fill(pattern: str, name: str, number: int, moment: datetime) -> str:
    moment = timezone.localtime(moment)
    values = {
        "name": file_name_part("-".join(name.split())),
        "number": f"{number:06}",
        "date": f"{moment:%Y-%m-%d}",
        "time": f"{moment:%H%M%S}",
    }
    return _PLACEHOLDER.sub(lambda found: values[found[1]] if found[1] else moment.strftime(found[2]), pattern)


def _gzipped(chunks: Iterator[bytes]) -> Iterator[bytes]:
    packer = zlib.compressobj(wbits=_GZIP_HEADER + zlib.MAX_WBITS)
    yield from map(packer.compress, chunks)
    yield packer.flush()
