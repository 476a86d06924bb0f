"""What people do to streams, from a page, a command or the API."""

from django.db import transaction
from django.db.models import Func, JSONField, QuerySet, Value

from accounts import audit
from accounts.models import User
from changes import service
from changes.models import Stream
from changes.types import StreamConfig
from common.errors import InputError
from exports.feeds.destinations import outbox
from exports.feeds.jobs import ExportChanges
from exports.feeds.models import ConsumerAhead
from exports.feeds.writing import followed
from jobs import keeping
from jobs.models import COMPLETED, Job, JobFile, Schedule

_COPIED = {"copied": True}


def named(name: str) -> Stream:
    stream = Stream.objects.filter(name__iexact=name.strip()).first()
    if stream is None:
        raise InputError(f"There is no stream named “{name}”. create_stream makes one.")
    return stream


def saved_exports_of(stream_id: int) -> QuerySet[Schedule]:
    return Schedule.objects.filter(kind=ExportChanges.name, params__stream=stream_id)


def as_delivered(stream: Stream) -> int | StreamConfig:
    """The stream as its saved export or else its last delivery follows it, which decides what is pending."""
    deliveries = Job.objects.filter(kind=ExportChanges.name, params__stream=stream.pk, status__in=COMPLETED)
    for source in (saved_exports_of(stream.pk), deliveries):
        if params := source.filter(params__peek=False).order_by("-pk").values_list("params", flat=True).first():
            return followed(stream, params)
    return stream.pk


def uncopied(stream_id: int) -> QuerySet[Job]:
    """Deliveries that a command asked for, and whose files have yet to reach its folder."""
    jobs = Job.objects.filter(kind=ExportChanges.name, status__in=COMPLETED, params__stream=stream_id)
    return jobs.filter(params__to_folder=True, params__peek=False).exclude(result__contains=_COPIED).order_by("pk")


def note_copied(jobs: QuerySet[Job]) -> None:
    jobs.update(result=Func("result", Value(_COPIED, JSONField()), function="jsonb_concat"))


def not_downloaded(stream_id: int) -> QuerySet[Job]:
    """Exports that consumed the stream's changes, and whose files nobody has taken."""
    jobs = Job.objects.filter(kind=ExportChanges.name, params__stream=stream_id)
    return jobs.filter(files__kept_until=JobFile.Until.DOWNLOADED).distinct().order_by("pk")


@transaction.atomic
def reset(stream: Stream, user: User | None, *, as_new: bool = False) -> None:
    if as_new:
        outbox.start_afresh(stream)
        ConsumerAhead.objects.filter(stream=stream).delete()
    (service.delete_markers if as_new else service.reset_stream)(stream.pk)
    # The next delivery supersedes these.
    note_copied(uncopied(stream.pk))
    keeping.release(JobFile.objects.filter(job__in=not_downloaded(stream.pk)))
    audit.record(user, "Restarted stream" if as_new else "Reset stream", stream)


@transaction.atomic
def delete(stream: Stream, user: User | None) -> None:
    if saved := saved_exports_of(stream.pk).first():
        raise InputError(f"The saved export “{saved}” uses this stream. Change or delete that first.")
    audit.record(user, "Deleted stream", stream)
    service.delete_markers(stream.pk)  # waits for any delivery that is adding some
    keeping.release(JobFile.objects.filter(job__in=not_downloaded(stream.pk)))
    stream.delete()
