"""Jobs that write the same data run in the order submitted."""

from typing import TypedDict

import msgspec
import pytest

from jobs import dispatch, lifecycle, runner
from jobs.kinds import JobKind
from jobs.models import Job
from jobs.run import Run
from jobs.submit import cancel, decide, run_again, submit
from tests.jobs.sample import Sample, Writer, applied

pytestmark = pytest.mark.usefixtures("db")


def startable():
    return [part.job for part in dispatch.due()]


def test_a_small_job_waits_for_an_earlier_large_one_without_a_worker_and_says_so(client_for, api_for, admin):
    large, small, other = submit(Writer, {"large": True}, None), submit(Writer, {}, None), submit(Sample, {}, None)
    assert startable() == [large, other]
    lifecycle.claim(large.parts.get().pk, "")
    assert startable() == [other]
    assert f"job {large.pk}: Some numbers</a>" in client_for(admin).get(small.get_absolute_url()).text
    assert api_for(admin).get(f"/api/jobs/{small.pk}").json()["waits_for"] == large.pk


def test_a_held_job_blocks_only_the_later_jobs_of_its_own_source(work):
    held = submit(Writer, {"key": "Springer", "ask": "Sure?"}, None)
    same, other = submit(Writer, {"key": "Springer"}, None), submit(Writer, {"key": "Wiley"}, None)
    assert (work(held).status, work(same).status, work(other).status) == ("waiting", "scheduled", "successful")
    assert dispatch.awaited_by(same) == held

    running, later = submit(Writer, {}, None), submit(Writer, {}, None)
    part = lifecycle.claim(running.parts.get().pk, "")
    decide(held, "yes")
    assert startable() == []
    runner._work_on(part)
    work()
    assert list(Job.objects.order_by("ended_at")) == [other, running, held, same, later]


def test_a_resumed_job_goes_to_the_back_of_the_queue_and_on_from_its_checkpoint(work, monkeypatch):
    job = submit(Writer, {}, None)
    with monkeypatch.context() as patch:
        patch.setattr(Run, "_save", lambda *given, real=Run._save: (cancel(job), real(*given)))
        assert (work(job).status, applied(job)) == ("cancelled", ["0"])
    waiting = submit(Writer, {}, None)
    assert run_again(job, None) == job
    assert startable() == [waiting]
    assert (work(job).status, job.counts, applied(job)) == ("successful", {"written": 3}, ["0", "1", "2"])
    assert not job.was_cancelled_too_late


def test_a_cancel_that_came_too_late_says_so(work, monkeypatch, client_for, admin):
    job = submit(Sample, {}, None)
    monkeypatch.setattr(Sample, "run", lambda self, run: cancel(job))
    assert work(job).status == "successful"
    assert "The cancel came too late" in client_for(admin).get(job.get_absolute_url()).text


def test_parameters_must_have_their_declared_type():
    class Counting(TypedDict):
        rows: int

    class Typed(JobKind[Counting]):
        pass

    Typed().check({"rows": 1})
    with pytest.raises(msgspec.ValidationError, match="rows"):
        Typed().check({"rows": "many"})
