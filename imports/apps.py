from django.apps import AppConfig

from common import slots


class ImportsConfig(AppConfig):
    name = "imports"

    def ready(self) -> None:
        from catalog.linking.corrections.propagation import protection_finders
        from imports.protection import protections_of

        protection_finders.append(protections_of)
        slots.fill("job_actions", "imports/job_actions.html")
