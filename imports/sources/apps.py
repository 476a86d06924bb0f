from django.apps import AppConfig

from common import slots


class SourcesConfig(AppConfig):
    name = "imports.sources"

    def ready(self) -> None:
        from imports.sources import loads, mail, profile_names  # noqa: F401 (connects its receivers)
        from jobs import scheduler

        scheduler.CHORES.update({loads.advance_sources: 5, mail.send_digests: 600})
        slots.fill("home_attention", "sources/attention.html")
        slots.fill("package_panels", "sources/package_panel.html")
        slots.fill("record_set_panels", "sources/record_set_panel.html")
