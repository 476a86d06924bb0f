"""Sample data, from each app's demo.py: load(admin) adds it, and service(), if there is one, runs beside it."""

import logging
import secrets
from collections.abc import Callable
from datetime import datetime, time, timedelta
from functools import partial
from itertools import cycle

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from accounts import audit
from accounts.models import AuditEntry, Role, User
from exports.eholdings.fields import TITLE_FIELDS
from exports.eholdings.jobs import ExportHoldings
from exports.eholdings.selection import Selection
from holdings.models import Package
from jobs import processes, scheduler
from jobs.models import Job
from jobs.submit import submit
from jobs.waiting import wait
from kbapp.discovery import modules_named

LOADED = "Added sample data"
COLLEAGUES = {"demo-librarian": ("Priya Raman", Role.LIBRARIAN), "demo-staff": ("Sam Whitlock", Role.STAFF)}
# Enough that every weekday has one.
DAYS_AGO_OF_EXPORTS = (16, 9, 7, 6, 5, 4, 3, 2, 1)

Say = Callable[[str], object]


def services() -> dict[str, processes.Program]:
    modules = modules_named("demo", settings.PROJECT_APPS)
    return {f"{app} demo service": module.service for app, module in modules.items() if hasattr(module, "service")}


def load(say: Say) -> None:
    """Add whatever has not been added before. The services must be running."""
    admin = User.objects.filter(role=Role.ADMIN).order_by("pk").first()
    steps: dict[str, Callable[[], None]] = {"colleagues": partial(_add_colleagues, say)}
    for app, module in modules_named("demo", settings.PROJECT_APPS).items():
        steps[app] = partial(module.load, admin)
        if app == "holdings":  # Before any job of today's, since jobs are listed in the order that they were made.
            steps["earlier exports"] = _add_earlier_exports
    done = set(AuditEntry.objects.filter(action=LOADED).values_list("subject", flat=True))
    if missing := [name for name in steps if name not in done]:
        say("Adding sample data...")
        with processes.Supervisor({**processes.workers(), "scheduler": scheduler.keep_recovering}) as workers:
            logging.disable(logging.INFO)  # In these workers, whose lines would scroll the passwords away.
            workers.keep_running()
            logging.disable(logging.NOTSET)
            for name in missing:
                steps[name]()
                audit.record(None, LOADED, name)


def _add_colleagues(say: Say) -> None:
    for username, (name, role) in COLLEAGUES.items():
        password = secrets.token_urlsafe(12)
        defaults = {"name": name, "role": role, "password": make_password(password)}
        if User.objects.get_or_create(username=username, defaults=defaults)[1]:
            say(f"  To try the {role.label.lower()} role, sign in as {username} with {password}")


def _add_earlier_exports() -> None:
    librarian = User.objects.filter(username="demo-librarian").first()
    packages = cycle(Package.objects.order_by("-pk")[:4])
    for days, package, format in zip(DAYS_AGO_OF_EXPORTS, packages, cycle(("csv", "kbart", "xlsx")), strict=False):
        params = Selection(format, [package.pk], title_fields=list(TITLE_FIELDS)).params()
        day = timezone.localdate() - timedelta(days=days)
        then = datetime.combine(day, time(9 + days % 7, days * 23 % 60), timezone.get_current_timezone())
        with transaction.atomic():  # Dated before a worker names its file.
            job = submit(ExportHoldings, params, librarian)
            row, age = Job.objects.filter(pk=job.pk), job.created_at - then
            row.update(created_at=then)
        wait(job)
        row.update(started_at=F("started_at") - age, ended_at=F("ended_at") - age)
