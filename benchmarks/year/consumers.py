"""Other systems, each keeping its own copy of kbapp's data. They use nothing of kbapp's."""

import gzip
from collections.abc import Callable, Iterable
from io import BytesIO
from pathlib import Path
from typing import Any

import pymarc
from lxml import etree

from benchmarks.year import comparing

OAI = {"o": "http://www.openarchives.org/OAI/2.0/"}
# Each item's id, with its content or, if it is deleted, None.
Changes = Iterable[tuple[str, Any]]


def marc_changes(content: bytes) -> Changes:
    for record in comparing.records_in(content):
        [identifier] = (field["i"] for field in record.get_fields("999") if field.indicators == ("f", "f"))
        yield identifier, None if record.leader[5] == "d" else comparing.lines_of(record)


def kbart_changes(content: bytes) -> Changes:
    return [
        (row["Item Id"], None if row["Change"] == "DELETED" else comparing.title_of(row))
        for row in comparing.rows_in(content)
    ]


def name_and_link(record: pymarc.Record) -> tuple[str, str]:
    return record["245"]["a"].rstrip("."), record["856"]["u"]


class Consumer:
    def __init__(self) -> None:
        self.copy: dict[str, Any] = {}

    def apply(self, changes: Changes) -> None:
        for identifier, content in changes:
            if content is None:
                self.copy.pop(identifier, None)
            else:
                self.copy[identifier] = content

    def empty(self) -> None:
        self.copy.clear()


class Inbox(Consumer):
    """Takes each file away as soon as it has its final name, in the order of their names."""

    def __init__(self, folder: Path, read: Callable[[bytes], Changes]) -> None:
        super().__init__()
        self.folder, self.read, self.files = folder, read, 0
        folder.mkdir(parents=True)

    def take_files(self) -> None:
        for file in sorted(file for file in self.folder.glob("*") if file.suffix != ".part"):
            content = file.read_bytes()
            file.unlink()
            self.apply(self.read(gzip.decompress(content) if file.suffix == ".gz" else content))
            self.files += 1


class Harvester(Consumer):
    """Asks for what has changed since the last response of its last whole harvest."""

    def __init__(self, get: Callable[[dict[str, str]], bytes], keep: Callable[[pymarc.Record], Any]) -> None:
        super().__init__()
        self.get, self.keep = get, keep
        self.since: dict[str, str] = {}

    def empty(self) -> None:
        super().empty()
        self.since = {}

    def harvest(self) -> None:
        arguments = {"metadataPrefix": "marc21", **self.since}
        while True:
            response = etree.fromstring(self.get({"verb": "ListRecords", **arguments}))
            if errors := response.xpath("o:error[@code != 'noRecordsMatch']/text()", namespaces=OAI):
                raise ValueError(f"The feed refused {arguments}: {errors}")
            self.apply(map(self._change, response.iterfind("o:ListRecords/o:record", OAI)))
            if not (token := response.findtext("o:ListRecords/o:resumptionToken", namespaces=OAI)):
                self.since = {"from": response.findtext("o:responseDate", namespaces=OAI)}
                return
            arguments = {"resumptionToken": token}

    def _change(self, element: etree._Element) -> tuple[str, Any]:
        identifier = element.findtext("o:header/o:identifier", namespaces=OAI)
        if element.find("o:header[@status='deleted']", OAI) is not None:
            return identifier, None
        [record] = pymarc.parse_xml_to_array(BytesIO(etree.tostring(element.find("o:metadata/*", OAI))))
        return identifier, self.keep(record)
