"""Bring a record from any format to the shape that the rest of the application relies on.

Afterwards the leader has 24 printable characters, a tag has three, a data field has two
indicators and only coded subfields, and no text holds a control character.
"""

import re

from catalog.marc import encodings, marc8
from catalog.marc.errors import MalformedRecordError
from catalog.marc.record import DELIMITER, Field, Record, is_control, plain_text
from catalog.marc.stored import LEADER_SIZE

FIXED_FIELDS = ("006", "007", "008")
MAX_REPAIRS_LISTED = 50

_SOUND_DATA_FIELD = re.compile(r"[ -\[\]-~]{2}(?:\x1f[!-~][^\x00-\x1f\ufffe\uffff]*+)*+")
_SOUND_CONTROL_FIELD = re.compile(r"[^\x00-\x1f\ufffe\uffff\\]*+")
# For the usual field, which needs no more than this look.
_IS_SOUND = {f"{tag:03}": (_SOUND_DATA_FIELD if tag > 9 else _SOUND_CONTROL_FIELD).fullmatch for tag in range(1000)}
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1e\ufffe\uffff]+")
_UNPRINTABLE = re.compile(r"[^ -~]")
_NOT_AN_INDICATOR = re.compile(r"[^ -\[\]-~]")


def repair(record: Record, repairs: list[str], *, undo_double_encoding: bool) -> Record:
    """The sound form of the record. What had to be changed is added to `repairs`."""
    if not record.fields:
        raise MalformedRecordError("The record has no fields.")
    leader = _leader(record.leader, repairs)
    if leader[6] == " " and record.first("245"):
        leader = f"{leader[:6]}a{leader[7:]}"
        repairs.append("Leader/06 was blank. Only a bib has a 245, so it was set to “a”.")
    fields = record.fields
    if undone := encodings.decoded_again(fields):
        if undo_double_encoding:
            fields = undone
            repairs.append("The text had been encoded twice; the second encoding was undone.")
        else:
            repairs.append(
                "The text seems to have been encoded twice, and was left as it came. "
                "To correct it, import the file again and ask for double encoding to be repaired."
            )
    return Record(
        leader,
        [
            (tag, content)
            if tag in _IS_SOUND and _IS_SOUND[tag](content) and "{" not in content and "&#" not in content
            else _field(tag, content, repairs)
            for tag, content in fields
        ],
    )


def control_field(tag: str, value: str, repairs: list[str]) -> Field:
    """A field that XML or JSON gave without subfields, as Aleph does its FMT and SYS."""
    if is_control(tag.rjust(3, "0")):
        return tag, value
    repairs.append(f"Field {tag[:3]}: its text was put in $a, as only 00X fields lack subfields.")
    return tag, f"  {DELIMITER}a{value}"


def summary(repairs: list[str]) -> tuple[str, ...]:
    """Each repair once, and not so many that they swamp the log."""
    distinct = list(dict.fromkeys(map(plain_text, repairs)))
    if (more := len(distinct) - MAX_REPAIRS_LISTED) > 1:
        distinct[MAX_REPAIRS_LISTED:] = [f"{more:,} more repairs were made."]
    return tuple(distinct)


def _leader(leader: str, repairs: list[str]) -> str:
    if not leader.strip():
        raise MalformedRecordError("The record has no leader, so its type is unknown.")
    if len(leader) != LEADER_SIZE:
        repairs.append(f"The leader had {len(leader)} characters and was fitted to 24.")
        leader = leader[:LEADER_SIZE].ljust(LEADER_SIZE)
    elif leader[10:12] != "22" or leader[20:] != "4500":
        repairs.append("Leader/10-11 and /20-23 were set to 22 and 4500.")
    leader, replaced = _NOT_AN_INDICATOR.subn(" ", leader)
    if replaced:
        repairs.append("Backslashes or unprintable characters in the leader were made blanks.")
    return leader


def _field(tag: str, content: str, repairs: list[str]) -> Field:
    if not (len(tag) == 3 and tag.isascii() and tag.isalnum()) or tag == "LDR":
        tag = _odd_tag(tag, repairs)
    notes: list[str] = []
    if is_control(tag):
        if not _SOUND_CONTROL_FIELD.fullmatch(content):
            content = _control_content(tag, content, notes)
    elif not _SOUND_DATA_FIELD.fullmatch(content):
        content = _data_content(content, notes)
    if "&#" in content or "{" in content:
        decoded = marc8.decode_references(content)
        if decoded != content and (is_control(tag) or _SOUND_DATA_FIELD.fullmatch(decoded)):
            content = decoded
            notes.append("character references such as &#x00E9; were decoded")
    if notes:
        repairs.extend(f"Field {tag}: {note}." for note in notes)
    return tag, content


def _odd_tag(tag: str, repairs: list[str]) -> str:
    if not 0 < len(tag) <= 3:
        raise MalformedRecordError(f"A field has the tag {tag[:20]!r}; tags have 3 characters.")
    # A field called LDR would start a new record in a .mrk file.
    kept = "LDX" if tag == "LDR" else _UNPRINTABLE.sub("X", tag).rjust(3, "0")
    repairs.append(f"The tag {tag!r} is not valid in MARC; its field was kept as {kept!r}.")
    return kept


def _control_content(tag: str, content: str, notes: list[str]) -> str:
    if tag in FIXED_FIELDS:
        # Positions matter here, so nothing may be removed.
        fixed = "".join(c if _SOUND_CONTROL_FIELD.fullmatch(c) else " " for c in content)
        notes.append("backslashes or control characters were made blanks")
        return fixed
    if DELIMITER in content:
        notes.append("a control field cannot have subfields, so each delimiter was made a $")
    return _without_controls(content.replace(DELIMITER, "$"), notes)


def _data_content(content: str, notes: list[str]) -> str:
    head, *pieces = content.split(DELIMITER)
    indicators, stray = head[:2], head[2:]
    if stray.strip():
        notes.append("text outside any subfield was put in $a")
        if not re.fullmatch(r"[ 0-9\\#]{2}", indicators):
            indicators, stray = "", head
        pieces.insert(0, "a" + stray)
    elif stray:
        notes.append("blanks after the indicators were removed")
    if len(indicators) < 2:
        notes.append("missing indicators were made blank")
    indicators, replaced = _NOT_AN_INDICATOR.subn(" ", indicators.ljust(2))
    if replaced:
        notes.append("backslashes or unprintable characters in the indicators were made blanks")
    subfields = []
    for piece in pieces:
        if not piece:
            notes.append("a subfield delimiter with no code or text was removed")
        elif "!" <= piece[0] <= "~":
            subfields.append(_without_controls(piece, notes))
        else:
            notes.append("a subfield with no valid code was made $a")
            subfields.append("a" + _without_controls(piece.removeprefix(" "), notes))
    return DELIMITER.join([indicators, *subfields])


def _without_controls(text: str, notes: list[str]) -> str:
    def replacement(match: re.Match[str]) -> str:
        names = ", ".join(f"U+{ord(character):04X}" for character in sorted(set(match[0])))
        parts_words = any(character.isspace() for character in match[0])
        notes.append(f"control characters ({names}) were {'made a blank' if parts_words else 'removed'}")
        return " " if parts_words else ""

    return _CONTROL_CHARACTERS.sub(replacement, text)
