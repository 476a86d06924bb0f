from django.apps import AppConfig

from common import slots


class KbartConfig(AppConfig):
    name = "holdings.kbart"

    def ready(self) -> None:
        slots.fill("package_actions", "kbart/package_actions.html")
