"""The jobs that FOLIO's API lists, and what its queries may ask of them."""

import re
from datetime import UTC, datetime

from django.db.models import CharField, Q, QuerySet, Value
from django.db.models.functions import Cast, Greatest, Length, LPad

from common.errors import InputError
from exports.eholdings.jobs import ExportHoldings
from exports.folio import cql
from exports.folio.schemas import JOB_TYPE, STATUSES
from jobs.models import Job

_COMPARISONS = {"=": "exact", "==": "exact", "<": "lt", "<=": "lte", ">": "gt", ">=": "gte"}
_EVERY = Q(pk__isnull=False)


def folio_jobs() -> QuerySet[Job]:
    """The exports that were asked for in FOLIO's terms."""
    jobs = Job.objects.filter(kind=ExportHoldings.name, params__has_key="folio")
    return jobs.select_related("created_by").prefetch_related("files")


def find_jobs(query: str) -> QuerySet[Job]:
    condition, order = cql.parse(query, _INDEXES, _SORT_KEYS)
    number = Cast("pk", CharField())
    named = folio_jobs().alias(name=LPad(number, Greatest(Length(number), 6), Value("0")))
    return named.filter(condition).order_by(*order, "pk")


def _equality(relation: str, matches: Q) -> Q:
    if relation not in ("=", "==", "<>"):
        raise InputError(f"The relation “{relation}” is supported only for times.")
    return ~matches if relation == "<>" else matches


def _text(field: str) -> cql.Index:
    def index(relation: str, term: str) -> Q:
        pattern = re.escape(term).replace(r"\*", ".*").replace(r"\?", ".")
        return _equality(relation, Q(**{f"{field}__iregex": f"^{pattern}$"}))

    return index


def _time(field: str) -> cql.Index:
    def index(relation: str, term: str) -> Q:
        try:
            moment = datetime.fromisoformat(term)
        except ValueError:
            raise InputError(f"“{term}” is not a date or time such as 2027-04-11T09:10:45Z.") from None
        moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        matches = Q(**{f"{field}__{_COMPARISONS.get(relation, 'exact')}": moment})
        return ~matches if relation == "<>" else matches

    return index


def _status(relation: str, term: str) -> Q:
    if not (ours := [status for status, name in STATUSES.items() if name == term.upper()]):
        raise InputError(f"There is no status “{term}”.")
    return _equality(relation, Q(status__in=ours))


def _is_system_source(relation: str, term: str) -> Q:
    if term.lower() not in ("true", "false"):
        raise InputError(f"isSystemSource is true or false, not “{term}”.")
    return _equality(relation, Q(by_scheduler=term.lower() == "true"))


_TIMES = {"starttime": "started_at", "endtime": "ended_at", "createddate": "created_at"}
_TIMES["metadata.createddate"] = "created_at"
_TEXTS = {"id": "uuid", "name": "name", "description": "description", "source": "created_by__username"}
_INDEXES: dict[str, cql.Index] = {
    "cql.allrecords": lambda relation, term: _EVERY,
    "type": lambda relation, term: _equality(relation, _EVERY if term.upper() == JOB_TYPE else ~_EVERY),
    "status": _status,
    "issystemsource": _is_system_source,
    **{name: _text(field) for name, field in _TEXTS.items()},
    **{name: _time(field) for name, field in _TIMES.items()},
}
_SORT_KEYS = _TIMES | _TEXTS | {"name": "pk", "status": "status", "type": "kind"}
