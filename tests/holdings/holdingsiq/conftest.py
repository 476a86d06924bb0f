import pytest
import stamina

from holdings.holdingsiq.simulator import Simulator
from tests.holdings.holdingsiq.support import connect, sync


@pytest.fixture(autouse=True)
def retries_without_waiting():
    with stamina.set_testing(True, attempts=3, cap=True):
        yield


@pytest.fixture
def simulator():
    with Simulator(holdings=40) as simulator:
        yield simulator


@pytest.fixture
def connection(db, simulator, settings):
    settings.HOLDINGSIQ_PAGE_SIZE = 12
    return connect(simulator)


@pytest.fixture
def classic(connection):
    connection.note(strategy="classic")
    return connection


@pytest.fixture
def loaded(connection, simulator):
    """A connection that has loaded a transaction, so that its next sync is by delta."""
    assert sync(connection).status == "successful"
    simulator.requests.clear()
    return connection
