import random

from catalog.marc import stored
from catalog.marc.reading import Frame, frames, parse
from catalog.marc.record import BIB_LEADER, Record
from catalog.marc.screening import clean_forms

FIELDS = [("001", "42"), ("008", "240115s1816    enk"), ("100", "1 \x1faDvořák,\x1fd1841-"), ("245", "10\x1faEmma")]
ACCENTED = stored.encode(Record(BIB_LEADER, FIELDS))
PLAIN = stored.encode(Record(BIB_LEADER, FIELDS[:2] + FIELDS[3:]))


def frames_of(*records):
    return [Frame(position, 0, data, "marc") for position, data in enumerate(records, 1)]


def assert_screening_agrees_with_reading(batch):
    """Returns how many were found clean."""
    clean = [(frame, data) for frame, data in zip(batch, clean_forms(batch, ""), strict=True) if data]
    assert [parse(frame)[1:] for frame, _ in clean] == [(data, ()) for _, data in clean]
    return len(clean)


def test_sound_records_pass_whatever_lies_beside_them():
    as_marc8 = PLAIN[:9] + b" " + PLAIN[10:]
    batch = frames_of(b"", ACCENTED, b"\x1e\x1f", as_marc8, PLAIN[:-1], PLAIN, b"\x1f")
    assert clean_forms(batch, "") == [None, ACCENTED, None, PLAIN, None, PLAIN, None]
    assert clean_forms(batch, "cp1252") == [None, None, None, PLAIN, None, PLAIN, None]
    assert clean_forms(frames_of(b"no marks"), "") + clean_forms([], "") == [None]


def test_no_change_of_one_byte_passes_that_reading_would_repair():
    damaged = [
        record[:place] + bytes([byte]) + record[place + 1 :]
        for record in (PLAIN, ACCENTED)
        for place in range(len(record))
        for byte in b"\0\n\x1b\x1d\x1e\x1f 019La\\{&\x7f\xc3"
    ]
    assert 500 < assert_screening_agrees_with_reading(frames_of(*damaged)) < len(damaged) / 2


def test_no_exchange_of_bytes_passes_that_reading_would_repair():
    chance, damaged = random.Random(1), []
    for _ in range(5000):
        data = bytearray(ACCENTED)
        for _ in range(chance.randint(1, 2)):
            one, other = chance.sample(range(len(data)), 2)
            data[one], data[other] = data[other], data[one]
        damaged.append(bytes(data))
    assert assert_screening_agrees_with_reading(frames_of(*damaged)) > 200


def test_real_records_that_pass_need_no_repair(shared_data):
    passed = 0
    for path in sorted((shared_data / "marc").rglob("*.mrc")):
        passed += assert_screening_agrees_with_reading(list(frames(path))[:300])
    assert passed > 2000
