"""Keeps Redis in step with PostgreSQL. A part delivered twice does no harm, so this errs towards sending."""

import logging
from contextlib import suppress
from functools import cache
from typing import Any
from uuid import uuid4

import django_rq
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Now
from redis import RedisError
from rq import Queue

from jobs.models import STARTED, UNFINISHED, Job, Part, Status

logger = logging.getLogger(__name__)

SMALL, LARGE = "small", "large"
_PLACE = ("pk", "exclusive_key", "write_queue", "queued_at")


@cache
def queue(name: str) -> Queue:
    """Cached, with its connection pool, since every page and every submission uses it."""
    found: Queue = django_rq.get_queue(name)
    return found


def ahead_of(pk: Any, exclusive_key: Any, write_queue: Any, queued_at: Any) -> QuerySet[Job]:
    """The jobs that a scheduled one with these values waits for. They may be references to an outer query.

    A job that is held for a decision blocks the later ones with its exclusive key. Neither it nor those
    block the rest of its write queue.
    """
    with_key = Q(exclusive_key=exclusive_key) & ~Q(exclusive_key="")
    held = Job.objects.filter(status=Status.WAITING).exclude(exclusive_key="").values("exclusive_key")
    is_earlier = Q(status=Status.SCHEDULED, queued_at__lt=queued_at)
    in_queue = Q(write_queue=write_queue) & ~Q(write_queue="")
    return Job.objects.filter(
        (with_key & (is_earlier | Q(status__in=STARTED)))
        | (in_queue & (Q(status=Status.IN_PROGRESS) | (is_earlier & ~Q(exclusive_key__in=held)))),
        status__in=UNFINISHED,
    ).exclude(pk=pk)


def awaited_by(job: Job) -> Job | None:
    """The first of the jobs that it waits for."""
    if job.status != Status.SCHEDULED:
        return None
    return ahead_of(*(getattr(job, name) for name in _PLACE)).order_by("queued_at").defer("params").first()


def due() -> QuerySet[Part]:
    """Parts that a worker could start now."""
    its_turn = ~Q(job__status=Status.SCHEDULED) | ~Exists(ahead_of(*(OuterRef(f"job__{name}") for name in _PLACE)))
    return Part.objects.filter(its_turn, state=Part.State.PENDING, due_at__lte=Now()).order_by("pk")


def send_due() -> None:
    parts = list(due().values_list("pk", "job__is_large", "job__ending"))
    if not parts:
        return
    queues = {name: queue(name) for name in (SMALL, LARGE)}
    try:
        queued = {name: {each.partition("-")[0] for each in queues[name].get_job_ids()} for name in queues}
        for part_id, is_large, ending in parts:
            name = LARGE if is_large and not ending else SMALL
            if str(part_id) not in queued[name]:
                delivery = f"{part_id}-{uuid4().hex}"
                queues[name].enqueue(
                    "jobs.runner.work", part_id, delivery, job_id=delivery, result_ttl=0, failure_ttl=60
                )
    except RedisError as error:
        logger.warning("Redis cannot be reached, so jobs wait until it can: %s", error)


def dequeue(part: Part) -> None:
    """Remove a part from the RQ queue, after a worker has claimed it directly."""
    with suppress(RedisError):
        waiting = queue(LARGE if part.job.is_large else SMALL)
        for delivery in waiting.get_job_ids():
            if delivery.startswith(f"{part.pk}-") and waiting.remove(delivery):
                waiting.connection.delete(waiting.job_class.key_for(delivery))


def send_after_commit() -> None:
    transaction.on_commit(send_due)


def worker_prefix() -> str:
    """Subscriptions span a Redis server's databases, which other applications may be using."""
    return f"kbapp-{queue(SMALL).connection.get_connection_kwargs().get('db', 0)}-"


def live_workers() -> int:
    """Counted by their open subscriptions, which unlike RQ's registry end at a kill and survive a flush."""
    try:
        return len(queue(SMALL).connection.pubsub_channels(f"rq:pubsub:{worker_prefix()}*"))
    except RedisError:
        return 0
