"""A simulated HoldingsIQ beside the demo, and a connection that has followed it for a few syncs."""

import time

from accounts.models import User
from common.api import valid
from common.env import HOME
from holdings.holdingsiq.actions import refresh_details
from holdings.holdingsiq.forms import ConnectionForm
from holdings.holdingsiq.jobs import SyncHoldings
from holdings.holdingsiq.models import Connection
from holdings.holdingsiq.simulator import API_KEY, CUSTOMER_ID, Simulator, Switches
from jobs.waiting import wait

NAME = "Simulated EBSCO"
HOLDINGS = 2000
CHANGES_BEFORE_EACH_SNAPSHOT = 25
SYNCS = 4

_PORT_FILE = HOME / "simulator-port"


def service() -> None:
    # The port is kept across restarts, since the stored connection names it.
    port = int(_PORT_FILE.read_text()) if _PORT_FILE.exists() else 0
    simulator = Simulator(HOLDINGS, port=port, switches=Switches(drift=CHANGES_BEFORE_EACH_SNAPSHOT))
    draft = _PORT_FILE.with_suffix(".new")
    draft.write_text(str(simulator.port))
    draft.replace(_PORT_FILE)
    simulator.serve_forever()


def _url() -> str:
    deadline = time.monotonic() + 60
    while not _PORT_FILE.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    return f"http://127.0.0.1:{_PORT_FILE.read_text()}"


def load(admin: User) -> None:
    given = {"name": NAME, "url": _url(), "customer_id": CUSTOMER_ID, "api_key": API_KEY, "cron": "0 6 * * *"}
    form = ConnectionForm.with_changes(given, Connection.objects.filter(name=NAME).first())
    connection = valid(form).save_as(admin)
    for _ in range(SYNCS):
        wait(SyncHoldings.start(connection, admin))
    smallest = connection.packages.order_by("title_count")[:1]
    for job in refresh_details(list(smallest), admin):
        wait(job)
