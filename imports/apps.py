from django.apps import AppConfig

from common import slots


class ImportsConfig(AppConfig):
    name = "imports"

    def ready(self) -> None:
        slots.fill("job_actions", "imports/job_actions.html")
