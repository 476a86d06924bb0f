"""How the installation is doing."""

import shutil
from datetime import datetime

from django.conf import settings
from django.db import Error
from django.db.models import Count, Q
from django.http import HttpRequest
from django.template.defaultfilters import filesizeformat, pluralize
from django.urls import reverse
from ninja import Field, Router, Schema
from redis import RedisError

from accounts.models import AuditEntry, User
from accounts.roles import Role, api_requires
from common import bulk
from jobs import dispatch, storage
from jobs.models import Part
from kbapp import mail
from kbapp.space import Use, in_database, in_files

BACKED_UP = "Made a backup"
LITTLE_DISK = 1024**3

router = Router(tags=["System status"])


class QueueLength(Schema):
    running: int
    waiting: int


class SystemStatus(Schema):
    workers: int
    redis_is_up: bool
    queues: dict[str, QueueLength] = Field(description="Parts of jobs, under `small` and `large`.")
    disk_free: int = Field(description="Of the host that answers. Like every size here, in bytes.")
    disk_total: int
    database_size: int
    files_size: int
    space: list[Use] = Field(description="What takes the database's and the files' space, largest first.")
    files_place: str = Field(description="The folder, or the bucket and this installation's folder in it.")
    postgres_version: str
    last_backup_at: datetime | None
    last_backup_file: str | None
    time_zone: str
    mail_server: str | None


def readiness() -> dict[str, bool]:
    checks = {}
    for name, check in (
        ("database", lambda: bulk.fetch("SELECT 1")),
        ("queue", dispatch.queue(dispatch.SMALL).connection.ping),
    ):
        try:
            checks[name] = bool(check())
        except (Error, RedisError):
            checks[name] = False
    return checks


def warnings() -> dict[str, str]:
    """What an admin should see to, each with the address to do it at."""
    found = {}
    if (free := shutil.disk_usage(settings.SCRATCH_FOLDER).free) < LITTLE_DISK:
        found[f"The server's disk has only {filesizeformat(free)} free."] = reverse("status")
    if count := User.objects.filter(role=Role.NONE, is_active=True).count():
        found[f"{count} {pluralize(count, 'user is,users are')} waiting for a role."] = reverse("accounts:users")
    return found


@router.get("/status", response=SystemStatus)
@api_requires(Role.ADMIN)
def get_system_status(request: HttpRequest) -> SystemStatus:
    return overview()


def overview() -> SystemStatus:
    [(database_size, version)] = bulk.fetch(
        "SELECT pg_database_size(current_database()), current_setting('server_version')"
    )
    disk = shutil.disk_usage(settings.SCRATCH_FOLDER)
    backup = AuditEntry.objects.filter(action=BACKED_UP).order_by("pk").last()
    files = in_files()
    return SystemStatus(
        workers=dispatch.live_workers(),
        redis_is_up=readiness()["queue"],
        queues={name: _queue_length(name) for name in (dispatch.SMALL, dispatch.LARGE)},
        disk_free=disk.free,
        disk_total=disk.total,
        database_size=database_size,
        files_size=sum(each.size for each in files),
        space=sorted([*in_database(database_size), *files], key=lambda each: -each.size),
        files_place=storage.backend().place,
        postgres_version=version,
        last_backup_at=backup.at if backup else None,
        last_backup_file=backup.subject if backup else None,
        time_zone=settings.TIME_ZONE,
        mail_server=mail.server() or None,
    )


def _queue_length(name: str) -> QueueLength:
    running, waiting = Q(state=Part.State.RUNNING), Q(state=Part.State.PENDING)
    parts = Part.objects.filter(running | waiting, job__is_large=name == dispatch.LARGE)
    return QueueLength(**parts.aggregate(running=Count("pk", filter=running), waiting=Count("pk", filter=waiting)))
