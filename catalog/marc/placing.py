"""Where a new field goes in a record, and which fields are the library's own."""

from catalog.marc.record import Field, Record

_SINGLE_TAGS = """
    001 002 003 004 005 008 009 010 018 036 038 040 042 044 045 066 073 1XX 240 243 245 254 256
    263 306 357 378 507 514 663 664 665 666 675 682 788 841 842 844 882
"""
NOT_REPEATABLE = frozenset(_SINGLE_TAGS.split())


def slot_of(tag: str) -> str:
    """A record has one main entry, whichever 1XX tag it bears."""
    return "1XX" if tag[0] == "1" else tag


def put(fields: list[Field], field: Field) -> None:
    """Add a field that is not there yet, in place of the one already there if it cannot be repeated."""
    if field in fields:
        return
    slot = slot_of(field[0])
    if slot in NOT_REPEATABLE:
        fields[:] = [other for other in fields if slot_of(other[0]) != slot]
    insert(fields, field)


def insert(fields: list[Field], field: Field) -> None:
    fields.insert(position_for(fields, field[0]), field)


def position_for(fields: list[Field], tag: str) -> int:
    """After the nearest tag that is not higher: real records are only roughly in tag order."""
    lower = [(other, n) for n, (other, _) in enumerate(fields, 1) if other <= tag]
    return max(lower)[1] if lower else 0


def is_local_by_tag(field: Field) -> bool:
    tag, content = field
    return tag[0] == "9" or tag[:2] in ("09", "59", "69") or "\x1f5" in content


def control_number_as_035(record: Record) -> list[Field]:
    """How a record keeps the 003 and 001 of a supplier that no longer gives its description."""
    agency, number = ((record.first(tag) or "").strip() for tag in ("003", "001"))
    return [("035", f"  \x1fa({agency}){number}" if agency else f"  \x1fa{number}")] if number else []
