import random
from unittest.mock import Mock
from uuid import UUID

import pytest
from django.db import OperationalError

from catalog import store
from catalog.models import Record
from common import aside
from exports.marc import id_lists, uuids
from tests.exports.marc.support import authority, bib, counts_of, marc_of, record_files, stored, submitted

LOWEST, HIGHEST = str(UUID(int=0)), str(UUID(int=2**128 - 1))


def with_uuids(number, source_uuid, uuid):
    return bib(number, "Title", f"999 ff$s{source_uuid}$i{uuid}")


@pytest.mark.parametrize("at_once", [2, 7, 1000])
@pytest.mark.parametrize("has_highest", [False, True])
def test_an_index_that_is_read_whole_gives_the_same_answers(db, monkeypatch, at_once, has_highest):
    monkeypatch.setattr(uuids, "ENTRIES_AT_ONCE", at_once)
    pick = random.Random(at_once)
    # Alike in their first halves, and ending in the zeros that NumPy's strings drop.
    spare = [str(UUID(int=pick.randrange(1, 4) << 100 | number << 16)) for number in range(60)]
    rows = stored(
        *(with_uuids(number, spare[number], spare[20 + number]) for number in range(20)),
        with_uuids("ends", LOWEST, HIGHEST if has_highest else spare[40]),
        bib("gone", "Deleted", status="d"),
        authority("a", "Name", "n1"),
        bib("undone", "Never was"),
    )
    store.revert({rows[-1].id: 0}, None)
    listed = [*spare, LOWEST, HIGHEST, "", *(str(each) for row in rows for each in (row.uuid, row.source_uuid))]
    pick.shuffle(listed)
    expected = {
        str(each): row.id if row.record_type == "bib" and not row.deleted else -row.id
        for row in Record.objects.existing()
        for each in (row.uuid, row.source_uuid)
    }

    finder = uuids.Finder(["bib"], include_deleted=False)
    assert finder.find(listed, 10**9).tolist() == [expected.get(each, 0) for each in listed]
    monkeypatch.delattr(uuids, "_FIND")
    assert finder.find(listed, 0).tolist() == [expected.get(each, 0) for each in listed]


@pytest.mark.parametrize(("most_held", "columns_read"), [(10**9, ["uuid"]), (10, [])])
def test_a_long_list_reads_only_the_index_that_it_uses_and_that_fits(work, monkeypatch, most_held, columns_read):
    monkeypatch.setattr(id_lists, "BATCH_SIZE", 50)
    monkeypatch.setattr(uuids, "MOST_ENTRIES_HELD", most_held)
    monkeypatch.setattr(uuids, "ENTRIES_FOR_A_LOOK_UP", 10**9)
    read, seen = uuids.Finder._read, []
    monkeypatch.setattr(uuids.Finder, "_read", lambda finder, column: seen.append(column) or read(finder, column))
    rows = stored(*(bib(number, "Title") for number in range(1200)))[::-1]
    job = work(submitted([row.uuid for row in rows]))
    assert (counts_of(job), seen) == ({"exported": 1200}, columns_read)
    assert b"".join(record_files(job).values()) == marc_of(*rows)


def test_uuids_are_found_without_a_second_connection(db, monkeypatch):
    monkeypatch.setattr(aside, "execute", Mock(side_effect=OperationalError))
    [row] = stored(bib(1, "Title"))
    finder = uuids.Finder(["bib"], include_deleted=False)
    assert [finder.find([str(row.uuid)], 10**9).tolist() for _ in range(2)] == [[row.id]] * 2


def test_a_long_shuffled_list_is_exported_in_its_own_order(work, monkeypatch, settings):
    settings.MARC_PART_RECORDS = 500
    monkeypatch.setattr(id_lists, "BATCH_SIZE", 300)
    rows = random.Random(0).sample(stored(*(bib(number, "Title") for number in range(1200))), 1200)
    job = work(submitted([row.uuid for row in [*rows[:5], *rows, rows[700]]]))
    assert counts_of(job) == {"exported": 1200, "duplicate": 6}
    assert b"".join(record_files(job).values()) == marc_of(*rows)
