"""A destination's deliveries, from a run's end to their arrival. Every change is made under `lock`.

A file of changes is consumed only when it arrives, so the next one cannot be worked out before then. A run therefore
finds one of three things: nothing open; a file that nobody has begun to fetch, which it replaces with one that has
those changes too; or a file that the consumer may have, which it must wait for.
"""

from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.models import User
from changes import delivery as collecting
from changes import sql
from changes.models import Stream
from common.bulk import execute, fetch
from common.errors import InputError
from exports.feeds.destinations import packing
from exports.feeds.destinations.models import OPEN, Delivery, Destination, State, UnsentChanges
from jobs import keeping, notices
from jobs.models import ACTIVE, Job, JobFile, Part, Schedule
from jobs.submit import cancel, submit
from transfers.servers import connecting

SENDING = "deliver"
# The longest pause between tries, as a multiple of the first.
LONGEST_PAUSE = 360
REMIND_AFTER = timedelta(days=1)

Until = JobFile.Until


def lock(pk: int) -> Destination:
    rows = Destination.objects.select_related("schedule__owner", "server")
    if found := rows.select_for_update(no_key=True, of=["self"]).filter(pk=pk).first():
        return found
    raise InputError("The destination has been removed.")


def of_saved(schedule: Schedule) -> Destination:
    if found := Destination.objects.filter(schedule=schedule).first():
        return found
    raise InputError(f"“{schedule}” has no destination. set_destination gives it one.")


def check_may_consume(stream_id: int, schedule_id: int | None = None) -> None:
    """Changes that were taken in any other way would never reach the stream's destination."""
    if (destination := of_stream(stream_id)) and destination.schedule_id != schedule_id:
        raise InputError(f"This stream delivers to {destination.place}. Run “{destination}”, or only look.")


def of_stream(stream_id: int) -> Destination | None:
    """The destination that takes this stream's changes."""
    params = {"stream": stream_id, "peek": False}
    return Destination.objects.filter(schedule__params__contains=params).select_related("schedule").first()


def open_deliveries(destination: Destination) -> QuerySet[Delivery]:
    return destination.deliveries.filter(state__in=OPEN).select_related("export")


def _replaceable(destination: Destination) -> QuerySet[Delivery]:
    untouched = open_deliveries(destination).filter(begun_at=None, unsent__isnull=False)
    return untouched if destination.is_pulled else untouched.none()


def blocking(destination: Destination) -> Delivery | None:
    """The file of changes that must arrive before another is made."""
    return open_deliveries(destination).filter(is_of_changes=True).exclude(pk__in=_replaceable(destination)).first()


def owe_a_run(destination: Destination) -> None:
    """Put this run off until the blocking delivery arrives, and send that one, or mail its link, again."""
    Destination.objects.filter(pk=destination.pk).update(owes_a_run=True)
    offer_again(destination, open_deliveries(destination))


def add_completed(job: Job, **_: Any) -> None:
    """A saved export's run has ended."""
    if not (job.schedule_id and job.type.is_export):
        return
    found = Destination.objects.filter(schedule=job.schedule_id).select_for_update(no_key=True).first()
    if found and packing.data_files(job).exists() and not Delivery.objects.filter(export=job).exists():
        # A file of changes gets here only if the destination was added as the run ended.
        add(found, job, job.params["stream"] if job.params.get("peek") is False else None)


def repeat_doubtful(destination: Destination, changes: collecting.Delivery) -> int:
    """Repeat the changes of a file that may have been lost. Their version is null, so `add_changes` skips them."""
    doubtful = destination.deliveries.filter(state=State.ARRIVED, stream=changes.stream_id, unsent__isnull=False).last()
    if not doubtful:
        return 0
    counts = fetch(
        f"""WITH added AS (
                INSERT INTO {changes.table} (item_id, type)
                SELECT change.* FROM {UnsentChanges._meta.db_table}, unnest(item_ids, types) AS change
                WHERE delivery_id = %s ON CONFLICT DO NOTHING RETURNING type
            ) SELECT type, count(*) FROM added GROUP BY 1""",
        [doubtful.pk],
    )
    execute(f"ANALYZE {changes.table}")
    for change_type, count in counts:
        changes.counts[change_type] += count
    return sum(count for _, count in counts)


def end_doubt(destination: Destination, up_to: int) -> None:
    arrived = destination.deliveries.filter(number__lte=up_to).exclude(arrived_at=None)
    UnsentChanges.objects.filter(delivery__in=arrived).delete()


