"""The ways in which a holdings loader can lose data or hang. Most are known from FOLIO's."""

import os
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import psutil
import pytest
from django import db as database

from common.bulk import execute
from holdings.holdingsiq.jobs import SyncHoldings
from holdings.holdingsiq.models import Connection, DeltaRow
from holdings.holdingsiq.simulator import Fault
from holdings.loading import Load
from jobs.holds import APPROVED
from jobs.submit import cancel, decide
from jobs.waiting import wait
from tests.holdings.holdingsiq.support import (
    CLASSIC_PAGE,
    DELTA_PAGE,
    TRANSACTION_PAGE,
    at_vendor,
    held,
    one_turn,
    requests_like,
    scheduled_sync,
    sync,
    versions,
)
from tests.support import eventually, running


def assert_fails_and_changes_nothing(connection, message, **options):
    before = held(connection), versions(), connection.transaction_id
    job = sync(connection, **options)
    assert job.status == "failed"
    assert message in job.error
    assert (held(connection), versions(), connection.transaction_id) == before
    assert Load(job.pk).table not in database.connection.introspection.table_names()
    assert not DeltaRow.objects.exists()


@pytest.mark.parametrize("meaning", ["rows", "pages"])
def test_the_offset_is_probed_for_each_endpoint(simulator, connection, meaning):
    simulator.switches.transaction_offset = meaning
    simulator.switches.delta_offset = "pages" if meaning == "rows" else "rows"
    sync(connection)
    for place in simulator.vendor.selected():
        simulator.vendor.move_url(place)
    job = sync(connection)
    assert (job.result["method"], job.result["pages"], job.counts["updated"]) == ("Delta", 4, 40)
    assert held(connection) == at_vendor(simulator)


def test_overlapping_pages_are_rejected_though_the_count_is_right(simulator, loaded):
    simulator.switches.stable_order = False
    assert_fails_and_changes_nothing(loaded, "overlapped", full=True)


def test_one_overlap_is_overcome_by_downloading_again(simulator, classic):
    simulator.faults.append(Fault("shifted_page", CLASSIC_PAGE, skip=2))
    assert sync(classic).result["notes"] == ["Pages from HoldingsIQ overlapped, so other rows may be missing."]
    assert held(classic) == at_vendor(simulator)


def test_rows_that_the_vendor_really_repeats_are_not_an_overlap(simulator, connection):
    simulator.vendor.set_coverage(0, [(1990, 1991), *((year, year) for year in range(2000, 2014)), (1990, 1991)])
    assert sync(connection).counts["added"] == 40
    simulator.vendor.move_url(1)
    assert sync(connection).result["method"] == "Delta"


def test_the_count_is_verified_before_anything_is_withdrawn(simulator, loaded):
    transaction = simulator.reports.transactions[simulator.reports.prepare_transaction()]
    simulator.switches.total_counts = "resources"
    transaction.rows = transaction.rows[:-5]
    assert_fails_and_changes_nothing(loaded, "HoldingsIQ counts 40, but the download has", full=True)


@pytest.mark.parametrize(("times", "status"), [(1, "successful"), (2, "successful"), (1000, "failed")])
def test_a_short_last_page_is_not_trusted_for_matching_the_count(simulator, classic, times, status):
    simulator.switches.total_counts = "resources"
    for place in simulator.vendor.selected():
        simulator.vendor.set_coverage(place, [(1990, 1991)])
    simulator.vendor.add_range(0)  # 41 rows for 40 holdings, of which the fault leaves 40 rows
    simulator.faults.append(Fault("short_page", CLASSIC_PAGE, skip=4, times=times))
    assert sync(classic).status == status
    assert held(classic) == (at_vendor(simulator) if status == "successful" else {})


@pytest.mark.parametrize("kind", ["400", "404"])
@pytest.mark.parametrize("skip", [0, 4])
def test_refusals_are_not_taken_for_the_end_of_an_uncounted_transaction(simulator, loaded, kind, skip):
    simulator.switches.transaction_total = False
    simulator.faults.append(Fault(kind, TRANSACTION_PAGE, skip=skip, times=1000))
    message = "rejected the request" if kind == "400" else "3 downloads went wrong"
    assert_fails_and_changes_nothing(loaded, message, full=True)


