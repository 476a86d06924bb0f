import pytest
import stamina

from holdings.holdingsiq.simulator import Simulator


@pytest.fixture(autouse=True)
def retries_without_waiting():
    with stamina.set_testing(True, attempts=3, cap=True):
        yield


@pytest.fixture
def simulator():
    with Simulator(holdings=40) as simulator:
        yield simulator