def add_changes(destination: Destination, job: Job, changes: collecting.Delivery) -> None:
    """Queue the file, and store its changes to be consumed when it arrives."""
    _replace(_replaceable(destination))
    if not any(changes.counts.values()):
        keep_needed_files(destination)
        return
    execute(
        f"""INSERT INTO {UnsentChanges._meta.db_table} (delivery_id, collection, item_ids, versions, types)
            SELECT %s, %s, array_agg(item_id), array_agg(version), array_agg(type) FROM {changes.table}
            WHERE version IS NOT NULL""",
        [add(destination, job, job.params["stream"]).pk, changes.collection],
    )


def add(destination: Destination, job: Job, stream_id: int | None = None) -> Delivery:
    if not stream_id:
        _replace(destination.deliveries.filter(state=State.OFFERED, is_of_changes=False))
    destination.last_number += 1
    destination.save(update_fields=["last_number"])
    delivery = destination.deliveries.create(
        number=destination.last_number,
        export=job,
        stream_id=stream_id,
        is_of_changes=bool(stream_id),
        state=State.WAITING,
    )
    offer_again(destination, destination.deliveries.filter(pk=delivery.pk))
    return delivery


def offer_again(destination: Destination, deliveries: QuerySet[Delivery]) -> None:
    deliveries.update(state=State.OFFERED if destination.kind == Destination.Kind.ADDRESS else State.WAITING)
    keep_needed_files(destination)
    start_sending(destination)


def _replace(deliveries: QuerySet[Delivery]) -> None:
    ids = [*deliveries.values_list("pk", flat=True)]
    UnsentChanges.objects.filter(delivery__in=ids).delete()
    Delivery.objects.filter(pk__in=ids).update(state=State.REPLACED)


def keep_needed_files(destination: Destination) -> None:
    """Keep the files that are still needed from expiring, and no others."""
    waiting = open_deliveries(destination)
    needed = waiting.filter(Q(is_of_changes=True) | Q(state=State.WAITING))
    kept = dict.fromkeys(needed.values_list("export", flat=True), Until.DELIVERED)
    if destination.kind == Destination.Kind.ADDRESS and (last := latest(destination)):
        kept.setdefault(last.export_id, Until.REPLACED)
    files = JobFile.objects.filter(job__delivery__destination=destination)
    keeping.release(files.exclude(job__in=kept))
    for until in set(kept.values()):
        files.filter(job__in=[job for job in kept if kept[job] == until]).update(kept_until=until)
    destination.waiting_since = (destination.waiting_since or timezone.now()) if waiting.exists() else None
    destination.save(update_fields=["waiting_since"])


def latest(destination: Destination) -> Delivery | None:
    return destination.deliveries.exclude(state=State.REPLACED).select_related("export").last()


def arrive(destination: Destination, delivery: Delivery, names: list[str], *, in_doubt: bool = False) -> None:
    delivery.refresh_from_db()
    if delivery.is_void:
        return
    if delivery.stream_id and not delivery.arrived_at and UnsentChanges.objects.filter(pk=delivery.pk).exists():
        changes = f"""SELECT collection, change.* FROM {UnsentChanges._meta.db_table},
            unnest(item_ids, versions, types) AS change (item_id, version, type) WHERE delivery_id = %s"""
        sql.mark(delivery.stream_id, changes, (delivery.pk,))
    delivery.state, delivery.names, delivery.arrived_at = State.ARRIVED, names, timezone.now()
    delivery.save(update_fields=["state", "names", "arrived_at"])
    end_doubt(destination, delivery.number - 1 if in_doubt else delivery.number)
    destination.arrived_at, destination.waiting_since = delivery.arrived_at, None
    if destination.owes_a_run and not blocking(destination):
        schedule, destination.owes_a_run = destination.schedule, False
        submit(schedule.kind, schedule.params, schedule.owner, schedule=schedule, by_scheduler=True)
    destination.save(update_fields=["arrived_at", "owes_a_run"])
    keep_needed_files(destination)


def start_sending(destination: Destination) -> None:
    """Submit the sending job, unless nothing waits or one is already active."""
    if not destination.deliveries.filter(state=State.WAITING).exists():
        note_success(destination)
    elif not _is_sending(destination):
        _submit(destination, None, by_scheduler=True)


@transaction.atomic
def send_now(destination: Destination, user: User | None, *, after: Job | None = None) -> Job:
    """Send what waits. With `after`, the job also waits for that run and sends its files."""
    destination = lock(destination.pk)
    if destination.job and _is_sending(destination) and not after:
        return destination.job
    return _submit(destination, user, after=after)


def _is_sending(destination: Destination) -> bool:
    return bool(destination.job and destination.job.is_active and not destination.job.ending)


