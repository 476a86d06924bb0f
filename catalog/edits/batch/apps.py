from django.apps import AppConfig

from common import slots


class BatchConfig(AppConfig):
    name = "catalog.edits.batch"

    def ready(self) -> None:
        slots.fill("record_buttons", "record_editor/record_buttons.html")
        slots.fill("record_list_buttons", "record_editor/list_buttons.html")
        slots.fill("record_list_actions", "batch/list_actions.html")
