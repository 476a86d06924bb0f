"""A record as the text that a cataloguer edits, in MarcEdit's notation, and back with each line's mistake."""

import re
from collections import Counter
from dataclasses import dataclass, field

from catalog.edits import validity
from catalog.edits.patterns import is_ours
from catalog.edits.rules.additions import doubt_about
from catalog.keys import AUTHORITY
from catalog.mapping import LEADER
from catalog.marc import mrk
from catalog.marc.errors import RecordError
from catalog.marc.placing import NOT_REPEATABLE, slot_of
from catalog.marc.record import DELIMITER, Field, Record, is_control, plain_text
from catalog.marc.stored import LEADER_SIZE

_LINE = re.compile(r"=([0-9]{3}|[0-9A-Z]{3}) {1,2}(.*)")


def shown(record: Record) -> Record:
    """Without the 999s that kbapp keeps for itself."""
    return Record(record.leader, [each for each in record.fields if not is_ours(each)])


def text_of(record: Record) -> str:
    return "\n".join(mrk.field_line(*each) for each in [(LEADER, record.leader), *record.fields])


@dataclass
class Reading:
    record: Record
    # Of each field, from 1.
    lines: list[int] = field(default_factory=list)
    # By line. Those of the whole record are under 0.
    problems: dict[int, str] = field(default_factory=dict)


def read(text: str, old: Record, *, is_new: bool = False) -> Reading:
    """A line that was left alone keeps its exact field, and is not checked."""
    untouched = {} if is_new else {mrk.field_line(*each): each for each in old.fields}
    reading = Reading(Record("", []))
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if not line.strip():
            continue
        try:
            tag, content = found = untouched.get(line) or read_field(line)
            if tag == LEADER:
                reading.record.leader = _leader(content, reading.record.leader)
                continue
            if line not in untouched and (problem := validity.field_problem(old, found)):
                raise RecordError(problem)
        except RecordError as error:
            reading.problems[number] = str(error)
        else:
            reading.record.fields.append(found)
            reading.lines.append(number)
    _note_repeats(reading, old)
    if not reading.problems:
        has_leader = reading.record.leader
        problem = validity.record_problem(old, reading.record) if has_leader else "The record needs its =LDR line."
        reading.problems = {0: problem} if problem else {}
    reading.record.leader = reading.record.leader or old.leader
    return reading


def read_field(line: str) -> Field:
    if not (parts := _LINE.fullmatch(plain_text(line).strip())):
        raise RecordError("A line begins with =, a tag and two spaces, as in =500  \\\\$aA note.")
    tag, written = parts.groups()
    record = mrk.read(f"={tag}  {written}", 1, [])
    if not record.fields:
        return LEADER, record.leader
    content = record.fields[0][1]
    if is_control(tag):
        return tag, plain_text(content).replace("\\", " ")
    indicators, *subfields = map(plain_text, content.split(DELIMITER))
    if not re.fullmatch("[0-9a-z #]{2}", indicators) or not subfields:
        raise RecordError("Two indicators come first, with \\ for a blank, and then $ and a subfield code.")
    for each in subfields:
        if not re.match("[a-z0-9]", each):
            raise RecordError("Each $ needs a lower-case letter or a digit. Type {dollar} for a dollar sign.")
        if not each[1:].strip():
            raise RecordError(f"${each[0]} is empty.")
    if doubt := doubt_about(written[2:]):
        raise RecordError(doubt)
    return tag, DELIMITER.join([indicators.replace("#", " "), *subfields])


def _leader(content: str, earlier: str) -> str:
    if earlier:
        raise RecordError("A record has one leader.")
    if len(content) != LEADER_SIZE or not (content.isascii() and content.isprintable()) or "\\" in content:
        raise RecordError(f"The leader must have {LEADER_SIZE} plain characters, and this has {len(content)}.")
    return content


def _note_repeats(reading: Reading, old: Record) -> None:
    had, seen = Counter(slot_of(tag) for tag, _ in old.fields), Counter[str]()
    for (tag, _), number in zip(reading.record.fields, reading.lines, strict=True):
        seen[slot := slot_of(tag)] += 1
        if slot in NOT_REPEATABLE and seen[slot] > max(had[slot], 1):
            reading.problems[number] = f"A record has only one {slot}."


def template(record_type: str, today: str) -> Record:
    """For a new record. `today` is as 008/00-05 has it."""
    if record_type == AUTHORITY:
        fixed, fields = f"{today}n| azannaabn          |a aaa     d", [("100", f"1 {DELIMITER}a")]
        return Record("00000nz  a2200000n  4500", [("008", fixed), *fields])
    fixed, fields = f"{today}nuuuuuuuuxx            000 0 und d", [("245", f"00{DELIMITER}a")]
    return Record("00000nam a2200000 i 4500", [("008", fixed), *fields])
