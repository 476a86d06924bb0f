from pathlib import Path

from common.env import HOME, env

# A source's folder must lie in one of these.
SOURCE_FOLDERS = [Path(each).expanduser() for each in env.list("KBAPP_SOURCE_FOLDERS", default=[])] or [
    HOME / "incoming"
]