def test_a_failed_page_is_retried_with_the_same_rows(simulator, connection):
    simulator.faults.append(Fault("504", TRANSACTION_PAGE, skip=2, times=7))
    assert sync(connection).status == "successful"
    assert held(connection) == at_vendor(simulator)
    assert sum(request.endswith("count=12&offset=2") for request in simulator.requests) == 8


def test_an_outage_that_goes_on_ends_in_a_visible_failure(simulator, loaded):
    simulator.faults.append(Fault("502", TRANSACTION_PAGE, skip=3, times=1000))
    assert_fails_and_changes_nothing(loaded, "HoldingsIQ is not working (HTTP 502", full=True)


def test_values_of_any_length_are_kept(simulator, connection):
    long = os.urandom(60_000).hex()
    simulator.vendor.override(0, publication_title=long, publisher_name=long, title_url=long, notes="a\tb\n'\\")
    assert sync(connection).status == "successful"
    assert held(connection) == at_vendor(simulator)


@pytest.mark.parametrize("full", [False, True])
def test_nul_is_dropped_and_markup_stays_text(simulator, loaded, client_for, staff, full):
    simulator.vendor.override(20, publication_title="<b>Nul\0l</b>")
    job = sync(loaded, full=full)
    assert job.counts["updated"] == 1
    assert "<ins>&lt;b&gt;Null&lt;/b&gt;</ins>" in client_for(staff).get(f"/title-changes/?job={job.pk}").text


def test_a_database_error_ends_in_a_visible_failure_with_the_old_transaction(simulator, loaded):
    simulator.vendor.select(9)
    simulator.vendor.unselect(1)
    execute("ALTER TABLE holdings_holding ADD CONSTRAINT refuses CHECK (NOT withdrawn)")
    try:
        assert_fails_and_changes_nothing(loaded, "The server log has the details")
    finally:
        execute("ALTER TABLE holdings_holding DROP CONSTRAINT refuses")


def test_an_empty_delta_is_a_success(simulator, loaded):
    job = sync(loaded)
    assert (job.status, job.result["method"], job.counts["unchanged"], job.total) == ("successful", "Delta", 40, 40)
    assert loaded.transaction_id == list(simulator.reports.transactions)[-1]


def test_a_killed_worker_resumes_from_the_last_staged_page(simulator, classic):
    simulator.faults.append(Fault("stall", CLASSIC_PAGE, skip=3))
    with running("worker", "--with-scheduler", env=os.environ | {"KBAPP_HOLDINGSIQ_PAGE_SIZE": "12"}) as worker:
        job = SyncHoldings.start(classic, None)
        eventually(lambda: job.parts.filter(checkpoint__state__rows=24).exists() and not simulator.faults[0].times)
        [horse] = [
            process
            for process in psutil.Process(worker.pid).children(recursive=True)
            if any(each.raddr and each.raddr.port == simulator.port for each in process.net_connections())
        ]
        horse.kill()
        assert wait(job).counts["added"] == 40
    assert held(classic) == at_vendor(simulator)
    pages = requests_like(simulator, "GET /holdings?format=kbart2&count=12")
    assert [page.rpartition("=")[2] for page in pages] == ["1", "13", "25", "25", "37"]


def test_readers_see_the_old_holdings_and_transaction_until_the_commit(simulator, loaded, monkeypatch):
    def read():
        try:
            return held(loaded), Connection.objects.get().transaction_id
        finally:
            database.connection.close()

    note, seen = Connection.note, []

    def note_then_read(connection, **fields):
        note(connection, **fields)
        if "transaction_id" in fields:  # the last write before the commit
            with ThreadPoolExecutor() as reader:
                seen.append(reader.submit(read).result())

    before = held(loaded), loaded.transaction_id
    monkeypatch.setattr(Connection, "note", note_then_read)
    simulator.vendor.drift(6)
    sync(loaded, full=True)
    assert seen == [before]
    assert held(loaded) == at_vendor(simulator) != before[0]


