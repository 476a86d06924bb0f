from django.apps import AppConfig


class SearchConfig(AppConfig):
    name = "catalog.search"

    def ready(self) -> None:
        from catalog.search import comparing  # noqa: F401  Every process that writes records needs its normaliser.
