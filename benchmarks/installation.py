import os
from importlib import import_module
from pathlib import Path

import django


def set_up_django(home: Path, settings: dict[str, str]) -> None:
    """On this data folder and with only these settings, which the programs that it starts inherit."""
    for name in [name for name in os.environ if name.startswith(("KBAPP_", "DATABASE_URL", "REDIS_URL"))]:
        del os.environ[name]
    os.environ.update(settings, KBAPP_HOME=str(home), DJANGO_SETTINGS_MODULE="kbapp.settings")
    import_module("kbapp.home").create()
    django.setup()
