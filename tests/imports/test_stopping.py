"""An import that is cancelled, fails or meets too many broken records."""

import errno
import gzip
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest
from django.db import connections, transaction

from catalog import store
from catalog.edits import log
from catalog.models import Record
from catalog.store import locking
from catalog.store.preparation import prepare
from common.errors import InputError
from imports import batches, loading
from jobs.models import Job
from jobs.submit import cancel, run_again
from tests.catalog.records import bib
from tests.imports.support import live_records, log_of, marc, run_import, run_undo, submit_import

BOOKS = [bib(f"245 10$aTitle {number}") for number in range(7)]


@pytest.fixture(autouse=True)
def small_batches(db, monkeypatch, settings):
    monkeypatch.setattr(batches, "BATCH_RECORDS", 2)
    settings.IMPORT_PROCESSES = 0


def at_the_second_batch(action):
    def write(job_id, position, entries, real=log.write):
        real(job_id, position, entries)
        if (job_id, position) == (Job.objects.earliest("pk").pk, 3):
            action()

    return patch.object(log, "write", write)


def fill_the_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(("stop", "loaded"), [("cancelled", 4), ("failed", 2)])
def test_run_again_resumes_where_it_stopped_and_one_undo_covers_both_parts(work, stop, loaded):
    job = submit_import(BOOKS, "create-all")
    with at_the_second_batch(fill_the_disk if stop == "failed" else lambda: cancel(job)):
        assert (work(job).status, job.total) == (stop, loaded)
    resumed = work(run_again(job, None))
    assert (resumed, resumed.status, resumed.error, resumed.counts) == (job, "successful", "", {"created": 7})
    assert [each.label for each in log_of(job)] == [f"Title {number}" for number in range(7)]
    assert (run_undo(resumed).counts, live_records()) == ({"restored": 7}, [])


@pytest.mark.parametrize(("answer", "left"), [("keep", 4), ("undo", 0)])
def test_cancel_asks_whether_to_keep_what_is_loaded(work, client_for, admin, answer, left):
    job, client = submit_import(BOOKS, "create-all"), client_for(admin)
    assert f'href="/edits/{job.pk}/cancel/"' in client.get(job.get_absolute_url()).text
    assert "Stop and undo it" in client.get(f"/edits/{job.pk}/cancel/").text
    with at_the_second_batch(lambda: in_another_thread(client.post, f"/edits/{job.pk}/cancel/", {answer: "true"})):
        assert (work(job).status, len(live_records())) == ("cancelled", left)
    assert (work(run_again(job, None)).counts, len(live_records())) == ({"created": 7}, 7)


def in_another_thread(function, *arguments):
    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(function, *arguments).result()
        finally:
            pool.submit(connections.close_all)


def test_a_dry_run_that_stops_leaves_nothing(work):
    job = submit_import(BOOKS, dry_run=True)
    with at_the_second_batch(fill_the_disk):
        assert (work(job).status, job.counts, log_of(job), Record.objects.count()) == ("failed", {}, [], 0)


def test_a_page_does_not_wait_long_for_a_job_that_holds_the_catalogue(monkeypatch):
    monkeypatch.setattr(locking, "PAGE_WAITS_SECONDS", 0.01)
    with transaction.atomic():
        store.lock_catalog()
        with pytest.raises(InputError, match="A large job is using the catalogue"):
            in_another_thread(transaction.atomic(store.lock_for_page))


def test_a_file_of_broken_records_stops_at_the_limit(work, monkeypatch):
    monkeypatch.setattr(loading, "MOST_FAILED", 3)
    job = work(submit_import(gzip.compress(marc(BOOKS[:2]) + b"00026nam a2200025   4500x\x1d" * 1000)))
    assert (job.status, job.counts) == ("failed", {"created": 2, "failed": 4})
    assert job.error.startswith("More than 3 records could not be read, so the import stopped after record 6 of 1,002.")


def test_a_blank_type_of_record_is_a_bib_only_with_a_title():
    records = [bib("245 10$aEmma"), bib("100 1 $aAusten, Jane")]
    for record in records:
        record.leader = f"{record.leader[:6]} {record.leader[7:]}"
    assert [(entry.outcome, entry.record_type) for entry in log_of(run_import(records))] == [
        ("created", "bib"),
        ("failed", ""),
    ]


def test_an_unknown_type_of_record_is_not_taken_for_a_bib():
    odd = bib("245 10$aEmma")
    odd.leader = f"{odd.leader[:6]}9{odd.leader[7:]}"
    [entry] = log_of(run_import([odd]))
    assert (entry.outcome, entry.reason.partition(".")[0]) == (
        "failed",
        "Leader/06 is “9”, which is no MARC 21 type of record",
    )
    with pytest.raises(ValueError, match="keeps no records of type"):
        prepare(odd, store.current_plan())


def test_a_second_colleagues_resume_or_run_for_real_starts_nothing(work, client_for, admin):
    job, client = submit_import(BOOKS, "create-all"), client_for(admin)
    with at_the_second_batch(lambda: cancel(job)):
        work(job)
    assert 'name="resume"' in client.get(job.get_absolute_url()).text
    dry = run_import(BOOKS[:1], "create-all", dry_run=True)
    for _ in range(2):
        client.post(f"/jobs/{job.pk}/run-again/", {"resume": "true"})
        client.post(f"/edits/{dry.pk}/run-for-real/")
        work()
    assert (Job.objects.count(), len(live_records())) == (3, 8)
