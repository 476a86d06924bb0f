"""Both strategies when the vendor behaves."""

from datetime import timedelta

import pytest
from django.utils import timezone

from holdings.holdingsiq.jobs import SyncHoldings
from holdings.holdingsiq.models import Renaming
from holdings.holdingsiq.simulator import API_KEY, Fault
from holdings.models import Holding, HoldingChange, LocalData
from jobs import dispatch
from jobs.models import Job
from tests.holdings.holdingsiq.support import (
    at_vendor,
    connect,
    held,
    one_turn,
    requests_like,
    scheduled_sync,
    sync,
    versions,
)


def change_five_ways(vendor):
    vendor.select(9)
    vendor.move_url(20)
    vendor.unselect(21)
    vendor.add_range(22)
    vendor.drop_range(23)


@pytest.mark.parametrize(("strategy", "method"), [("automatic", "Delta"), ("classic", "Classic snapshot")])
def test_a_sync_writes_only_what_changed(simulator, connection, strategy, method):
    connection.note(strategy=strategy)
    simulator.vendor.add_range(23)
    assert sync(connection).counts == {"added": 40, "updated": 0, "removed": 0, "unchanged": 0}
    assert held(connection) == at_vendor(simulator)
    before = versions()

    change_five_ways(simulator.vendor)
    job = sync(connection)

    assert (job.result["method"], job.counts) == (method, {"added": 1, "updated": 3, "removed": 1, "unchanged": 36})
    assert held(connection) == at_vendor(simulator)
    touched = set(HoldingChange.objects.filter(job_id=job.pk).values_list("holding", flat=True))
    assert {pk for pk, version in versions().items() if version != before.get(pk)} == touched
    assert len(touched) == 5


def test_a_delta_downloads_no_snapshot_and_moves_the_transaction_on(simulator, loaded):
    first = loaded.transaction_id
    change_five_ways(simulator.vendor)
    sync(loaded)
    assert list(simulator.reports.transactions) == [first, loaded.transaction_id]
    assert requests_like(simulator, f"GET /reports/holdings/transactions/{loaded.transaction_id}?") == []


def test_a_deleted_row_does_not_bring_back_its_packages_former_name(simulator, loaded):
    simulator.vendor.unselect(38)
    simulator.vendor.rename_package(38)
    assert sync(loaded).result["method"] == "Delta"
    assert held(loaded) == at_vendor(simulator)


def test_a_full_reload_skips_the_delta(simulator, loaded):
    job = sync(loaded, full=True)
    assert (job.result["method"], job.counts["unchanged"], simulator.reports.deltas) == ("Full transaction", 40, {})


@pytest.mark.parametrize("still_listed", [True, False])
def test_an_expired_transaction_leads_to_a_full_load(simulator, loaded, still_listed):
    simulator.switches.list_expired = still_listed
    simulator.reports.age(timedelta(days=31))
    simulator.vendor.move_url(1)
    job = sync(loaded)
    assert (job.result["method"], job.counts["updated"]) == ("Full transaction", 1)
    assert requests_like(simulator, "POST /reports/holdings/deltas") == []


@pytest.mark.parametrize(
    ("switch", "why"),
    [({"coverage_changes": "unknown"}, "unknown change type"), ({"updated_rows": "first"}, "other coverage ranges")],
)
def test_a_delta_that_does_not_fit_leads_to_a_full_load(simulator, loaded, switch, why):
    for name, value in switch.items():
        setattr(simulator.switches, name, value)
    simulator.vendor.add_range(2)
    simulator.vendor.move_url(2)
    job = sync(loaded)
    assert job.result["method"] == "Full transaction"
    assert why in job.result["notes"][0]
    assert held(loaded) == at_vendor(simulator)


def test_a_delta_that_misses_the_vendors_count_leads_to_a_full_load(simulator, loaded):
    simulator.vendor.select(9)
    # The vendor now reports changes from a state that we never loaded.
    simulator.reports.transactions[loaded.transaction_id].selection = simulator.vendor.freeze()
    job = sync(loaded)
    assert "the delta leads to" in job.result["notes"][0]
    assert held(loaded) == at_vendor(simulator)


@pytest.mark.parametrize("refusal", ["403", "404"])
def test_without_transactions_automatic_is_classic_and_deltas_says_why(simulator, connection, refusal):
    simulator.switches.transactions = refusal
    assert sync(connection).result["method"] == "Classic snapshot"
    connection.note(strategy="deltas")
    assert "does not offer this account transactions" in sync(connection).error


def test_a_classic_sync_forgets_the_transaction(simulator, loaded):
    loaded.note(strategy="classic")
    simulator.vendor.move_url(1)
    sync(loaded)
    loaded.note(strategy="deltas")
    assert sync(loaded).result["method"] == "Full transaction"


@pytest.mark.parametrize(("minutes", "posts"), [(59, 0), (61, 1)])
@pytest.mark.parametrize("strategy", ["deltas", "classic"])
def test_a_scheduled_sync_reuses_a_fresh_snapshot(simulator, connection, strategy, minutes, posts):
    connection.note(strategy=strategy)
    simulator.reports.restage()
    simulator.reports.begin_transaction()
    simulator.reports.age(timedelta(minutes=minutes))
    assert scheduled_sync(connection).counts["added"] == 40
    assert len(requests_like(simulator, "POST")) == posts
    assert (timezone.now() - connection.synced_at) // timedelta(minutes=1) == (0 if posts else minutes)


