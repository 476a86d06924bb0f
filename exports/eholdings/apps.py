from django.apps import AppConfig

from common import slots


class EholdingsConfig(AppConfig):
    name = "exports.eholdings"

    def ready(self) -> None:
        for slot in ("package_actions", "package_list_actions", "title_list_actions", "holding_actions"):
            slots.fill(slot, f"eholdings/{slot}.html")
