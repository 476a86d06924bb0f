import pymarc
import pytest
from hypothesis import given

from catalog.marc import stored
from catalog.marc.record import BIB_LEADER, Record, first_value, plain_text, subfields
from tests.catalog.marc.samples import raw, records


def with_notes(*sizes):
    """A record whose fields take these numbers of bytes, terminators included."""
    return Record(BIB_LEADER, [("500", "  \x1fa" + "x" * (size - 5)) for size in sizes])


def test_a_record_is_stored_as_iso_2709_that_pymarc_reads():
    data = stored.encode(Record(BIB_LEADER, [("001", "1"), ("245", "10\x1faCafé")]))

    assert data == raw(("001", b"1"), ("245", "10$aCafé".encode()))
    assert pymarc.Record(data).title == "Café"


@pytest.mark.parametrize(
    ("record", "oversize"),
    [
        (with_notes(9_999), False),
        (with_notes(10_000), True),
        (with_notes(*[9_999] * 9, 9_862), False),
        (with_notes(*[9_999] * 9, 9_863), True),
    ],
)
def test_a_record_past_the_limits_is_stored_whole_in_another_form(record, oversize):
    data = stored.encode(record)

    assert stored.is_oversize(data) is oversize
    assert stored.decode(data).fields == record.fields


def test_a_field_terminator_in_text_is_refused():
    with pytest.raises(ValueError, match="terminator"):
        stored.encode(Record(BIB_LEADER, [("001", "a\x1eb")]))


@given(records)
def test_splicing_identifiers_equals_encoding_them(record):
    data = stored.encode(record)

    identified = stored.add_identifiers(data, "S", "I")

    assert identified == stored.encode(Record(record.leader, [*record.fields, ("999", "ff\x1fsS\x1fiI")]))
    assert stored.remove_identifiers(identified) == data


def test_identifiers_that_tip_a_record_over_the_limit_come_off_again():
    data = stored.encode(with_notes(*[9_999] * 9, 9_862))

    identified = stored.add_identifiers(data, "S", "I")

    assert stored.is_oversize(identified)
    assert stored.remove_identifiers(identified) == data


def test_only_999_ff_is_removed_wherever_it_stands():
    local = [("999", b"  $aitem"), ("998", b"ff$alocal")]

    assert stored.remove_identifiers(raw(("999", b"ff$iI"), *local)) == raw(*local)
    assert stored.remove_identifiers(raw(*local)) == raw(*local)


def test_subfield_helpers():
    content = "10\x1faOne\x1fbTwo\x1faThree"
    record = Record(BIB_LEADER, [("245", content)])

    assert subfields(content) == [("a", "One"), ("b", "Two"), ("a", "Three")]
    assert record.values("245", "a") == ["One", "Three"]
    assert (first_value(content, "b"), first_value(content, "c")) == ("Two", None)
    assert plain_text("a\x1fb\nc") == "a b c"
