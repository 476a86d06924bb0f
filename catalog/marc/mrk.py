r"""MARCMaker text, the working format of MarcEdit: `=245  10$aEmma /$cJane Austen.`"""

import re
from collections.abc import Iterator

from catalog.marc import marc8
from catalog.marc.errors import MalformedRecordError
from catalog.marc.record import DELIMITER, Field, Record, is_control

_ESCAPES = {"dollar": "$", "bsol": "\\", "lcub": "{", "rcub": "}"}
# The names of the MARC-8 characters, in the order of their bytes from the one given.
_NAMES_FROM = {
    0x1B: "esc",
    0x8D: "joiner nonjoin",
    0xA1: "Lstrok Ostrok Dstrok THORN AElig OElig softsign middot flat reg plusmn Ohorn Uhorn mlrhring",
    0xB0: "mllhring lstrok ostrok dstrok thorn aelig oelig hardsign inodot pound eth",
    0xBC: "ohorn uhorn",
    0xC0: "deg scriptl phono copy sharp iquest iexcl szlig euro",
    0xE0: "hooka grave acute circ tilde macr breve dot uml caron ring llig rlig rcommaa dblac "
    "candra cedil ogon dotb dbldotb ringb dblunder under commab rcedil breveb ldbltil rdbltil",
    0xFE: "commaa",
}
_MARC8_BYTES = {
    name.encode(): bytes([byte])
    for first, names in _NAMES_FROM.items()
    for byte, name in enumerate(names.split(), first)
}
# Letters with their mark, such as {eacute} and {Ouml}.
_MARC8_BYTES |= {
    letter.encode() + mark: _MARC8_BYTES[mark] + letter.encode()
    for letter in "aceinosuyzACEINOSUYZ"
    for mark in b"grave acute circ tilde uml caron ring cedil ogon".split()
}
_MARC8_NAME = re.compile(r"\{(" + b"|".join(_MARC8_BYTES).decode() + r")\}")
_NAME = re.compile(rb"\{(\w+)\}")
_ESCAPE = re.compile(r"\{(" + "|".join(_ESCAPES) + r")\}")
_TO_ESCAPES = {ord(character): f"{{{name}}}" for name, character in _ESCAPES.items()}
_TEXT_TO_ESCAPES = {point: name for point, name in _TO_ESCAPES.items() if chr(point) != "\\"}

_BLANKS_AND_COMMENTS = re.compile(rb"(?:[\s\xef\xbb\xbf\x00\x1a]|#[^\r\n]*+)*+")
_LEADER_LINE = re.compile(rb"=(?:LDR|000)[^\r\n]*+\s*+=", re.IGNORECASE)
# An 001 after a blank line starts a record that has lost its leader.
_BOUNDARY = re.compile(rb"=(?:LDR(?<=[\r\n\xbf]=LDR)|00[01](?:(?<=\n\n=...)|(?<=\n\r\n=...)|(?<=\r\r=...)))")
_LINE = re.compile(r"=(.{3})(?:[ \xa0]{1,2}|\t|$)(.*)", re.DOTALL)


def spans(buffer: bytes, final: bool) -> Iterator[tuple[int, int]]:
    end = 0
    while (skipped := _BLANKS_AND_COMMENTS.match(buffer, end)) and (start := skipped.end()) < len(buffer):
        leader = _LEADER_LINE.match(buffer, start)
        if following := _BOUNDARY.search(buffer, leader.end() if leader else start + 1):
            end = following.start()
        elif final:
            end = len(buffer)
        else:
            return
        yield start, end


def read(text: str, line: int, repairs: list[str]) -> Record:
    text = text.rstrip("\ufeff\x1a").replace("\r\n", "\n")
    lines: list[Field] = []
    for number, written in enumerate(re.split(r"\r*\n|\r", text) if "\r" in text else text.split("\n"), line):
        if written[4:6] == "  " and written[0] == "=":
            lines.append((written[1:4], written[6:]))
        elif parts := _LINE.fullmatch(written.lstrip(" \t")):
            lines.append((parts[1], parts[2]))
        elif not written.strip() or written.startswith("#"):
            continue
        elif lines and not written.startswith("="):
            tag, content = lines[-1]
            lines[-1] = tag, f"{content.rstrip()} {written.lstrip()}"
            repairs.append(f"Field {tag}: line {number:,} has no tag, and was joined to it.")
        else:
            raise MalformedRecordError(f"Line {number:,} does not start as a field does: =, a tag and two spaces.")
    has_leader = bool(lines) and lines[0][0].upper() in ("LDR", "000")
    leader = _unescaped(lines.pop(0)[1].replace("\\", " ")) if has_leader else ""
    return Record(leader, [_field(tag, content, repairs) for tag, content in lines])


def _field(tag: str, written: str, repairs: list[str]) -> Field:
    if is_control(tag):
        content = written.replace("\\", " ")
    else:
        indicators, found, subfields = written.replace("$", DELIMITER).partition(DELIMITER)
        content = indicators.replace("\\", " ") + found + subfields
    if "{" not in content:
        return tag, content
    if _MARC8_NAME.search(content):
        data = content.replace("{dollar}", "$").encode("ascii", "xmlcharrefreplace")
        data = re.sub(rb"&#(\d{3,7});", lambda match: b"&#x%X;" % int(match[1]), data)
        decoded = marc8.decode(_NAME.sub(lambda name: _MARC8_BYTES.get(name[1], name[0]), data))
        if decoded.count(marc8.UNKNOWN) > content.count(marc8.UNKNOWN):
            repairs.append(f"Field {tag}: broken MARC-8 was replaced by {marc8.UNKNOWN}.")
        content = decoded
    return tag, _unescaped(content)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: _ESCAPES[match[1]], text)


def field_line(tag: str, content: str) -> str:
    """One field as cataloguers write it. The tag LDR gives the leader's line."""
    if is_control(tag) or tag == "LDR":
        return f"={tag}  " + _fixed(content)
    text = content[2:]
    if "$" in text or "{" in text or "}" in text:
        text = text.translate(_TEXT_TO_ESCAPES)
    return f"={tag}  {_fixed(content[:2])}{text.replace(DELIMITER, '$')}"


def _fixed(text: str) -> str:
    return text.translate(_TO_ESCAPES).replace(" ", "\\")


def write(record: Record) -> bytes:
    lines = [field_line(*field) for field in [("LDR", record.leader), *record.fields]]
    return ("\r\n".join(lines) + "\r\n\r\n").encode()
