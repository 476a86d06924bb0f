from django.apps import AppConfig

from common import slots


class InstancesConfig(AppConfig):
    name = "catalog.instances"

    def ready(self) -> None:
        from catalog import store
        from catalog.instances.saving import follow_linked_titles

        store.register(store.Extension("instances", follow_linked_titles))
        slots.fill("record_list_buttons", "instances/list_buttons.html")
        slots.fill("record_panels", "instances/linked_titles.html")
        slots.fill("record_buttons", "instances/record_buttons.html")
