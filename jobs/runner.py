"""Runs one part of a job in a worker, and records how it ended."""

import errno
import logging
import shutil
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import psycopg
from django import db
from django.conf import settings
from django.db import connection, transaction
from django.db.models.functions import Now

from common import bulk
from common.errors import InputError
from common.text import storable
from jobs import dispatch, kinds, lease, lifecycle, logs, notices, storage
from jobs.models import Job, Part, Status
from jobs.run import Interruption, LeaseLost, NeedsDecision, Postpone, Run, Stopped, WaitForParts

logger = logging.getLogger(__name__)

CRASHED = "Something went wrong inside kbapp."
DISK_FULL = "The server's disk is full. Free some space, then run the job again."
CONFLICTS = (
    psycopg.errors.DeadlockDetected,
    psycopg.errors.SerializationFailure,
    psycopg.errors.AdminShutdown,
    psycopg.errors.IdleInTransactionSessionTimeout,
)


def work(part_id: int, delivery: str = "") -> None:
    part = lifecycle.claim(part_id, delivery)
    while part:
        _work_on(part)
        part = _claim_following(part.job, delivery)


def _claim_following(job: Job, delivery: str) -> Part | None:
    """The part for this process to go on to, unless another job is waiting for a worker."""
    if job.type.parts_share_a_process and not dispatch.due().exclude(job=job).exists():
        # Workers often finish together, and the other may get the first.
        for part_id in dispatch.due().filter(job=job).values_list("pk", flat=True):
            if part := lifecycle.claim(part_id, delivery):
                dispatch.dequeue(part)
                return part
    return None


def _work_on(part: Part) -> None:
    heartbeat = lease.Heartbeat(part)
    heartbeat.start()
    logged_job = logs.current_job.set(part.job_id)
    try:
        bulk.execute("SELECT set_config('application_name', %s, false)", [part.attempt_name])
        _record(part, heartbeat, _attempt(part, heartbeat))
    except LeaseLost:
        logger.warning("%s was taken over by another worker", part)
    except (db.Error, psycopg.Error, BrokenExecutor) as error:
        logger.warning("%s was interrupted, and will be taken up again: %s", part, error)
    finally:
        heartbeat.finished.set()
        heartbeat.join()
        logs.current_job.reset(logged_job)


def _attempt(part: Part, heartbeat: lease.Heartbeat) -> Interruption | InputError | None:
    """Run the kind's code. Returns what interrupted it, if anything did."""
    if part.job.ending:
        return Stopped()
    try:
        with _scratch_folder(part) as folder:
            kind = kinds.of(part.job)
            (kind.run_part if part.number else kind.run)(Run(part, heartbeat, folder))
    except LeaseLost:
        raise
    except (Interruption, InputError) as interruption:
        return interruption
    except Exception as error:
        if _is_transient(error):
            raise
        logger.exception("%s failed", part)
        if _is_disk_full(error):
            return InputError(DISK_FULL)
        return InputError(f"{CRASHED} The server log has the details, at job={part.job_id}.")
    return None


def _record(part: Part, heartbeat: lease.Heartbeat, outcome: Interruption | InputError | None) -> None:
    with transaction.atomic():
        job = lifecycle.lock(part.job_id)
        if not lease.held(part).update(progress_done=part.progress_done):
            raise LeaseLost
        heartbeat.publish_progress()
        if isinstance(outcome, InputError):
            lifecycle.stop(job, Status.FAILED, str(outcome))
        others_running = job.parts.exclude(pk=part.pk).filter(state=Part.State.RUNNING).exists()
        if part.number or others_running or not (outcome is None or job.ending):
            _release(job, part, outcome)
            return
        if outcome is None and job.ending != Status.FAILED:
            # Saved before the clean-up, so that after a kill only that is done again, and not the work.
            has_errors = any(job.counts.get(name) for name in job.type.error_outcomes)
            job.ending = Status.COMPLETED_WITH_ERRORS if has_errors else Status.SUCCESSFUL
            job.save(update_fields=["ending"])
    _finish(job, part)


def _release(job: Job, part: Part, outcome: Interruption | InputError | None) -> None:
    row = lease.held(part)
    if job.ending or not isinstance(outcome, Postpone | NeedsDecision | WaitForParts):
        row.update(state=Part.State.DONE if part.number else Part.State.PARKED)
    elif isinstance(outcome, Postpone):
        row.update(state=Part.State.PENDING, due_at=Now() + timedelta(seconds=outcome.seconds), lapses=0)
    else:
        row.update(state=Part.State.PARKED)
        if isinstance(outcome, NeedsDecision):
            job.status, job.question, job.decision = Status.WAITING, storable(str(outcome)), ""
            job.save(update_fields=["status", "question", "decision"])
    lifecycle.settle(job)


def _finish(job: Job, part: Part) -> None:
    job.status = job.ending
    # Before the end is recorded, so that a kill here repeats the clean-up. Skipped once it has killed a worker itself.
    if part.lapses <= lifecycle.MOST_LAPSES:
        try:
            kinds.of(job).clean_up(job)
        except Exception as error:
            if _is_transient(error):
                raise
            logger.exception("%s could not clean up", job)
    with transaction.atomic():
        lifecycle.lock(job.pk)
        if not lease.held(part).exists():
            raise LeaseLost
        if not (job.is_completed or job.type.keeps_files_when_stopped):
            job.files.all().delete()
        lifecycle.end(job)
    logger.info("%s: %s", job.description, job.get_status_display().lower())
    try:
        storage.remove_folder(storage.folder_of(job.pk), keep=set(job.files.values_list("key", flat=True)))
    except storage.StorageError as error:
        logger.warning("%s left working files for the purge: %s", job, error)
    notices.mail_if_failed(job)


@contextmanager
def _scratch_folder(part: Part) -> Iterator[Path]:
    # Listed before the query, so that a folder made in between is not taken for a dead attempt's.
    folders = list(settings.SCRATCH_FOLDER.glob("kbapp-part-*"))
    running = {each.attempt_name for each in Part.objects.filter(state=Part.State.RUNNING).only("attempt")}
    for abandoned in folders:
        if abandoned.name not in running:
            shutil.rmtree(abandoned, ignore_errors=True)
    folder = settings.SCRATCH_FOLDER / part.attempt_name
    folder.mkdir(exist_ok=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _is_disk_full(error: BaseException) -> bool:
    return any(
        isinstance(cause, psycopg.errors.DiskFull) or getattr(cause, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        for cause in _causes(error)
    )


def _is_transient(error: Exception) -> bool:
    """Whether a retry should succeed: a child was killed, or the database restarted or broke a deadlock."""
    if isinstance(error, BrokenExecutor):
        return True
    if not isinstance(error, db.Error | psycopg.Error) or _is_disk_full(error):
        return False
    # An error without a code is the driver's own: the connection broke, even if it has been opened again since.
    if any(
        isinstance(cause, CONFLICTS) or (isinstance(cause, psycopg.OperationalError) and not cause.sqlstate)
        for cause in _causes(error)
    ):
        return True
    return connection.connection is None or not connection.is_usable()
