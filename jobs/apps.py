from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules

from common import slots


class JobsConfig(AppConfig):
    name = "jobs"

    def ready(self) -> None:
        autodiscover_modules("jobs")
        slots.fill("user_panels", "jobs/user_schedules.html")
