"""An import that was cut short may have changed headings and not got to their bibs.

The next import of that file finds those authorities unchanged, so nothing else would make their headings due.
"""

from django.db.models import Q

from catalog import store
from catalog.linking import links
from catalog.linking.models import DueHeading, Heading, HeadingChange
from catalog.linking.review import decisions
from catalog.linking.states import State
from common.bulk import batched
from imports.models import LogEntry, Outcome
from jobs.models import Job, Status


def cut_short_before(job: Job) -> list[int]:
    """The imports of a file of this size that failed or were cancelled after changing a heading."""
    alike = Job.objects.filter(kind=job.kind, params__size=job.params["size"], params__dry_run=False)
    cut_short = alike.filter(status__in=(Status.FAILED, Status.CANCELLED))
    return list(cut_short.filter(pk__in=HeadingChange.objects.values("job_id")).values_list("pk", flat=True))


def take_over(earlier: list[int], job_id: int) -> None:
    """Make due the headings that they left out of date, if this job's file has their authorities too."""
    store.lock_catalog()
    in_file = LogEntry.objects.filter(job_id=job_id).exclude(outcome=Outcome.SKIPPED).values("record_id")
    changed = HeadingChange.objects.filter(job_id__in=earlier, authority_id__in=in_file).values("authority_id")
    left = Heading.objects.filter(Q(authority_id__in=changed) | Q(anchor_id__in=changed), state=State.OUT_OF_DATE)
    left = left.filter(dormant=False).exclude(id__in=DueHeading.objects.filter(job_id=job_id).values("heading_id"))
    for ids in batched(left.values_list("id", flat=True), links.BATCH_SIZE):
        decisions.make_due(links.load(ids), job_id)
