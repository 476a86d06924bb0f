from importlib import import_module

from django.apps import AppConfig

from common import slots


class FeedsConfig(AppConfig):
    name = "exports.feeds"

    def ready(self) -> None:
        import_module("exports.feeds.items")
        import_module("exports.feeds.renames")
        import_module("exports.feeds.saved_searches")
        slots.fill("home_attention", "feeds/attention.html")
        slots.fill("job_actions", "feeds/job_actions.html")
        slots.fill("title_changes_actions", "feeds/title_changes_actions.html")