@pytest.mark.parametrize("kind", ["empty_status", "none_status"])
def test_an_empty_or_none_status_is_polled_until_a_deadline(simulator, classic, settings, kind):
    simulator.faults.append(Fault(kind, "/status", times=4))
    assert sync(classic).status == "successful"
    assert simulator.requests[2:7] == ["POST /holdings", *["GET /holdings/status"] * 4]
    settings.HOLDINGSIQ_WAIT_MINUTES = 0.2
    simulator.faults.append(Fault(kind, "/status", times=1000))
    assert_fails_and_changes_nothing(classic, "had not finished the snapshot after 0.2 minutes")


@pytest.mark.parametrize("strategy", ["deltas", "classic"])
def test_a_failed_snapshot_stops_the_sync_and_is_not_reused(simulator, connection, strategy):
    connection.note(strategy=strategy)
    simulator.switches.failing_snapshots = 1
    assert_fails_and_changes_nothing(connection, "failed to build the snapshot")
    assert sync(connection).status == "successful"
    assert len(requests_like(simulator, "POST")) == 2


def test_a_failed_delta_is_not_polled_again(simulator, loaded):
    simulator.switches.failing_deltas = 1
    simulator.vendor.move_url(1)
    job = sync(loaded)
    assert (job.result["notes"], job.counts["updated"]) == (["HoldingsIQ failed to build the delta."], 1)
    assert len(requests_like(simulator, "GET /reports/holdings/deltas")) == 1


def test_a_delta_that_is_never_finished_leads_to_a_full_load(simulator, loaded, settings):
    settings.HOLDINGSIQ_WAIT_MINUTES = 0.05
    simulator.vendor.move_url(1)
    simulator.faults.append(Fault("empty_status", "/deltas/.*/status", times=1000))
    assert sync(loaded).result["method"] == "Full transaction"
    assert held(loaded) == at_vendor(simulator)


@pytest.mark.parametrize("kind", ["400", "403", "404", "short_page"])
def test_a_delta_that_cannot_be_downloaded_leads_to_a_full_load(simulator, loaded, kind):
    simulator.vendor.drift(5)
    simulator.faults.append(Fault(kind, DELTA_PAGE, times=1000))
    assert sync(loaded).result["method"] == "Full transaction"
    assert held(loaded) == at_vendor(simulator)


@pytest.mark.parametrize("call", ["POST /reports/holdings/deltas", "/deltas/.*/status", DELTA_PAGE])
def test_a_delta_that_stays_out_of_order_leads_to_a_full_load(simulator, loaded, call):
    simulator.vendor.drift(5)
    simulator.faults.append(Fault("502", call, times=4))
    assert sync(loaded).result["method"] == "Delta"
    simulator.vendor.drift(5)
    simulator.faults.append(Fault("502", call, times=1000))
    job = sync(loaded)
    assert job.result["method"] == "Full transaction"
    assert job.result["notes"][0].startswith("The delta was not to be had. HoldingsIQ is not working (HTTP 502")
    assert held(loaded) == at_vendor(simulator)


@pytest.mark.parametrize(("dropped", "full"), [(11, False), (11, True), (40, False), (40, True)])
def test_a_large_drop_waits_for_approval(simulator, loaded, work, dropped, full):
    before = held(loaded)
    for place in simulator.vendor.selected()[:dropped]:
        simulator.vendor.unselect(place)
    job = sync(loaded, full=full)
    assert (job.status, held(loaded)) == ("waiting", before)
    assert f"withdraw {dropped} of 40 holdings" in job.question
    decide(job, APPROVED)
    assert work(job).counts["removed"] == dropped
    assert held(loaded) == at_vendor(simulator)


def test_a_drop_of_ten_needs_no_review(simulator, loaded):
    for place in simulator.vendor.selected()[:10]:
        simulator.vendor.unselect(place)
    assert sync(loaded).status == "successful"


@pytest.mark.parametrize(("percent", "status"), [(49, "waiting"), (50, "successful")])
def test_the_share_that_needs_no_review_is_a_setting(simulator, loaded, settings, percent, status):
    settings.HOLDINGSIQ_REVIEW_PERCENT = percent
    for place in simulator.vendor.selected()[:20]:
        simulator.vendor.unselect(place)
    assert sync(loaded).status == status


