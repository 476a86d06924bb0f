from django.apps import AppConfig

from common import slots
from holdings.signals import edits_dropped


class HoldingsIQConfig(AppConfig):
    name = "holdings.holdingsiq"

    def ready(self) -> None:
        from holdings.holdingsiq import differences

        edits_dropped.connect(differences.restore)
        slots.fill("export_modal_notices", "holdingsiq/export_notice.html")
        slots.fill("package_panels", "holdingsiq/package_panel.html")
        slots.fill("holding_panels", "holdingsiq/holding_panel.html")
        slots.fill("customising_notices", "holdingsiq/edit_notice.html")