@pytest.mark.parametrize(("minutes", "polls"), [(1, 0), (1, 3), (-30, 0)], ids=["built", "building", "clock ahead"])
@pytest.mark.parametrize("strategy", ["deltas", "classic"])
def test_sync_now_has_what_was_selected_just_before_the_click(simulator, connection, strategy, minutes, polls):
    connection.note(strategy=strategy)
    reports = simulator.reports
    reports.restage()
    key = reports.begin_transaction()
    reports.age(timedelta(minutes=minutes))
    reports.snapshot.polls_left = reports.transactions[key].polls_left = polls
    simulator.vendor.select(9)
    assert sync(connection).counts["added"] == 41


def test_sync_now_does_not_take_the_old_snapshot_while_its_status_lingers(simulator, classic, monkeypatch, work):
    simulator.reports.restage()
    simulator.reports.age(timedelta(minutes=1))
    simulator.vendor.select(9)
    with monkeypatch.context() as patch:
        patch.setattr(simulator.reports, "restage", lambda: None)
        job = SyncHoldings.start(classic, None)
        for _ in range(6):
            one_turn(job)
    simulator.reports.restage()
    assert work(job).counts["added"] == 41


def test_what_librarians_added_survives_withdrawal_and_return(simulator, loaded):
    holding = Holding.objects.get(key="100020")
    LocalData.objects.create(holding=holding, tags=["Core"])
    simulator.vendor.unselect(20)
    sync(loaded)
    assert Holding.objects.get(pk=holding.pk).withdrawn
    simulator.vendor.select(20)
    sync(loaded)
    assert Holding.objects.get(pk=holding.pk, withdrawn=False).local.tags == ["Core"]


def test_polling_starts_within_seconds_backs_off_and_frees_the_worker(simulator, connection):
    simulator.switches.build_polls = 3
    job = SyncHoldings.start(connection, None)
    turns = [one_turn(job) for _ in range(3)]
    assert [(part.state, part.checkpoint["waited"]["building"]) for part in turns] == [
        ("pending", 1),
        ("pending", 2.25),
        ("pending", 3.8125),
    ]
    assert job.stage == "Waiting for HoldingsIQ to build the snapshot"
    one_turn(job)
    assert job.status == "successful"


def test_one_sync_of_a_connection_at_a_time(simulator, connection):
    simulator.switches.build_polls = 1
    first, _ = SyncHoldings.start(connection, None), SyncHoldings.start(connection, None)
    other = SyncHoldings.start(connect(simulator, "Another"), None)
    one_turn(first)
    assert set(dispatch.due().exclude(job=first).values_list("job", flat=True)) == {other.pk}


def test_a_spent_quota_pauses_the_sync_which_resumes_at_the_same_page(simulator, classic, work):
    simulator.switches.quota = 7
    job = SyncHoldings.start(classic, None)
    for _ in range(15):
        one_turn(job)
    assert (job.status, job.stage[:33]) == ("in_progress", "Paused, and will resume by itself")
    simulator.switches.quota = None
    assert work(job).status == "successful"
    assert held(classic) == at_vendor(simulator)
    assert simulator.requests.count("GET /holdings?format=kbart2&count=12&offset=1") == 1
    assert classic.requests_today == len(simulator.requests)


@pytest.mark.parametrize("status", ["401", "403"])
def test_refused_credentials_stop_the_sync_and_the_key_shows_nowhere(simulator, connection, status, caplog):
    caplog.set_level("DEBUG")
    simulator.faults.append(Fault(status))
    job = sync(connection)
    assert (job.status, simulator.requests) == ("failed", ["GET /"])
    assert "Check the customer ID and the API key" in job.error
    assert API_KEY not in f"{list(Job.objects.values())} {vars(connection)} {caplog.text}"


def test_a_sync_never_changes_anything_at_the_vendor(simulator, loaded):
    sync(loaded)
    loaded.note(strategy="classic")
    sync(loaded)
    assert {request for request in simulator.requests if not request.startswith("GET")} == {
        "POST /holdings",
        "POST /reports/holdings?format=kbart2",
        "POST /reports/holdings/deltas",
    }


@pytest.mark.parametrize("full", [False, True])
def test_a_renamed_package_is_listed_as_a_change(simulator, loaded, client_for, admin, full):
    old = simulator.vendor.package(0).name
    simulator.vendor.rename_package(0)
    job = sync(loaded, full=full)
    sync(loaded, full=full)
    new = simulator.vendor.package(0).name
    assert list(Renaming.objects.values_list("job_id", "package__name", "old", "new")) == [(job.pk, new, old, new)]
    assert f'"Was">{old}<' in client_for(admin).get(job.get_absolute_url()).text
    assert "1 renamed" in client_for(admin).get(loaded.get_absolute_url()).text


def test_a_renamed_provider_is_listed_once(simulator, loaded):
    old = simulator.vendor.package(0).vendor_name
    for place in simulator.vendor.selected():
        if simulator.vendor.rows_at(place)[0]["vendor_name"] == old:
            simulator.vendor.override(place, vendor_name="Merged Press")
    sync(loaded)
    assert list(Renaming.objects.values_list("package", "old", "new")) == [(None, old, "Merged Press")]
