from django.apps import AppConfig

from common import slots


class EditsConfig(AppConfig):
    name = "catalog.edits"

    def ready(self) -> None:
        slots.fill("job_actions", "edits/job_actions.html")
