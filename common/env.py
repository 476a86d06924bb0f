"""The environment that settings are read from, and the data folder."""

import time
from pathlib import Path
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_dir


class Env(environ.Env):  # type: ignore[misc]
    def get_value(self, var: str, *args: Any, **options: Any) -> Any:
        try:
            return super().get_value(var, *args, **options)
        except ValueError:
            raise ImproperlyConfigured(f"The setting {var} cannot be {self.ENVIRON[var]!r}.") from None


env = Env()

HOME = Path(env.str("KBAPP_HOME", "") or user_data_dir("kbapp")).expanduser().resolve()

# Commands and the server must agree on settings, so they can live beside the data.
SETTINGS_FILE = HOME / "settings.env"

# When this command began: the module is among the first that it imports.
STARTED_AT = time.time()


def read_settings_file() -> None:
    if SETTINGS_FILE.is_file():
        env.read_env(SETTINGS_FILE)
