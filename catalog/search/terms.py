"""The terms of a query that the catalogue answers, and not a record's MARC. A higher app registers its own:

@term("record_set", "Record set", example="Springer 2026")
def in_record_set(record_type: str, operator: str, value: str) -> QuerySet[Record]: ...
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Protocol, runtime_checkable

from django.db.models import BigIntegerField, Exists, Func, OuterRef, Q, QuerySet
from django.utils import timezone

from catalog.headings import HEADING_TYPES
from catalog.keys import AUTHORITY, RECORD_TYPES
from catalog.models import Record
from catalog.search.keywords import DELETED, EITHER, LIVE, SCOPES, SUPPRESSED, Search
from catalog.search.models import NOUNS, ScanHits
from catalog.search.query import CatalogueTerm, QueryError
from catalog.source_files import SOURCE_FILES
from common.errors import InputError
from common.text import is_id
from jobs import kinds
from jobs.models import Job

ANY_STATUS = "any"
SCAN_KIND = "scan_records"
# An anti-join to the partial index, since the covering indexes lack the column.
NOT_SUPPRESSED = ~Exists(Record.objects.filter(suppressed=True, id=OuterRef("id")))
STATUSES = {
    LIVE: Q(deleted=False) & NOT_SUPPRESSED,
    SUPPRESSED: Q(deleted=False, suppressed=True),
    DELETED: Q(deleted=True),
    EITHER: Q(),
}

# From a record type, an operator and a value. It may give records of any type or status.
Finder = Callable[[str, str, str], QuerySet[Record]]


@dataclass(frozen=True)
class Term:
    label: str
    find: Finder
    operators: tuple[str, ...]
    example: str
    record_types: tuple[str, ...]


TERMS: dict[str, Term] = {}


def term(
    name: str,
    label: str,
    operators: tuple[str, ...] = ("=",),
    *,
    example: str,
    record_types: tuple[str, ...] = tuple(RECORD_TYPES),
) -> Callable[[Finder], Finder]:
    def register(find: Finder) -> Finder:
        TERMS[name] = Term(label, find, operators, example, record_types)
        return find

    return register


def terms_for(record_type: str) -> dict[str, Term]:
    return {name: each for name, each in TERMS.items() if record_type in each.record_types}


def records_of(asked: CatalogueTerm, record_type: str) -> QuerySet[Record]:
    known = terms_for(record_type)
    try:
        if asked.name not in known:
            raise InputError(
                f"There is no “{asked.name}” in a search of {NOUNS[record_type]}. "
                f"Name a field, such as 245$a, or one of: {', '.join(known)}."
            )
        if asked.operator not in (operators := known[asked.name].operators):
            raise InputError(f"{asked.name} takes {' or '.join(operators)}.")
        return known[asked.name].find(record_type, asked.operator, asked.value.strip())
    except InputError as error:
        raise QueryError(str(error), asked.position) from None


def _one_of(labels: Mapping[str, str], value: str) -> str:
    """The code that is given by itself or by its label."""
    for code, label in labels.items():
        if value.lower() in (code.lower(), label.lower()):
            return code
    raise InputError(f"“{value}” is not one of: {', '.join(labels.values())}.")


def _by_words(scope: str, record_type: str, operator: str, value: str) -> QuerySet[Record]:
    if not value:
        raise InputError("Give some text to look for.")
    return Search(record_type, value, scope, status=EITHER).records()


for _name, _scope in {name: scope for scopes in SCOPES.values() for name, scope in scopes.items()}.items():
    term(
        _name,
        _scope.label,
        ("contains",) if _scope.zones else ("=",),
        example="some words" if _scope.zones else "a number",
        record_types=tuple(each for each in RECORD_TYPES if _name in SCOPES[each]),
    )(partial(_by_words, _name))


@term("heading_type", "Heading type", example="Personal name", record_types=(AUTHORITY,))
def _by_heading_type(record_type: str, operator: str, value: str) -> QuerySet[Record]:
    return Search(record_type, heading_type=_one_of(HEADING_TYPES, value), status=EITHER).records()


@term("source_file", "Source file", example=next(iter(SOURCE_FILES)), record_types=(AUTHORITY,))
def _by_source_file(record_type: str, operator: str, value: str) -> QuerySet[Record]:
    labels = {code: source.label for code, source in SOURCE_FILES.items()}
    return Search(record_type, source_file=_one_of(labels, value), status=EITHER).records()


@term("status", "Status", example="live, suppressed, deleted or any")
def _by_status(record_type: str, operator: str, value: str) -> QuerySet[Record]:
    labels = {status: status for status in STATUSES} | {EITHER: ANY_STATUS}
    return Record.objects.filter(STATUSES[_one_of(labels, value)])


@term("changed", "Date changed", (">=", ">", "=", "<", "<="), example="2027-01-31, or 7 days ago")
def _by_date(record_type: str, operator: str, value: str) -> QuerySet[Record]:
    start = timezone.make_aware(datetime.combine(_day(value), time()))
    before, by_its_end = Q(saved_at__lt=start), Q(saved_at__lt=start + timedelta(days=1))
    conditions = {"<": before, "<=": by_its_end, "=": by_its_end & ~before, ">=": ~before, ">": ~by_its_end}
    return Record.objects.filter(conditions[operator])


def _day(text: str) -> date:
    if ago := re.fullmatch(r"today|([0-9]{1,4}) days? ago", text.lower()):
        return timezone.localdate() - timedelta(days=int(ago[1] or 0))
    try:
        if 1900 <= (day := date.fromisoformat(text)).year < 3000:
            return day
    except ValueError:
        pass
    raise InputError(f'“{text}” is not a day. Write 2027-01-31, today or "7 days ago".')


@runtime_checkable
class KeepsLog(Protocol):
    """A kind of job that knows every record that its file named, including those that it left unchanged."""

    def logged_records(self, job: Job) -> QuerySet[Record]: ...


def records_of_job(job_id: int) -> QuerySet[Record]:
    job = Job.objects.filter(pk=job_id).first()
    if job and isinstance(kind := kinds.of(job), KeepsLog):
        return kind.logged_records(job)
    return Record.objects.written_by(job_id)


def _job(value: str) -> Job:
    if not is_id(value) or (job := Job.objects.filter(pk=value).first()) is None:
        raise InputError(f"There is no job with the number “{value}”.")
    return job


@term("job", "Loaded or changed by job", example="its number")
def _by_job(record_type: str, operator: str, value: str) -> QuerySet[Record]:
    return records_of_job(_job(value).pk)


@term("scan", "Found by scan", example="its job’s number")
def _by_scan(record_type: str, operator: str, value: str) -> QuerySet[Record]:
    job = _job(value)
    if job.kind != SCAN_KIND or not job.is_completed:
        raise InputError(f"{job} is not a completed scan.")
    ids = Func("record_ids", function="unnest", output_field=BigIntegerField())
    return Record.objects.filter(id__in=ScanHits.objects.filter(job=job).values_list(ids))
