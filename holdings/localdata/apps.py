from django.apps import AppConfig

from common import slots


class LocalDataConfig(AppConfig):
    name = "holdings.localdata"

    def ready(self) -> None:
        slots.fill("package_actions", "localdata/package_actions.html")
