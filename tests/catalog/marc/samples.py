"""Builders for the MARC tests. Records are assembled by hand, not by the code under test."""

from hypothesis import strategies as st

from catalog.marc.reading import RecordError, frames, parse
from catalog.marc.record import BIB_LEADER, Record, data_content


def raw(*fields, coding=b"a"):
    """An ISO 2709 record of (tag, bytes) pairs, with $ for the subfield delimiter."""
    directory = body = b""
    for tag, content in fields:
        directory += b"%b%04d%05d" % (tag.encode(), len(content) + 1, len(body))
        body += content.replace(b"$", b"\x1f").replace(b"\x1b\x1f", b"\x1b$") + b"\x1e"
    base = 25 + len(directory)
    leader = b"%05dnam %b22%05d   4500" % (base + len(body) + 1, coding, base)
    return leader + directory + b"\x1e" + body + b"\x1d"


def titled(title, **options):
    return raw(("001", b"1"), ("245", b"10$a" + title), **options)


def shown(record):
    return [(tag, content.replace("\x1f", "$")) for tag, content in record.fields]


def outcomes(path, **options):
    """For each frame, what `parse` gave or raised."""
    results = []
    for frame in frames(path):
        try:
            results.append(parse(frame, **options))
        except RecordError as error:
            results.append(error)
    return results


def titles(path):
    """For each frame, its 245 $a or the name of its error."""
    return [
        type(result).__name__ if isinstance(result, RecordError) else result.record.values("245", "a")[0]
        for result in outcomes(path)
    ]


_characters = st.sampled_from([*" ab$\\{}<>&\"'=/é\u0301中\u2028\x98😀", "{acute}", "]]>", "<record>"])
_texts = st.lists(_characters, max_size=8).map("".join)
_indicators = st.text(' 01$"{<', min_size=2, max_size=2)
_subfields = st.lists(st.tuples(st.sampled_from('az9$&"{'), _texts), max_size=3)
_fields = st.tuples(st.sampled_from(["001", "003"]), _texts) | st.tuples(
    st.sampled_from(["010", "245", "999", "CAT"]), st.builds(data_content, _indicators, _subfields)
)
records = st.builds(Record, st.just(BIB_LEADER), st.lists(_fields, min_size=1, max_size=5))
