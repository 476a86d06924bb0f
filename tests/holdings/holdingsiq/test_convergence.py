"""After any changes and faults, delta sync, classic sync and a fresh full load hold the same."""

from datetime import timedelta

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from holdings.holdingsiq.jobs import FetchDetails, SyncHoldings
from holdings.holdingsiq.simulator import Fault, Simulator, Switches
from jobs.holds import APPROVED
from jobs.submit import decide
from tests.holdings.holdingsiq.support import (
    CLASSIC_PAGE,
    DELTA_PAGE,
    TRANSACTION_PAGE,
    at_vendor,
    connect,
    held,
    one_turn,
    sync,
)
from tests.support import empty_database, work_off

HOLDINGS = 24
CHANGES = ["select", "unselect", "move_url", "rename_title", "rename_package", "add_range", "drop_range"]

offsets = st.sampled_from(["rows", "pages"])
switches = st.builds(
    Switches,
    holdings_offset=offsets,
    transaction_offset=offsets,
    delta_offset=offsets,
    past_the_end=st.sampled_from(["empty", "400"]),
    total_counts=st.sampled_from(["rows", "resources"]),
    transaction_total=st.booleans(),
    quote_delta_id=st.booleans(),
    coverage_changes=st.sampled_from(["typed", "updated", "unknown"]),
    updated_rows=st.sampled_from(["all", "first"]),
    open_end=st.sampled_from(["", "9999-12-31"]),
    misspell_preceding=st.booleans(),
    build_polls=st.integers(0, 1),
    failing_snapshots=st.sampled_from([0, 0, 1]),
    failing_deltas=st.sampled_from([0, 0, 1]),
)
pages = st.sampled_from([CLASSIC_PAGE, TRANSACTION_PAGE, DELTA_PAGE])
timing = {"skip": st.integers(0, 4), "times": st.integers(1, 4)}
faults = st.one_of(
    st.builds(
        Fault, st.sampled_from(["500", "429", "cut", "html", "lost_reply", "404", "400"]), pages | st.just(""), **timing
    ),
    st.builds(Fault, st.sampled_from(["shifted_page", "short_page"]), pages, **timing),
    st.builds(Fault, st.sampled_from(["empty_status", "none_status"]), st.just("/status"), **timing),
    st.builds(Fault, st.just("swap"), st.just(CLASSIC_PAGE), **timing),
)
changes = st.lists(st.tuples(st.sampled_from(CHANGES), st.integers(0, HOLDINGS + 8)), min_size=2, max_size=12)
days = st.sampled_from([0, 0, 0, 31])
# A place whose package is fetched after the sync's first turn, which may leave it paused or waiting for review.
fetched = st.none() | st.integers(0, HOLDINGS + 8)
rounds = st.lists(st.tuples(changes, st.lists(faults, max_size=3), days, fetched), min_size=1, max_size=3)


def approved_sync(connection, fetching=None):
    job = SyncHoldings.start(connection, None)
    if fetching:
        one_turn(job)
        one_turn(FetchDetails.start(connection, [f"{fetching.vendor_id}-{fetching.id}"], None))
    if work_off(job).status == "waiting":
        decide(job, APPROVED)
    return work_off(job)


def unnamed(holdings, fetched):
    """Without the fetched package's name, which the fetch may rightly have brought up to date."""
    number = fetched and str(fetched.id)
    return {(*key[:3], "" if key[2] == number else key[3], key[4]): rows for key, rows in holdings.items()}


def test_every_route_leads_to_the_vendors_holdings(db, settings):
    settings.HOLDINGSIQ_PAGE_SIZE = 10
    converges()


# Shrinking would take minutes, since each example runs a dozen jobs.
@settings(max_examples=6, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
@given(switches, rounds)
def converges(switches, rounds):
    empty_database()
    with Simulator(HOLDINGS, switches=switches) as simulator:
        followers = [connect(simulator, strategy, strategy=strategy) for strategy in ("deltas", "classic")]
        for connection in followers:
            sync(connection)
        for changes, faults, days, fetched in rounds:
            for change, place in changes:
                getattr(simulator.vendor, change)(place)
            simulator.reports.age(timedelta(days=days))
            simulator.faults[:] = faults
            package = None if fetched is None else simulator.vendor.package(simulator.vendor.package_number(fetched))
            for connection in followers:
                before = held(connection)
                job = approved_sync(connection, package)
                if job.status == "successful":
                    assert held(connection) == at_vendor(simulator)
                else:
                    assert unnamed(held(connection), package) == unnamed(before, package)

        simulator.faults.clear()
        simulator.switches.failing_snapshots = 0
        simulator.reports.age(timedelta())
        for connection in [*followers, connect(simulator, "fresh")]:
            assert approved_sync(connection).status == "successful"
            assert held(connection) == at_vendor(simulator)
            assert not connection.packages.filter(row_count__gt=0, selected=False).exists()
