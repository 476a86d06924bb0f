from contextlib import suppress
from datetime import date, datetime, time, timedelta

import django_filters as filters
from django import forms
from django.db.models import Exists, F, Func, OuterRef, Q, QuerySet, TextField, Value
from django.utils import dateformat, timezone
from django.utils.choices import CallableChoiceIterator
from django_filters.fields import ModelChoiceField

from accounts.models import User
from common.forms import DateInput
from common.text import fold, is_id
from jobs import kinds
from jobs.models import IS_ROUTINE, TIME_IN_NAME, Job, JobFile, Schedule, Status

DAYS_OFFERED = 31


def listed_jobs() -> QuerySet[Job]:
    return Job.objects.select_related("created_by", "schedule").prefetch_related("files")


def notable_jobs() -> QuerySet[Job]:
    return listed_jobs().exclude(status=Status.SUCCESSFUL, result__contains={IS_ROUTINE: True})


def _types() -> list[tuple[str, str]]:
    return [(label, label) for label in sorted({kind.label for kind in kinds.registry.values()}, key=str.lower)]


def recent_days() -> list[tuple[str, str]]:
    """Each label opens with its weekday, so that typing “tu” in the list chooses last Tuesday."""
    today = timezone.localdate()
    earlier = [today - timedelta(days=back) for back in range(1, DAYS_OFFERED)]
    return [("", "Any day"), (str(today), "Today"), *((str(day), dateformat.format(day, "l j F")) for day in earlier)]


def _at(day: date, moment: time) -> datetime:
    return datetime.combine(day, moment, timezone.get_current_timezone())


def _has(lookup: str, text: str, files: QuerySet[JobFile]) -> Q:
    return (
        Q((f"folded_description__{lookup}", text))
        | Q(schedule__in=Schedule.objects.filter((f"folded_name__{lookup}", text)))
        | Q(pk__in=files.filter((f"text__{lookup}", text)).values("job"))
    )


def _has_number(number: str) -> Q:
    """Matches the whole number, ignoring the timestamp in a file's name, which would match most small numbers."""
    name = Func("folded_name", Value(TIME_IN_NAME), Value(""), function="regexp_replace", output_field=TextField())
    return _has("regex", rf"(?<!\d){number}(?!\d)", JobFile.objects.alias(text=name))


class UserField(ModelChoiceField):  # type: ignore[misc]
    def to_python(self, value: str) -> User | None:
        with suppress(User.DoesNotExist):
            return User.objects.get_by_natural_key(value) if value else None
        raise forms.ValidationError("There is no user of that name.")


class UserFilter(filters.ModelChoiceFilter):  # type: ignore[misc]
    field_class = UserField


class JobFilter(filters.FilterSet):  # type: ignore[misc]
    q = filters.CharFilter(label="Description, file name or job ID", method="search", widget=forms.SearchInput)
    day = filters.DateFilter(
        label="Day", method="on_day", widget=forms.Select(choices=CallableChoiceIterator(recent_days))
    )
    status = filters.ChoiceFilter(label="Status", choices=Status.choices, empty_label="Any")
    type = filters.ChoiceFilter(label="Type", choices=_types, method="of_type", empty_label="Any")
    user = UserFilter(
        "created_by", label="Who", queryset=User.objects.all(), to_field_name="username", empty_label="Anyone"
    )
    started_by = filters.ChoiceFilter(
        label="Started",
        choices=[("hand", "By hand"), ("schedule", "By a schedule")],
        method="of_origin",
        empty_label="Either way",
    )
    files = filters.ChoiceFilter(
        label="Show", choices=[("yes", "Jobs with files")], method="with_files", empty_label="All jobs"
    )
    since = filters.DateFilter(label="From", method="from_day", widget=DateInput)
    until = filters.DateFilter(label="To", method="to_day", widget=DateInput)

    def search(self, jobs: QuerySet[Job], _: str, text: str) -> QuerySet[Job]:
        number = text.removeprefix("#")
        if is_id(number):
            return jobs.filter(Q(pk=int(number)) | (_has_number(number) if number == text else Q()))
        for word in fold(text).split()[:10]:
            jobs = jobs.filter(_has("contains", word, JobFile.objects.alias(text=F("folded_name"))))
        return jobs

    def on_day(self, jobs: QuerySet[Job], name: str, day: date) -> QuerySet[Job]:
        return self.to_day(self.from_day(jobs, name, day), name, day)

    def from_day(self, jobs: QuerySet[Job], _: str, day: date) -> QuerySet[Job]:
        return jobs.filter(created_at__gte=_at(day, time.min))

    def to_day(self, jobs: QuerySet[Job], _: str, day: date) -> QuerySet[Job]:
        return jobs.filter(created_at__lte=_at(day, time.max.replace(fold=1)))

    def of_type(self, jobs: QuerySet[Job], _: str, label: str) -> QuerySet[Job]:
        return jobs.filter(kind__in=[kind.name for kind in kinds.registry.values() if kind.label == label])

    def with_files(self, jobs: QuerySet[Job], *_: str) -> QuerySet[Job]:
        return jobs.filter(Exists(JobFile.objects.filter(job=OuterRef("pk"))))

    def of_origin(self, jobs: QuerySet[Job], _: str, origin: str) -> QuerySet[Job]:
        return jobs.filter(by_scheduler=origin == "schedule")
