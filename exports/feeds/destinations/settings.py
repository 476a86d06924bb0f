from pathlib import Path

from common.env import HOME, env

# A destination's folder must lie in one of these.
DESTINATION_FOLDERS = [Path(each).expanduser() for each in env.list("KBAPP_DESTINATION_FOLDERS", default=[])] or [
    HOME / "outgoing"
]
# The pause after a delivery's first failure. It doubles with each further one.
DELIVERY_RETRY_SECONDS = env.float("KBAPP_DELIVERY_RETRY_SECONDS", 60)
