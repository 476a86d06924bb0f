"""An export shows the catalogue at one moment, whatever is written while it runs."""

import csv
import io
from contextlib import ExitStack
from itertools import count

import pytest

from catalog import store
from catalog.models import Record
from catalog.search import engine, results
from catalog.search.lists import id_lists
from common.bulk import fetch
from jobs import lifecycle
from jobs.models import Status
from jobs.run import LeaseLost, Run
from jobs.submit import cancel
from tests.catalog import records
from tests.changes.support import committed_late
from tests.exports.marc.support import bib, counts_of, marc_of, record_files, stored, submitted
from tests.support import eventually

SOURCES = {
    "all": {},
    "words": {"source": "search", "record_type": "bib", "search": "q=wanted"},
    "query": {"source": "search", "record_type": "bib", "query": "245$a contains wanted"},
    "list": {"ids": [f"b{number}" for number in range(7)]},
}


@pytest.fixture
def rows(db, settings, monkeypatch):
    settings.MARC_PART_RECORDS = 2
    monkeypatch.setattr(id_lists, "BATCH_SIZE", 3)
    monkeypatch.setattr(results, "ID_BATCH", 3)
    long = "505 0 $a" + "x" * 9_900
    rows = stored(*[bib(f"b{number}", "Wanted", *[long] * (number == 4)) for number in range(7)])
    monkeypatch.setattr(engine, "BATCH_SIZE", rows[2].id)
    return rows


def revise(rows, revision):
    """As one batch of an import: it changes all, some twice, takes two out of every source, and adds one."""
    changes = [records.change(bib(f"b{n}", f"Wanted {revision}"), row.id) for n, row in enumerate(rows)]
    changes += [
        records.change(bib("b5", "Wanted", status="d"), rows[5].id),
        records.change(bib("other", "Other", status="d"), rows[6].id),
        records.change(bib(f"new{revision}", "Wanted")),
    ]
    store.write(changes, None)


def before_each_step(monkeypatch, act):
    """`act` gets the step's number."""
    step, numbers = Run.step, count(1)
    monkeypatch.setattr(Run, "step", lambda run: (act(next(numbers)), step(run))[1])


@pytest.mark.parametrize("source", SOURCES)
def test_every_part_has_the_records_as_they_were_at_the_start(work, rows, monkeypatch, source):
    before_each_step(monkeypatch, lambda number: revise(rows, number))

    job = work(submitted(**SOURCES[source]))

    assert [*record_files(job).values()] == [marc_of(*rows[start : start + 2]) for start in range(0, 7, 2)]
    assert counts_of(job) == {"exported": 7}


def test_a_table_shows_one_moment(work, rows, monkeypatch):
    before_each_step(monkeypatch, lambda number: revise(rows, number))
    [data] = record_files(work(submitted(format="csv", columns="001,title,status"))).values()
    assert [*csv.reader(io.StringIO(data.decode()))][1:] == [[f"b{n}", "Wanted", "Live"] for n in range(7)]


def test_a_batch_that_was_uncommitted_at_the_start_is_left_out_whole(work, rows, monkeypatch):
    with ExitStack() as importing:
        importing.enter_context(committed_late(lambda: revise(rows, 1)))
        before_each_step(monkeypatch, lambda _: importing.close())
        job = work(submitted())
    assert b"".join(record_files(job).values()) == marc_of(*rows)


@pytest.mark.parametrize(("fatal_step", "has_chosen"), [(2, False), (3, False), (6, True), (9, True)])
@pytest.mark.parametrize("source", ["all", "list"])
def test_a_resumed_export_shows_one_moment(work, rows, monkeypatch, source, fatal_step, has_chosen):
    def die(number):
        if number == fatal_step:
            raise LeaseLost

    before_each_step(monkeypatch, die)
    job = work(submitted(**SOURCES[source]))
    assert not job.is_finished
    revise(rows, 1)

    lifecycle.take_back(job.parts.all())
    work(job)

    afterwards = list(Record.objects.live().order_by("id"))[: 5 if source == "list" else 6]
    expected = rows if has_chosen else afterwards
    assert b"".join(record_files(job).values()) == marc_of(*expected)
    assert job.is_completed
    assert counts_of(job) == {"exported": len(expected)} | ({"not_found": 2} if len(expected) == 5 else {})


def test_cancelling_while_the_records_are_chosen_lets_the_snapshot_go(work, rows, monkeypatch):
    def snapshots():
        return fetch("SELECT count(*) FROM pg_stat_activity WHERE query = 'SELECT pg_export_snapshot()'")[0][0]

    job, seen = submitted(), []
    before_each_step(monkeypatch, lambda _: (seen.append(snapshots()), cancel(job)))

    assert (work(job).status, seen[0]) == (Status.CANCELLED, 1)
    eventually(lambda: not snapshots(), seconds=10)
