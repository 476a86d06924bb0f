from contextlib import suppress
from typing import Any

from django.apps import AppConfig
from django.apps import apps as installed_apps
from django.apps.registry import Apps
from django.db.models.signals import post_migrate


class ChangesConfig(AppConfig):
    name = "changes"

    def ready(self) -> None:
        post_migrate.connect(forget_bookmarks, sender=self)


def forget_bookmarks(apps: Apps = installed_apps, **_: Any) -> None:
    """An upgrade may change what a filter finds without writing any item."""
    with suppress(LookupError):
        apps.get_model("changes", "Bookmark").objects.all().delete()
