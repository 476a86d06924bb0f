"""The obsolete 440 was both the statement on the item and the heading. A corrected one becomes a 490 and an 830."""

from catalog.linking.headings import END_PUNCTUATION, identify
from catalog.linking.headings.correcting import CLOSING_MARKS
from catalog.marc.record import Field, Record, Subfield, data_content, subfields, values


def as_series_entry(content: str) -> Field:
    pairs = [pair for pair in subfields(content) if pair[0] != "6"]
    return "830", data_content(" " + content[1], pairs)


def as_series_statement(content: str) -> Field:
    """The 490 that keeps what a 440 transcribed."""
    pairs: list[Subfield] = []
    for code, value in subfields(content):
        if code in "np" and pairs and pairs[-1][0] == "a":
            pairs[-1] = "a", f"{pairs[-1][1].rstrip()} {value}"
        elif code not in "w01":
            pairs.append(("a" if code in "np" else code, value))
    return "490", data_content("1 ", pairs)


def with_full_stop(field: Field) -> Field:
    """After the last subfield of text, unless that is an ISSN or has a closing mark."""
    pairs = subfields(field[1])
    last = max(position for position, (code, _) in enumerate(pairs) if code.isalpha() and code != "w")
    code, value = pairs[last]
    if code != "x" and not value.rstrip().endswith(CLOSING_MARKS):
        pairs[last] = code, value.rstrip() + "."
    return field[0], data_content(field[1][:2], pairs)


def without_renumbered_entries(new: Record, stored: Record) -> Record:
    """When a supplier changes a 440 that was converted before, the new 830 takes the place of the earlier one."""

    def numbering(content: str) -> list[str]:
        return [value.strip(END_PUNCTUATION) for value in values(content, "v")]

    gone = [numbering(field[1]) for field in stored.fields if field[0] == "490" and field not in new.fields]
    added = [identify(*field) for field in new.fields if field[0] == "830" and field not in stored.fields]
    earlier = [f for f in stored.fields if f[0] == "830" and identify(*f) in added and numbering(f[1]) in gone]
    return Record(new.leader, [field for field in new.fields if field not in earlier])
