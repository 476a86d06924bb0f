from django.apps import AppConfig

from common import slots


class LinkingConfig(AppConfig):
    name = "catalog.linking"

    def ready(self) -> None:
        from catalog import store
        from catalog.linking.links.store_extension import EXTENSION

        store.register(EXTENSION)
        slots.fill("record_panels", "linking/record_panel.html")
        slots.fill("home_attention", "linking/home_attention.html")
