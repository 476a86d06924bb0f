import random

import pytest

from catalog.models import Record
from catalog.store import reading
from exports.marc import fetching
from tests.exports.marc.support import bib, stored


def stored_records(ids):
    return map(fetching.Piece.records, fetching.pieces(ids))


@pytest.mark.parametrize(("buffer_bytes", "is_large"), [(2**20, False), (2**20, True), (20_000, False)])
def test_records_come_as_asked_for_whatever_their_size_and_place_in_the_table(db, monkeypatch, buffer_bytes, is_large):
    monkeypatch.setattr(reading, "_IS_LARGE", f"SELECT {is_large}")
    monkeypatch.setattr(fetching, "BATCH_RECORDS", 130)
    monkeypatch.setattr(fetching, "BUFFER_BYTES", buffer_bytes)
    monkeypatch.setattr(fetching, "RECORDS_IN_A_PIECE", 50)
    monkeypatch.setattr(fetching, "RUN_BYTES", 15_000)
    notes = {7: 9_900, 8: 12_000, 200: 150_000}
    rows = stored(*[bib(str(n), "Emma", "505 0 $a" + "x" * notes.get(n, 1 + n % 7)) for n in range(300)])
    Record.objects.filter(id__in=[row.id for row in rows[::9]]).update(label="Moved by an update")

    gap, twice = rows[:150] + rows[151:], [rows[0], rows[0], rows[2]]
    for wanted in (rows, rows[::-1], rows[::3], rows[7:9], gap, twice, random.Random(0).sample(rows, 280), []):
        found = stored_records([row.id for row in wanted])

        assert [data for few in found for data in few] == [bytes(row.marc) for row in wanted]


def test_two_readers_at_once_keep_their_own_records(db):
    rows = stored(*[bib(str(n), "Emma") for n in range(fetching.RECORDS_IN_A_PIECE + 1)])
    ids = [row.id for row in rows]
    list(stored_records(ids))
    forwards = stored_records(ids)
    next(forwards)

    list(stored_records(ids[1:]))

    assert list(forwards) == [[bytes(rows[-1].marc)]]
