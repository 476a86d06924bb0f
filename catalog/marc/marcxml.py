"""MARCXML. Each record is cut out of the file and parsed alone, so a broken one costs no other
and no entity can ever be declared."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from catalog.marc.errors import MalformedRecordError, NothingToLoadError
from catalog.marc.record import DELIMITER, Field, Record, is_control
from catalog.marc.repairs import control_field
from common.errors import InputError

NAMESPACE = "http://www.loc.gov/MARC21/slim"
HEADER = f'<?xml version="1.0" encoding="UTF-8"?>\n<collection xmlns="{NAMESPACE}">\n'.encode()
FOOTER = b"</collection>\n"

_MARKUP = re.compile(
    rb"<(?:(?P<close>/)?(?:[\w.-]{1,40}+:)?record(?:\s[^<>]*+)?/?>"
    rb"|!--.*?(?:-->|\Z)|!\[CDATA\[.*?(?:\]\]>|\Z)|(?P<doctype>!DOCTYPE|!ENTITY))",
    re.DOTALL,
)
_LONGEST_OPENING = len("</:") + 40  # what `_MARKUP` allows before "record"
# SRU may send a record as escaped text.
_MARC_ELEMENT = re.compile(rb"(?:<|&lt;)(?:[\w.-]++:)?(?:leader|controlfield|datafield)\b")
_DELETED_RECORD = re.compile(rb"""<[^<>]*+>\s*+<(?:[\w.-]++:)?header\s[^<>]*?status\s*=\s*["']deleted""")
_IN_METADATA = re.compile(rb"<(?:[\w.-]++:)?metadata\b[^<>]*+>\s*+(?:<[^<>/]*collection\b[^<>]*+>\s*+)?\Z")
_TAG = re.compile(r"<[^<>]*+>")
_PREFIX = re.compile(r"[<\s](?!xml)([A-Za-z_][\w.-]*+):[\w.-]")
# Library systems write these into MARCXML, raw or as references, although XML forbids both.
_FORBIDDEN = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#(?:x0*(?:[0-8bcef]|1[0-9a-f]|fff[ef])|0*(?:[0-8]|1[124-9]|2\d|3[01]));",
    re.IGNORECASE,
)
_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, collect_ids=False)


def spans(buffer: bytes, final: bool) -> Iterator[tuple[int, int]]:
    """The innermost record elements: OAI-PMH and SRU wrap MARC in a `record` of their own.

    An OAI-PMH record whose header says that it is deleted is taken whole.
    """
    start, in_deleted = None, 0  # how many `record` elements are open, from such a one inwards
    for markup in _markup(buffer):
        if markup["doctype"]:
            raise InputError(
                "The XML declares a DOCTYPE or entities, which MARCXML does not use and which "
                "are unsafe to read. Remove the declaration."
            )
        if markup[0].startswith(b"<!"):
            if not markup[0].endswith((b"-->", b"]]>")) and final:
                yield (markup.start() if start is None else start), len(buffer)
                return
            continue
        if in_deleted == 2 and markup["close"]:
            in_deleted = 1
            continue
        if start is not None:
            is_deleted = in_deleted or _DELETED_RECORD.match(buffer, start)
            if is_deleted and not in_deleted and _IN_METADATA.search(buffer, start, markup.start()):
                in_deleted = 2
                continue
            if is_deleted or _MARC_ELEMENT.search(buffer, start, markup.start()):
                yield start, markup.end() if markup["close"] else markup.start()
        start, in_deleted = None if markup["close"] else markup.start(), 0
    if final and start is not None and not buffer[start:].partition(b">")[0].endswith(b"/"):
        yield start, len(buffer)


def _markup(buffer: bytes) -> Iterator[re.Match[bytes]]:
    """With no comments or the like to step over, looking for one word is quicker than trying every tag."""
    if b"<!" in buffer:
        return _MARKUP.finditer(buffer)
    words = (word.start() for word in re.finditer(b"record", buffer))
    starts = dict.fromkeys(buffer.rfind(b"<", max(word - _LONGEST_OPENING, 0), word) for word in words)
    return filter(None, (_MARKUP.match(buffer, start) for start in starts if start >= 0))


def with_declarations(data: bytes) -> bytes:
    """A record's bytes, declaring the prefixes that it inherited from the file around it."""
    opening, bracket, rest = data.partition(b">")
    return opening + _declarations(data.decode(errors="ignore")).encode() + bracket + rest


def _declarations(text: str) -> str:
    opening_tag = text[: text.find(">")]
    # Only the MARC inside a deleted record has other prefixes than its first tag.
    tags = "".join(_TAG.findall(text)) if "deleted" in text else opening_tag
    inherited = {name for name in _PREFIX.findall(tags) if f"xmlns:{name}" not in opening_tag}
    return "".join(f' xmlns:{name}="{NAMESPACE}"' for name in sorted(inherited))


