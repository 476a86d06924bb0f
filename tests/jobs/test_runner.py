import hashlib
from unittest import mock

import pytest

from accounts.models import AuditEntry
from common.errors import InputError
from jobs import dispatch, lifecycle, runner
from jobs.kinds import UnknownKind
from jobs.models import Job, Part
from jobs.submit import cancel, decide, run_again, submit
from kbapp import home
from tests.jobs.sample import Sample, applied
from tests.support import files_of


def stored_files():
    return [path for path in (*home.FILES.rglob("*"), *home.SCRATCH.rglob("*")) if path.is_file()]


def test_a_job_ends_with_its_counts_and_a_described_file(work):
    job = work(submit(Sample, {}, None))

    assert (job.status, job.outcomes, job.total) == ("successful", {"written": 3, "failed": 0}, 3)
    assert files_of(job) == {"numbers.txt": b"0 1 2"}
    assert [(f.size, f.rows, f.sha256) for f in job.downloads] == [(5, 3, hashlib.sha256(b"0 1 2").hexdigest())]
    assert applied(job, "cleaned") == ["successful"]


def test_a_failed_row_means_completed_with_errors(work):
    job = work(submit(Sample, {"then": "count a failure"}, None))

    assert (job.status, job.total) == ("completed_with_errors", 4)
    assert job.tiles == [("Total", 4, False), ("Written", 3, False), ("Rows that failed", 1, True)]


@pytest.mark.parametrize(
    ("then", "error"),
    [
        ("refuse", "That will not do."),
        ("refuse in unstorable text", "a?"),
        ("fill the disk", "The server's disk is full. Free some space, then run the job again."),
        ("crash", "Something went wrong inside kbapp. The server log has the details, at job={}."),
    ],
)
def test_a_failure_gives_a_reason_and_leaves_no_file(work, then, error):
    job = work(submit(Sample, {"then": then}, None))

    assert (job.status, job.error) == ("failed", error.format(job.pk))
    assert stored_files() == []
    assert applied(job, "cleaned") == ["failed"]


def test_a_job_of_an_unknown_kind_fails_once_and_can_be_seen(work, client_for, admin):
    job = submit(Sample, {}, None)
    Job.objects.update(kind="from_a_later_release")
    client = client_for(admin)

    assert (work(job).status, job.error, job.parts.get().attempt) == ("failed", UnknownKind.message, 1)
    assert job.description in client.get("/jobs/").text
    assert job.error in client.get(job.get_absolute_url()).text
    assert client.post(f"/jobs/{job.pk}/run-again/").status_code == 400


def test_a_part_delivered_twice_runs_once(work):
    job = work(submit(Sample, {}, None))

    runner.work(job.parts.get().pk)

    assert applied(job) == ["0", "1", "2"]


def test_the_main_part_waits_for_the_others(work):
    job = work(submit(Sample, {"parts": [{"name": "a"}, {"name": "b"}]}, None))

    assert files_of(job) == {"a": b"a", "b": b"b", "numbers.txt": b"0 1 2"}


def test_one_failed_part_fails_the_job_and_takes_back_the_others_files(work):
    job = work(submit(Sample, {"parts": [{"name": "a"}, {"name": "b", "then": "refuse"}, {"name": "c"}]}, None))

    assert (job.status, job.error, applied(job), stored_files()) == ("failed", "That will not do.", [], [])


def test_a_postponed_job_frees_its_worker(db, work):
    job = submit(Sample, {"postpone": 60}, None)
    runner.work(job.parts.get().pk)

    assert not dispatch.due().exists()
    assert work(job).status == "successful"


def test_a_job_waits_visibly_for_a_decision(work):
    job = work(submit(Sample, {"ask": "Really?"}, None))
    assert (job.status, job.question) == ("waiting", "Really?")

    decide(job, "yes")

    assert (work(job).status, job.question) == ("successful", "")
    with pytest.raises(InputError, match="not waiting"):
        decide(job, "yes")


@pytest.mark.parametrize("started", [False, True])
def test_cancelling_a_job_that_no_worker_holds(work, started):
    job = submit(Sample, {"ask": "Really?"}, None)
    if started:
        work()

    cancel(job)

    assert (work(job).status, applied(job), applied(job, "cleaned")) == ("cancelled", [], ["cancelled"])


def test_jobs_with_one_key_take_turns(work):
    first = submit(Sample, {"key": "k", "ask": "Really?"}, None)
    second, unrelated = submit(Sample, {"key": "k"}, None), submit(Sample, {"key": "other"}, None)
    assert (work(second).status, work(unrelated).status) == ("scheduled", "successful")

    cancel(first)

    assert work(second).status == "successful"


def test_a_job_that_keeps_killing_its_worker_is_failed(work):
    job = submit(Sample, {}, None)
    for _ in range(lifecycle.MOST_LAPSES):
        assert lifecycle.claim(job.parts.get().pk, "")
        lifecycle.take_back(Part.objects.all())

    assert work(job).error == "The worker died 5 times at the same point. The server may be short of memory."


def test_running_again_makes_a_new_job_with_the_same_parameters(work, librarian):
    first = work(submit(Sample, {"rows": 2}, None))

    second = work(run_again(first, librarian))

    assert (second.pk != first.pk, second.created_by, files_of(second)) == (True, librarian, {"numbers.txt": b"0 1"})


def test_a_user_may_queue_only_so_many_jobs(librarian, settings):
    settings.MAX_JOBS_PER_USER = 1
    submit(Sample, {}, librarian)

    with pytest.raises(InputError, match="1 unfinished jobs, which is the limit"):
        submit(Sample, {}, librarian)


def test_after_a_kill_during_the_clean_up_the_work_is_not_done_again(work):
    job = submit(Sample, {}, None)
    with mock.patch.object(Sample, "clean_up", side_effect=SystemExit), pytest.raises(SystemExit):
        work()
    with pytest.raises(InputError, match="too late"):
        cancel(job)
    lifecycle.take_back(Part.objects.all())

    with mock.patch.object(Sample, "run", side_effect=FileNotFoundError("The working data is gone.")):
        work(job)

    assert (job.status, applied(job, "cleaned")) == ("successful", ["successful"])
    assert files_of(job) == {"numbers.txt": b"0 1 2"}


def test_a_part_that_fails_as_the_main_one_ends_still_fails_the_job(work):
    def run(self, run):
        with run.step() as step:
            step.add_parts([{"name": "a", "then": "refuse"}])
        runner.work(run.job.parts.get(number=1).pk)

    with mock.patch.object(Sample, "run", run):
        job = work(submit(Sample, {}, None))

    assert (job.status, job.error) == ("failed", "That will not do.")


def test_a_broken_connection_is_no_failure_even_once_it_is_open_again(work):
    job = work(submit(Sample, {"then": "lose the connection"}, None))

    assert (job.status, job.ending, job.parts.get().state) == ("in_progress", "", "running")


def test_foreign_keys_are_checked_before_the_job_is_locked(work, caplog):
    def run(self, run):
        with mock.patch.object(lifecycle, "lock", side_effect=AssertionError), run.step():
            AuditEntry.objects.create(user_id=10**9)

    with mock.patch.object(Sample, "run", run):
        work(submit(Sample, {}, None))

    assert "violates foreign key constraint" in caplog.text


def test_a_file_name_cannot_leave_its_folder(work):
    job = work(submit(Sample, {"name": "../a\\b\n.txt"}, None))

    assert list(files_of(job)) == [".._a_b_.txt"]
