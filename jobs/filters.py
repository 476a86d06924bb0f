import django_filters as filters
from django.db.models import Exists, OuterRef, QuerySet

from accounts.models import User
from common.forms import DateInput
from jobs import kinds
from jobs.models import Job, JobFile, Status


def listed_jobs() -> QuerySet[Job]:
    return Job.objects.select_related("created_by").prefetch_related("files")


def _types() -> list[tuple[str, str]]:
    return [(label, label) for label in sorted({kind.label for kind in kinds.registry.values()}, key=str.lower)]


class JobFilter(filters.FilterSet):  # type: ignore[misc]
    q = filters.CharFilter(label="Job ID or description", method="search")
    status = filters.ChoiceFilter(label="Status", choices=Status.choices, empty_label="Any")
    type = filters.ChoiceFilter(label="Type", choices=_types, method="of_type", empty_label="Any")
    user = filters.ModelChoiceFilter(
        "created_by", label="Who", queryset=User.objects.all(), to_field_name="username", empty_label="Anyone"
    )
    started_by = filters.ChoiceFilter(
        label="Started",
        choices=[("hand", "By hand"), ("schedule", "By a schedule")],
        method="of_origin",
        empty_label="Either way",
    )
    files = filters.ChoiceFilter(label="Files", choices=[("yes", "Has files")], method="with_files", empty_label="Any")
    since = filters.DateFilter("created_at", "date__gte", label="From", widget=DateInput)
    until = filters.DateFilter("created_at", "date__lte", label="To", widget=DateInput)

    def search(self, jobs: QuerySet[Job], _: str, text: str) -> QuerySet[Job]:
        number = text.removeprefix("#")
        return (
            jobs.filter(pk=int(number))
            if number.isdecimal() and len(number) < 19
            else jobs.filter(description__icontains=text)
        )

    def of_type(self, jobs: QuerySet[Job], _: str, label: str) -> QuerySet[Job]:
        return jobs.filter(kind__in=[kind.name for kind in kinds.registry.values() if kind.label == label])

    def with_files(self, jobs: QuerySet[Job], *_: str) -> QuerySet[Job]:
        return jobs.filter(Exists(JobFile.objects.filter(job=OuterRef("pk"))))

    def of_origin(self, jobs: QuerySet[Job], _: str, origin: str) -> QuerySet[Job]:
        return jobs.filter(by_scheduler=origin == "schedule")
