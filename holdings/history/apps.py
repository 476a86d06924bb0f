from django.apps import AppConfig

from common import slots


class HistoryConfig(AppConfig):
    name = "holdings.history"

    def ready(self) -> None:
        slots.fill("home_attention", "history/home_attention.html")
        slots.fill("load_history_actions", "history/load_history_actions.html")