def _submit(
    destination: Destination, user: User | None, *, by_scheduler: bool = False, after: Job | None = None
) -> Job:
    params = {"destination": destination.pk, "after": after and after.pk}
    destination.job = job = submit(SENDING, params, user, by_scheduler=by_scheduler)
    destination.retry_at = None
    destination.save(update_fields=["job", "retry_at"])
    return job


def retry_due(now: datetime | None = None) -> None:
    """Also takes up a delivery that was added just as the sending job ended."""
    is_due = Q(retry_at=None) | Q(retry_at__lte=now or timezone.now())
    due = Destination.objects.filter(is_due, deliveries__state=State.WAITING).exclude(job__status__in=ACTIVE)
    for pk in set(due.values_list("pk", flat=True)):
        with transaction.atomic():
            start_sending(lock(pk))


def note_success(destination: Destination) -> None:
    Destination.objects.filter(pk=destination.pk).update(failure="", failures=0, retry_at=None, owner_told_at=None)


def note_stop(job: Job) -> None:
    """The sending job failed or was cancelled. Its deliveries wait for the next try."""
    now = timezone.now()
    with transaction.atomic():
        rows = Destination.objects.filter(job=job).select_for_update(no_key=True)
        destination = rows.first()
        first = destination and destination.deliveries.filter(state=State.WAITING).first()
        if not (destination and first):
            return
        pauses = min(2**destination.failures, LONGEST_PAUSE) if job.error else LONGEST_PAUSE
        retry_at = now + timedelta(seconds=settings.DELIVERY_RETRY_SECONDS * pauses)
        failure = f"{first} has not been sent. {job.error or 'Its job was cancelled.'}"
        rows.update(job=None, failure=failure, failures=destination.failures + 1, retry_at=retry_at)
    if job.error and (not destination.owner_told_at or now - destination.owner_told_at > REMIND_AFTER):
        body = (
            f"“{destination}” could not be delivered to {destination.place}.\n\n{failure}\n\n"
            "Nothing is lost: kbapp keeps trying, and later files wait their turn.\n\n"
            f"{settings.PUBLIC_URL}{destination.get_absolute_url()}\n"
        )
        if notices.mail(destination.schedule.owner, f"A delivery failed: {destination}", body):
            Destination.objects.filter(pk=destination.pk).update(owner_told_at=now)


@transaction.atomic
def send_again(destination: Destination, number: int, user: User | None) -> list[int]:
    """Returns the numbers that will go. Later files of changes follow an earlier one, which alone would undo them."""
    destination = lock(destination.pk)
    deliveries = destination.deliveries.select_related("export")
    if not (delivery := deliveries.filter(number=number).first()):
        raise InputError(f"“{destination}” has no delivery {number}.")
    if delivery.is_void:
        raise InputError(f"A later delivery has taken the place of delivery {number}. Send that one again.")
    again = deliveries.filter(pk=delivery.pk)
    if delivery.stream_id:
        again = deliveries.filter(stream=delivery.stream_id, number__gte=number).exclude(state=State.REPLACED)
    if expired := again.exclude(export__files_expired_at=None).first():
        advice = expired.export.type.after_expiry or "Run the export again."
        raise InputError(f"The files of delivery {expired.number} have expired. {advice}")
    numbers = [each.number for each in again]
    offer_again(destination, again)
    audit.record(user, "Sent again", destination, [f"delivery {each}" for each in numbers])
    return numbers


def start_afresh(stream: Stream) -> None:
    """The consumer's copy is empty, so no earlier file may reach it."""
    if found := of_stream(stream.pk):
        destination = lock(found.pk)
        if destination.job and destination.job.parts.filter(state=Part.State.RUNNING).exists():
            raise InputError(f"{destination.job} is sending a file to this consumer. Wait for it, or cancel it.")
        _replace(open_deliveries(destination).filter(is_of_changes=True))
        destination.deliveries.update(stream=None)
        keep_needed_files(destination)
        start_sending(destination)


@transaction.atomic
def remove(destination: Destination, user: User | None) -> None:
    """Changes that have not arrived stay pending, or else their file waits in the Export manager."""
    if destination.job and destination.job.can_cancel:
        cancel(destination.job)
    destination = lock(destination.pk)
    consumed = open_deliveries(destination).filter(stream__isnull=False, unsent=None, arrived_at=None)
    keeping.release(JobFile.objects.filter(job__delivery__destination=destination))
    for delivery in consumed:
        packing.data_files(delivery.export).update(kept_until=Until.DOWNLOADED)
    audit.record(user, "Removed destination", destination, [destination.place])
    destination.delete()
    if destination.server:
        connecting.forget_unused(destination.server.origin)
