"""The objects in a file of JSON lines, which may be packed as .gz or .zip."""

import io
import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from common.archives import members
from common.errors import InputError

LONGEST_LINE = 1_000_000
# A file up to this size may instead be one JSON document: an array, or a response of FOLIO's API.
LARGEST_DOCUMENT = 10_000_000


class Entry(NamedTuple):
    # Or the position, in a document.
    line: int
    value: Any
    size: int = 0
    problem: str = ""


def entries(path: Path) -> Iterator[Entry]:
    for member in members(path):
        encoding = json.detect_encoding(member.stream.read(4))
        member.stream.seek(0)
        text = io.TextIOWrapper(member.stream, encoding, errors="surrogateescape")
        try:
            document = _document(text)
            yield from _lines(text) if document is None else document
        except UnicodeError as error:
            raise InputError("The file is not JSON text in UTF-8 or UTF-16.") from error


def _document(text: io.TextIOWrapper) -> list[Entry] | None:
    start = text.read(LARGEST_DOCUMENT + 1)
    text.seek(0)
    with suppress(orjson.JSONDecodeError):
        value = orjson.loads(start)
        value = value.get("instances", [value]) if isinstance(value, dict) else value
        if isinstance(value, list) and len(start) <= LARGEST_DOCUMENT:
            return [Entry(position, item) for position, item in enumerate(value, 1)]
    if not start.lstrip().startswith("{") and "\n{" not in start:
        raise InputError("The file does not hold JSON lines: each line should be one record, in braces.")
    return None


def _lines(text: io.TextIOWrapper) -> Iterator[Entry]:
    for number, line in enumerate(iter(partial(text.readline, LONGEST_LINE + 1), ""), 1):
        if len(line) > LONGEST_LINE:
            raise InputError(f"Line {number} has over {LONGEST_LINE:,} characters. Put each record on its own line.")
        if line := line.strip("\ufeff\x1a \t\r\n"):
            try:
                yield Entry(number, orjson.loads(line), len(line))
            except orjson.JSONDecodeError as error:
                yield Entry(number, None, problem=f"The line is not valid JSON in UTF-8: {error.msg}.")
