from django.apps import AppConfig


class DestinationsConfig(AppConfig):
    name = "exports.feeds.destinations"

    def ready(self) -> None:
        from exports.feeds.destinations import outbox
        from jobs import lifecycle, scheduler

        lifecycle.completed.connect(outbox.add_completed)
        scheduler.CHORES[outbox.retry_due] = 5
