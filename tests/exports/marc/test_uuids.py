import random
from uuid import UUID

import pytest

from catalog import store
from catalog.models import Record
from catalog.search.lists import id_lists, uuids
from tests.exports.marc.support import authority, bib, counts_of, marc_of, record_files, stored, submitted

LOWEST, HIGHEST = str(UUID(int=0)), str(UUID(int=2**128 - 1))


def with_uuids(number, source_uuid, uuid):
    return bib(number, "Title", f"999 ff$s{source_uuid}$i{uuid}")


@pytest.mark.parametrize("has_highest", [False, True])
def test_each_uuid_finds_its_own_record(db, has_highest):
    pick = random.Random(0)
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

    assert uuids.find(listed, ["bib"], include_deleted=False).tolist() == [expected.get(each, 0) for each in listed]


def test_a_long_shuffled_list_is_exported_in_its_own_order(work, monkeypatch, settings):
    settings.MARC_PART_RECORDS = 500
    monkeypatch.setattr(id_lists, "BATCH_SIZE", 300)
    rows = random.Random(0).sample(stored(*(bib(number, "Title") for number in range(1200))), 1200)
    job = work(submitted([row.uuid for row in [*rows[:5], *rows, rows[700]]]))
    assert counts_of(job) == {"exported": 1200, "duplicate": 6}
    assert b"".join(record_files(job).values()) == marc_of(*rows)
