"""Real workers, several processes, kills and races."""

from concurrent import futures

import psutil
from django.db import transaction

from catalog.edits import log
from catalog.edits.jobs import start_undo
from catalog.edits.models import LogEntry
from catalog.models import Record
from catalog.store import lock_catalog, prefetching, rows
from common import bulk
from imports import batches
from jobs.models import Job, Status
from jobs.submit import cancel
from jobs.waiting import wait
from tests.catalog.records import authority
from tests.imports.support import marc, outcomes, run_import, run_undo, stored_bytes, story_of, submit_import
from tests.support import eventually

COUNT = 3 * batches.BATCH_RECORDS + 1


def names(count, note="", distinct=None):
    return [authority(f"010   $an{n % (distinct or count)}", f"100 1 $aName {n}{note}") for n in range(count)]


def test_the_result_does_not_depend_on_the_number_of_processes(db, monkeypatch, settings):
    monkeypatch.setattr(batches, "BATCH_RECORDS", 5)
    stories = []
    for settings.IMPORT_PROCESSES in (0, 3):
        job = run_import(names(60, distinct=7))
        stories.append(story_of(job))
        run_undo(job)
    assert job.counts == {"created": 7, "updated": 53}
    assert stories[0] == stories[1]
    assert not [child for child in psutil.Process().children() if child.cmdline() == psutil.Process().cmdline()]


def test_a_killed_worker_resumes_with_the_same_counts_and_leaves_no_process(workers):
    job = submit_import(names(COUNT, distinct=COUNT - 100))
    while True:  # Take the lock in turn with the import, so that it is held up between two batches.
        with transaction.atomic():
            lock_catalog()
            if not (done := Job.objects.get(pk=job.pk).total):
                continue
            assert done < COUNT
            [horse] = [c for w in psutil.Process(workers.pid).children() for c in w.children() if c.children()]
            readers = horse.children()
            horse.kill()
            eventually(lambda: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in readers))  # noqa: B023
            break
    job = wait(job)
    assert (job.status, job.counts) == (Status.SUCCESSFUL, {"created": COUNT - 100, "updated": 100})
    assert outcomes(job) == ["created"] * (COUNT - 100) + ["updated"] * 100
    assert Record.objects.count() == COUNT - 100


def test_small_files_wait_for_a_large_one_and_a_reload_for_an_undo(workers):
    loaded, deleted = (
        names(COUNT),
        [authority(f"010   $an{n}", f"100 1 $aName {n}", status="d") for n in range(100, 200)],
    )
    jobs = [submit_import(each) for each in (loaded, names(100, "b"), deleted)]
    assert [job.is_large for job in jobs] == [True, False, False]
    assert [wait(job).counts for job in jobs] == [{"created": COUNT}, {"updated": 100}, {"deleted": 100}]

    undo, again = start_undo(jobs[0], None), submit_import(loaded[-50:])
    assert [wait(job).counts for job in (undo, again)] == [{"restored": COUNT - 200, "skipped": 200}, {"created": 50}]
    assert Record.objects.live().count() == 150


def test_a_cancelled_import_can_be_undone(work, monkeypatch, settings):
    monkeypatch.setattr(batches, "BATCH_RECORDS", 5)
    settings.IMPORT_PROCESSES = 0
    run_import(names(3))
    before = stored_bytes()
    job = submit_import(names(20, "b"))
    with monkeypatch.context() as patch:
        patch.setattr(log, "write", lambda *arguments, real=log.write: (real(*arguments), cancel(job)))
        work(job)
    assert (job.status, job.counts) == (Status.CANCELLED, {"created": 2, "updated": 3})
    assert work(start_undo(job, None)).counts == {"restored": 5}
    assert stored_bytes() == before


def test_the_commands_import_undo_and_write_the_records_to_correct(kbapp, tmp_path):
    path = tmp_path / "names.mrc"
    path.write_bytes(marc(names(2)) + marc(names(1))[:40])
    result = kbapp("import_marc", path, "--json", "--output", tmp_path / "out")
    job = result.json["job"]
    zero = dict.fromkeys(("updated", "unchanged", "deleted", "skipped", "ambiguous"), 0)
    assert (result.returncode, result.json["counts"]) == (3, {"created": 2, "failed": 1, **zero})
    assert result.json["files"] == [str(tmp_path / "out" / f"job-{job}-{name}") for name in ("failed.mrc", "log.csv")]
    undone = kbapp("undo_import", job, "--json")
    assert (undone.returncode, undone.json["counts"]) == (0, {"restored": 2, "skipped": 0})
    refused = kbapp("import_marc", path, "--profile", "nonesuch")
    assert (refused.returncode, "nonesuch" in refused.stderr) == (2, True)
    assert LogEntry.objects.count() == 5


def test_prefetching_reads_a_batchs_records_and_headings_and_changes_no_result(db, monkeypatch, settings, tmp_path):
    def noted(replaced, coming, real=prefetching.prefetch):
        real(replaced := sorted(replaced), coming)
        keys = [key for each in coming for key in rows.heading_keys(each.heading_rows)]
        (tmp_path / "prefetched").write_text(repr((replaced, keys)))

    def take_in(self, number, real=batches.ReadAhead._take_in):
        futures.wait(self._reading)
        return real(self, number), eventually((tmp_path / "prefetched").exists)

    settings.IMPORT_PROCESSES = 1
    run_import(names(3))
    assert not prefetching.is_worthwhile()
    bulk.execute("SET effective_cache_size = '8kB'")
    monkeypatch.setattr(batches, "BATCH_RECORDS", 2)
    monkeypatch.setattr(prefetching, "prefetch", noted)
    monkeypatch.setattr(batches.ReadAhead, "_take_in", lambda *given: take_in(*given)[0])
    try:
        assert run_import(names(4, "b")).counts == {"updated": 3, "created": 1}
    finally:
        bulk.execute("RESET effective_cache_size")
    third = Record.objects.get(label="Name 2b").id
    assert (tmp_path / "prefetched").read_text() == repr(([third], ["pname 2b", "pname 3b"]))
