"""After a restore, a consumer may hold items that kbapp no longer knows of, and so could never delete."""

from accounts import audit
from accounts.models import User
from changes.models import Stream
from common.errors import InputError
from exports.feeds.models import ConsumerAhead

AHEAD = "kbapp was restored from a backup, and this consumer is ahead of it if it took changes after that backup."
WAY_BACK = "Have it empty its copy and start afresh, or say that it took nothing since."


def mark_every_stream() -> int:
    """Even one that had delivered nothing, since it may have after the backup."""
    rows = [ConsumerAhead(stream=stream) for stream in Stream.objects.all()]
    return len(ConsumerAhead.objects.bulk_create(rows, ignore_conflicts=True))


def is_ahead(stream_id: int | None) -> bool:
    return bool(stream_id) and ConsumerAhead.objects.filter(pk=stream_id).exists()


def check_in_step(stream_id: int | None) -> None:
    if is_ahead(stream_id):
        raise InputError(f"{AHEAD} {WAY_BACK}")


def carry_on(stream: Stream, user: User | None) -> None:
    """The consumer took nothing after the backup, as when kbapp has moved to another server."""
    if ConsumerAhead.objects.filter(stream=stream).delete()[0]:
        audit.record(user, "Confirmed that a consumer is in step", stream)