def _parsed(text: str, line: int, repairs: list[str]) -> Any:
    declarations = _declarations(text)
    try:
        return etree.fromstring(f"<wrapper{declarations}>\n{text}</wrapper>".encode(), _PARSER)
    except etree.XMLSyntaxError as error:
        allowed = re.sub(">[^<]+", lambda between_tags: _FORBIDDEN.sub(" ", between_tags[0]), text)
        if allowed != text:
            repairs.append("Control characters, which XML forbids, were made blanks.")
            return _parsed(allowed, line, repairs)
        error_line, column = error.position
        reason = re.sub(r",? line \d+.*", "", error.msg, flags=re.DOTALL).replace("wrapper", "the end")
        raise MalformedRecordError(
            f"The XML is broken at line {line + error_line - 2:,}, column {column}: {reason.strip()}."
        ) from error


def read(text: str, line: int, repairs: list[str]) -> Record:
    root = _parsed(text, line, repairs)
    record = _record(root, repairs)
    if not record.fields and (escaped := root.findtext("*/{*}recordData")):
        record = _record(_parsed(re.sub(r"\A\s*(<\?xml[^>]*>\s*)?", "", escaped), line, repairs), repairs)
    if "deleted" in text and (header := root.find("*/{*}header[@status='deleted']")) is not None:
        return _deleted(record, header.findtext("{*}identifier", "").strip()[:200] or "a record", repairs)
    return record


def _deleted(record: Record, identifier: str, repairs: list[str]) -> Record:
    if not record.fields:
        raise NothingToLoadError(
            f"The supplier has deleted {identifier}, but sent no MARC record by which to find it. "
            "If the catalogue has it, it is still there."
        )
    # An authority's `s` and `x` say more than `d`.
    if record.leader[5:6] in ("", "d") or record.leader[5:7] in ("sz", "xz"):
        return record
    repairs.append("The OAI-PMH header says that the record is deleted, so leader/05 was set to d.")
    return Record(f"{record.leader[:5]}d{record.leader[6:]}", record.fields)


def _record(root: Any, repairs: list[str]) -> Record:
    leader = ""
    fields: list[Field] = []
    for element in root.iter("{*}leader", "{*}controlfield", "{*}datafield"):
        tag = element.get("tag", "")
        name = element.tag
        if name.endswith("datafield"):
            fields.append((tag, _data_content(element)))
        elif name.endswith("controlfield") and tag != "LDR":
            fields.append(control_field(tag, _text(element), repairs))
        elif not leader:
            leader = _text(element)
        elif tag != "LDR":
            raise MalformedRecordError("The record has two leaders.")
        else:
            repairs.append("A control field that repeated the leader was left out.")
    return Record(leader, fields)


def _data_content(element: Any) -> str:
    pieces = [(element.get("ind1") or " ") + (element.get("ind2") or " ")]
    if (stray := element.text) and not stray.isspace():
        pieces[0] += stray.strip()
    for subfield in element:
        text = _text(subfield) if len(subfield) else subfield.text or ""
        pieces.append((subfield.get("code") or " ") + text)
        if (stray := subfield.tail) and not stray.isspace():
            pieces.append(" " + stray.strip())
    return DELIMITER.join(pieces)


def _text(element: Any) -> str:
    return "".join(element.itertext()) if len(element) else element.text or ""


def write(record: Record) -> bytes:
    lines = [f"<record>\n  <leader>{_escaped(record.leader)}</leader>"]
    for tag, content in record.fields:
        name = tag if tag.isalnum() else _attribute(tag)
        if is_control(tag):
            lines.append(f'  <controlfield tag="{name}">{_escaped(content)}</controlfield>')
            continue
        first, second = _ATTRIBUTES[content[0]], _ATTRIBUTES[content[1]]
        lines.append(f'  <datafield tag="{name}" ind1="{first}" ind2="{second}">')
        lines += [
            f'    <subfield code="{_ATTRIBUTES[piece[0]]}">{_escaped(piece[1:])}</subfield>'
            for piece in content.split(DELIMITER)[1:]
        ]
        lines.append("  </datafield>")
    lines.append("</record>\n")
    return "\n".join(lines).encode()


def _escaped(text: str) -> str:
    if "&" in text or "<" in text or ">" in text:
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return text


def _attribute(text: str) -> str:
    return _escaped(text).replace('"', "&quot;")


_ATTRIBUTES = {chr(point): _attribute(chr(point)) for point in range(0x20, 0x7F)}
