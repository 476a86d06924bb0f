import random
from unittest.mock import Mock

import numpy as np
import pytest

from catalog.models import Record
from exports.marc import addresses, fetching
from tests.exports.marc.support import bib, stored


def stored_records(ids):
    return map(fetching.Piece.records, fetching.pieces(ids))


@pytest.mark.parametrize(("buffer_bytes", "is_large"), [(2**20, False), (2**20, True), (20_000, False)])
def test_records_come_as_asked_for_whatever_their_size_and_place_in_the_table(db, monkeypatch, buffer_bytes, is_large):
    monkeypatch.setattr(fetching, "_IS_LARGE", f"SELECT {is_large}")
    monkeypatch.setattr(fetching, "BATCH_RECORDS", 130)
    monkeypatch.setattr(fetching, "ORDERED_BATCH_RECORDS", 140)
    monkeypatch.setattr(fetching, "BUFFER_BYTES", buffer_bytes)
    monkeypatch.setattr(fetching, "RECORDS_JOINED", 50)
    monkeypatch.setattr(fetching, "RUN_BYTES", 15_000)
    monkeypatch.setattr(fetching, "_spare_buffers", [])
    notes = {7: 9_900, 8: 12_000, 200: 150_000}
    rows = stored(*[bib(str(n), "Emma", "505 0 $a" + "x" * notes.get(n, 1 + n % 7)) for n in range(300)])
    Record.objects.filter(id__in=[row.id for row in rows[::9]]).update(label="Moved by an update")

    gap, twice = rows[:150] + rows[151:], [rows[0], rows[0], rows[2]]
    for wanted in (rows, rows[::-1], rows[::3], rows[7:9], gap, twice, random.Random(0).sample(rows, 280), []):
        found = stored_records([row.id for row in wanted])

        assert [data for few in found for data in few] == [bytes(row.marc) for row in wanted]


def test_two_readers_at_once_keep_their_own_records(db):
    rows = stored(*[bib(str(n), "Emma") for n in range(fetching.RECORDS_JOINED + 1)])
    ids = [row.id for row in rows]
    list(stored_records(ids))
    forwards = stored_records(ids)
    next(forwards)

    list(stored_records(ids[1:]))

    assert list(forwards) == [[bytes(rows[-1].marc)]]


def addresses_of(ids, expected):
    found = addresses.Addresses()
    found.plan(ids, expected)
    found.read(iter([True, False]).__next__)
    assert not found.of(ids).size
    found.read()
    return found.of(ids)


def test_records_are_fetched_by_address_even_if_they_have_moved_and_others_lie_there(db, monkeypatch):
    monkeypatch.setattr(addresses, "PAGES_AT_ONCE", 2)
    monkeypatch.setattr(fetching, "BATCH_RECORDS", 130)
    rows = stored(*[bib(str(n), "Emma", "505 0 $a" + "x" * (12_000 if n == 7 else 1 + n)) for n in range(300)])
    wanted = random.Random(0).sample(rows, 280)
    ids, expected = np.array([row.id for row in wanted]), [bytes(row.marc) for row in wanted]
    where = addresses_of(ids, 10**6)
    apart = Mock(wraps=fetching._fetched_apart)
    monkeypatch.setattr(fetching, "_fetched_apart", apart)

    def fetched(hints):
        return [data for piece in fetching.pieces(ids, hints) for data in piece.records()]

    assert fetched(where) == expected
    assert [each for call in apart.call_args_list for each in call.args[0]] == [rows[7].id]
    Record.objects.filter(id__in=ids[::9].tolist()).update(label="Moved by an update")
    for hints in (where, where[::-1], where * 0, where + 2**40, np.full_like(where, where[1])):
        assert fetched(hints) == expected


@pytest.mark.parametrize(("order", "expected"), [([0, 1, 2], 10**6), ([2, 0, 1], 0)])
def test_addresses_are_not_read_for_a_list_that_is_short_or_in_order(db, order, expected):
    rows = stored(*[bib(str(n), "Emma") for n in range(3)])
    assert not addresses_of(np.array([rows[n].id for n in order], int), expected).size
