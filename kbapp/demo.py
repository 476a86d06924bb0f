"""Sample data, from each app's demo.py: load(admin) adds it, and service(), if there is one, runs beside it."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from django.conf import settings

from accounts import audit
from accounts.models import AuditEntry, Role, User
from jobs.processes import Program

LOADED = "Added sample data"


def services() -> dict[str, Program]:
    return {f"{app} demo service": module.service for app, module in _modules().items() if hasattr(module, "service")}


def load(say: Callable[[str], object]) -> None:
    done = set(AuditEntry.objects.filter(action=LOADED).values_list("subject", flat=True))
    missing = {app: module for app, module in _modules().items() if app not in done}
    if missing:
        say("Adding sample data...")
    admin = User.objects.filter(role=Role.ADMIN).order_by("pk").first()
    for app, module in missing.items():
        module.load(admin)
        audit.record(None, LOADED, app)


def _modules() -> dict[str, ModuleType]:
    return {
        app: import_module(f"{app}.demo")
        for app in settings.PROJECT_APPS
        if app != "kbapp" and find_spec(f"{app}.demo")
    }
