"""MARC-in-JSON, as one object, an array or an object a line, or inside other JSON."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import orjson

from catalog.marc.errors import MalformedRecordError
from catalog.marc.record import DELIMITER, Field, Record, is_control
from catalog.marc.repairs import control_field
from catalog.marc.suppression import with_suppression

RECORD_DEPTH = 4  # record, field, its body, subfield


def _object_pattern(depth: int) -> bytes:
    inner = b"|" + _object_pattern(depth - 1) if depth > 1 else b""
    return rb'\{[^"{}]*+(?:(?:"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"%b)[^"{}]*+)*+\}' % inner


_OBJECT = re.compile(_object_pattern(RECORD_DEPTH))
_CONTENT = re.compile(rb"[^\s,\[\]\xef\xbb\xbf\x00\x1a]")
# Quotes inside a string are escaped, so this cannot match within one.
_RECORD_START = re.compile(rb'\{\s*+"(?:leader|fields)"\s*+:')
_AS_A_VALUE = re.compile(rb'"\s*+:[\s\[]*+\Z')
# FOLIO has the MARC in parsedRecord.content. Any object begins a source record, unless it is their collection.
_SOURCE_RECORD = re.compile(_object_pattern(RECORD_DEPTH + 2))
_SOURCE_RECORD_START = re.compile(rb'\{(?![^{\[]*?"(?:sourceRecords|records)"\s*+:)')


def spans_for(head: bytes) -> Callable[[bytes, bool], Iterator[tuple[int, int]]]:
    """The framing function for a file with this beginning. Its records may be nested in other JSON."""
    if (start := _SOURCE_RECORD_START.search(head)) and (first := _SOURCE_RECORD.match(head, start.start())):
        with suppress(orjson.JSONDecodeError):
            if "parsedRecord" in orjson.loads(first[0]):
                return _source_record_spans
    start = _RECORD_START.search(head)
    return partial(spans, wrapped=bool(start and _AS_A_VALUE.search(head, 0, start.start())))


def _source_record_spans(buffer: bytes, final: bool) -> Iterator[tuple[int, int]]:
    """FOLIO's source records are framed whole, since their suppression lies beside the MARC."""
    end = 0
    while start := _SOURCE_RECORD_START.search(buffer, end):
        if whole := _SOURCE_RECORD.match(buffer, start.start()):
            end = whole.end()
        elif (end := buffer.find(b"\n{", start.start())) < 0:  # A broken line of JSON Lines ends at the next.
            if not final:
                return
            end = len(buffer)
        if not whole or b'Record"' in whole[0]:  # Skips the metadata that follows a collection.
            yield start.start(), end


def spans(buffer: bytes, final: bool, *, wrapped: bool = False) -> Iterator[tuple[int, int]]:
    """Outside a wrapper, whatever lies between records is a broken one."""
    end = 0
    while content := (_RECORD_START if wrapped else _CONTENT).search(buffer, end):
        start = content.start()
        if whole := _OBJECT.match(buffer, start):
            end = whole.end()
        elif following := _RECORD_START.search(buffer, start + 1):
            end = start + len(buffer[start : following.start()].rstrip(b", \t\r\n"))
        elif final:
            end = len(buffer)
        else:
            return
        yield start, end


def read(text: str, line: int, repairs: list[str]) -> Record:
    try:
        document = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise MalformedRecordError(
            f"The JSON is broken at line {line + error.lineno - 1:,}, column {error.colno}: {error.msg}."
        ) from error
    try:
        marc = document["parsedRecord"]["content"] if "parsedRecord" in document else document
        fields = [_field(tag, body, repairs) for field in marc["fields"] for tag, body in field.items()]
        record = Record(_text(marc.get("leader", "")), fields)
        is_suppressed = (document.get("additionalInfo") or {}).get("suppressDiscovery") is True
        return with_suppression(record, True) if is_suppressed and record.leader[6:7] != "z" else record
    except (AttributeError, KeyError, TypeError) as error:
        raise MalformedRecordError(
            'This is not a MARC-in-JSON record, which has a "leader" and a list of "fields" '
            'with "ind1", "ind2" and "subfields".'
        ) from error


def _field(tag: str, body: Any, repairs: list[str]) -> Field:
    if type(body) is not dict:
        return control_field(tag, _text(body), repairs)
    first, second = body.get("ind1"), body.get("ind2")
    pieces = [(first or " ") + (second or " ") if type(first) is type(second) is str else _indicators(first, second)]
    for subfield in body["subfields"]:
        for code, value in subfield.items():
            pieces.append((code or " ") + (value if type(value) is str else _text(value)))
    content = DELIMITER.join(pieces)
    if content.count(DELIMITER) >= len(pieces):
        repairs.append(f"Field {tag[:3]}: a subfield delimiter within a value was made a blank.")
        content = DELIMITER.join(piece.replace(DELIMITER, " ") for piece in pieces)
    return tag, content


def _indicators(*values: object) -> str:
    return "".join(" " if value is None or value == "" else _text(value) for value in values)


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    raise TypeError(value)


def write(record: Record) -> bytes:
    fields = [{tag: content if is_control(tag) else _body(content)} for tag, content in record.fields]
    return orjson.dumps({"leader": record.leader, "fields": fields}) + b"\n"


def _body(content: str) -> dict[str, object]:
    subfields = [{piece[0]: piece[1:]} for piece in content.split(DELIMITER)[1:]]
    return {"ind1": content[0], "ind2": content[1], "subfields": subfields}
