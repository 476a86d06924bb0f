from django.apps import AppConfig

from common import slots


class MarcExportsConfig(AppConfig):
    name = "exports.marc"
    label = "marc_exports"

    def ready(self) -> None:
        slots.fill("record_list_actions", "marc_exports/record_list_actions.html")
        slots.fill("job_actions", "marc_exports/job_actions.html")
