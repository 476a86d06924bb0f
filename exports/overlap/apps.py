from django.apps import AppConfig

from common import slots


class OverlapConfig(AppConfig):
    name = "exports.overlap"

    def ready(self) -> None:
        slots.fill("package_actions", "overlap/package_actions.html")
