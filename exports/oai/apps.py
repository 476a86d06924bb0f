from importlib import import_module

from django.apps import AppConfig

from common import slots


class OaiConfig(AppConfig):
    name = "exports.oai"

    def ready(self) -> None:
        from exports.feeds import consumers
        from exports.oai import catching_up, overview
        from jobs import scheduler

        import_module("exports.oai.feeds")
        scheduler.CHORES[catching_up.catch_up_feeds] = 300
        consumers.LISTERS.append(overview.as_consumers)
        slots.fill("consumer_actions", "oai/consumer_actions.html")
