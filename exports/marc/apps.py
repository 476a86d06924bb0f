from django.apps import AppConfig


class MarcExportsConfig(AppConfig):
    name = "exports.marc"
    label = "marc_exports"
