"""The environment that settings are read from, and the data folder."""

from pathlib import Path

import environ
from platformdirs import user_data_dir

env = environ.Env()

HOME = Path(env.str("KBAPP_HOME", "") or user_data_dir("kbapp")).expanduser().resolve()

# Commands and the server must agree on settings, so they can live beside the data.
SETTINGS_FILE = HOME / "settings.env"
if SETTINGS_FILE.is_file():
    env.read_env(SETTINGS_FILE)
