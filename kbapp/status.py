"""How the installation is doing."""

import shutil
from typing import Any

from django.conf import settings
from django.db import Error
from django.db.models import Count, Q, Sum
from redis import RedisError

from accounts.models import AuditEntry
from common import bulk
from jobs import dispatch
from jobs.models import JobFile, Part, Upload

BACKED_UP = "Made a backup"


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


def overview() -> dict[str, Any]:
    open_parts = Part.objects.filter(state__in=[Part.State.PENDING, Part.State.RUNNING])
    states = {state: Count("pk", filter=Q(state=state)) for state in ("pending", "running")}
    [(database_size, version)] = bulk.fetch(
        "SELECT pg_database_size(current_database()), current_setting('server_version')"
    )
    return {
        "checks": readiness(),
        "workers": dispatch.live_workers(),
        "queues": {
            label: open_parts.filter(job__is_large=is_large).aggregate(**states)
            for label, is_large in (("Small jobs", False), ("Large jobs", True))
        },
        "disk": shutil.disk_usage(settings.SCRATCH_FOLDER),
        "database_size": database_size,
        "postgres_version": version,
        "files_size": sum(model.objects.aggregate(size=Sum("size", default=0))["size"] for model in (JobFile, Upload)),
        "last_backup": AuditEntry.objects.filter(action=BACKED_UP).order_by("pk").last(),
        "time_zone": settings.TIME_ZONE,
    }
