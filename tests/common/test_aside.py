import time
from contextlib import closing

import pytest
from django.db import transaction

from common import aside
from common.bulk import execute, fetch


@pytest.fixture
def second(db):
    with closing(aside.SecondConnection()) as second:
        yield second


def backend():
    return fetch("SELECT pg_backend_pid()")[0][0]


def test_tasks_share_a_connection_of_their_own_until_it_is_closed(db):
    with closing(aside.SecondConnection()) as second:
        [theirs] = {second.submit(backend).result() for _ in range(2)}
    assert theirs not in (None, backend())
    deadline = time.monotonic() + 10
    while fetch("SELECT FROM pg_stat_activity WHERE pid = %s", [theirs]):
        assert time.monotonic() < deadline


def test_a_task_that_waits_for_the_job_gives_up(second, monkeypatch):
    monkeypatch.setattr(aside, "LONGEST_WAIT_FOR_A_LOCK", "10ms")
    with transaction.atomic():
        execute("LOCK linking_cue")
        assert second.submit(lambda: fetch("TABLE linking_cue")).result() is None
    assert second.submit(lambda: fetch("TABLE linking_cue")).result() == []


def test_a_lost_connection_costs_one_task(second):
    fetch("SELECT pg_terminate_backend(%s, 10000)", [second.submit(backend).result()])
    assert [second.submit(lambda: fetch("SELECT 1")).result() for _ in range(2)] == [None, [(1,)]]


def test_a_fault_of_ours_is_not_hidden(second):
    with pytest.raises(ZeroDivisionError):
        second.submit(lambda: 1 / 0).result()
