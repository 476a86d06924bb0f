from django.apps import AppConfig

from common import slots


class ImportsConfig(AppConfig):
    name = "imports"

    def ready(self) -> None:
        from catalog import store
        from catalog.edits import signals
        from imports import query_terms  # noqa: F401  It registers its terms.
        from imports.suppliers import pruning, sizes, undoing

        store.register(store.Extension("record set sizes", sizes.follow_deletions))
        signals.records_restored.connect(undoing.forget_later_copies)
        signals.job_undone.connect(undoing.forget_claims)
        signals.versions_pruning.connect(pruning.needed_copies)
        slots.fill("record_panels", "imports/record_panels.html")
        slots.fill("holding_panels", "imports/holding_panel.html")