def test_the_command_does_not_queue_behind_a_held_sync_and_can_approve_in_advance(simulator, loaded, work, kbapp):
    for place in simulator.vendor.selected()[:20]:
        simulator.vendor.unselect(place)
    waiting = sync(loaded)
    refused = kbapp("sync_holdings", loaded.name, "--approve")
    assert (refused.returncode, loaded.current_sync, loaded.syncs.count()) == (1, waiting, 2)
    assert f"decide {waiting.pk} approve" in refused.stderr
    cancel(waiting)
    work(waiting)
    assert kbapp("sync_holdings", loaded.name, "--approve", "--json").json["counts"]["removed"] == 20


def test_a_discarded_snapshot_changes_nothing_and_is_not_reused(simulator, loaded, work):
    dropped = simulator.vendor.selected()[:20]
    for place in dropped:
        simulator.vendor.unselect(place)
    job = sync(loaded)
    cancel(job)
    assert (work(job).status, len(held(loaded))) == ("cancelled", 40)
    for place in dropped:
        simulator.vendor.select(place)
    assert sync(loaded).counts["unchanged"] == 40


def test_on_409_the_running_transaction_is_found_and_followed(simulator, connection):
    running_one = simulator.reports.begin_transaction()
    simulator.reports.age(timedelta(days=2))  # too old to be followed without asking for a new one
    simulator.reports.transactions[running_one].polls_left = 3
    assert scheduled_sync(connection).status == "successful"
    assert requests_like(simulator, "POST") == ["POST /reports/holdings?format=kbart2"]
    assert connection.transaction_id == running_one


def test_on_409_the_running_classic_snapshot_is_followed(simulator, classic):
    simulator.switches.build_polls = 3
    simulator.reports.restage()
    theirs = simulator.reports.snapshot
    simulator.faults.append(Fault("none_status", "/status"))
    assert scheduled_sync(classic).status == "successful"
    assert (requests_like(simulator, "POST"), simulator.reports.snapshot) == (["POST /holdings"], theirs)


def test_only_a_stuck_snapshot_is_forced_out(simulator, classic):
    simulator.reports.restage()
    simulator.reports.age(timedelta(days=2))
    simulator.reports.snapshot.polls_left = 10_000
    assert sync(classic).status == "successful"
    assert requests_like(simulator, "POST") == ["POST /holdings?force=true"]


def test_a_post_whose_answer_was_lost_is_not_repeated(simulator, connection):
    simulator.faults.append(Fault("lost_reply", "POST"))
    assert sync(connection).status == "successful"
    assert len(simulator.reports.transactions) == 1


@pytest.mark.parametrize("build_polls", [0, 2])
def test_a_snapshot_swapped_mid_download_is_rejected(simulator, classic, build_polls):
    simulator.switches.build_polls = build_polls
    simulator.faults.append(Fault("swap", CLASSIC_PAGE, skip=3))
    assert "replaced" in sync(classic).result["notes"][0]
    assert held(classic) == at_vendor(simulator)


@pytest.mark.parametrize("total_counts", ["rows", "resources"])
def test_every_range_is_kept_even_across_pages(simulator, connection, total_counts):
    simulator.switches.total_counts = total_counts
    for place in range(6):  # journals and books alike
        simulator.vendor.set_coverage(place, [(year, year + 1) for year in range(1990, 2005, 3)])
    sync(connection)
    assert held(connection) == at_vendor(simulator)
    assert sum(len(rows) == 5 for rows in held(connection).values()) == 6


def test_a_cancelled_download_leaves_nothing_behind(simulator, classic, work):
    simulator.switches.quota = 7
    job = SyncHoldings.start(classic, None)
    one_turn(job)
    assert Load(job.pk).table in database.connection.introspection.table_names()
    cancel(job)
    assert (work(job).status, held(classic)) == ("cancelled", {})
    assert Load(job.pk).table not in database.connection.introspection.table_names()
