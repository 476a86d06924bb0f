"""The part of an import that needs no lock: reading, editing and preparing a batch of records."""

import logging
from dataclasses import dataclass
from typing import Any

from catalog import lookups
from catalog.keys import AUTHORITY, BIB, RECORD_TYPES
from catalog.marc import stored
from catalog.marc.reading import Frame, RecordError, parse
from catalog.marc.record import Record
from catalog.preparation import Plan, Prepared, content_digest, is_deleted, prepare, record_type_of
from imports.criteria import Keys, Rule
from imports.models import Outcome
from imports.profiles.merging import edit
from imports.profiles.specs import JobSpec

logger = logging.getLogger(__name__)

_OTHER_FORMAT = "Leader/06 is {}: this is a {} record, and only bibs and authorities are loaded."
_OTHER_FORMATS = {"q": "community information", "w": "classification"}
_UNFORESEEN = "This record could not be read because of a fault in kbapp. The server log has the details."


@dataclass(slots=True)
class Incoming:
    position: int
    record_type: str = ""
    digest: bytes = b""
    is_delete: bool = False
    warnings: tuple[str, ...] = ()
    # The number of each rule for which the record has values, and its keys.
    probes: tuple[tuple[int, Keys], ...] = ()
    # Left out when the catalogue seems to have this very content, which is then unlikely to be stored.
    prepared: Prepared | None = None
    # The outcome and reason of a record that cannot be loaded whatever it matches.
    refusal: tuple[str, str] | None = None

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """Several times quicker than the default, and every record crosses between processes."""
        return Incoming, (
            self.position,
            self.record_type,
            self.digest,
            self.is_delete,
            self.warnings,
            self.probes,
            self.prepared,
            self.refusal,
        )


class Reader:
    """Reads frames as one job's settings say."""

    def __init__(self, profile: JobSpec, encoding: str, repair_double_encoding: bool) -> None:
        self.profile = profile
        self.encoding = encoding
        self.repair_double_encoding = repair_double_encoding
        self.edits = profile.action.has_edits
        self.rules = {
            record_type: [Rule(each, record_type) for each in profile.match.criteria_for(record_type)]
            for record_type in (AUTHORITY, BIB)
            if profile.match.takes(record_type)
        }

    def read(self, frames: list[Frame], plan: Plan) -> list[Incoming]:
        read = [self._read(frame) for frame in frames]
        held = lookups.find_digests([item.digest for item, _, _ in read]) if self.profile.match.identical else {}
        for item, record, data in read:
            if record and item.digest not in held:
                try:
                    item.prepared = prepare(record, plan, data)
                except Exception:
                    item.record_type, item.refusal = "", _unforeseen(item.position)
        return [item for item, _, _ in read]

    def parse(self, frame: Frame) -> tuple[Record, bytes, tuple[str, ...]]:
        """The record after the profile's edits, its stored form, and its repairs."""
        record, _, repairs = parsed = parse(frame, self.encoding, self.repair_double_encoding)
        if self.edits and (edited := edit(record, self.profile.action)) is not record:
            return edited, stored.encode(edited), repairs
        return parsed

    def _read(self, frame: Frame) -> tuple[Incoming, Record | None, bytes]:
        try:
            record, data, repairs = self.parse(frame)
            record_type = record_type_of(record)
            if record_type is None:
                code = record.leader[6]
                reason = _OTHER_FORMAT.format(code, _OTHER_FORMATS.get(code, "holdings"))
                return Incoming(frame.position, warnings=repairs, refusal=(Outcome.SKIPPED, reason)), None, b""
            is_delete = is_deleted(record)
            item = Incoming(frame.position, record_type, content_digest(data), is_delete, repairs)
            if record_type in self.rules:
                item.probes = self._probes(record, self.rules[record_type], is_delete)
            else:
                taken = RECORD_TYPES[self.profile.match.record_type].lower()
                item.refusal = Outcome.SKIPPED, f"The match profile takes only {taken} records."
        except RecordError as error:
            return Incoming(frame.position, refusal=(Outcome.FAILED, f"{error} {_place(frame)}")), None, b""
        except Exception:
            return Incoming(frame.position, refusal=_unforeseen(frame.position)), None, b""
        return item, record, data

    @staticmethod
    def _probes(record: Record, rules: list[Rule], is_delete: bool) -> tuple[tuple[int, Keys], ...]:
        tags = dict(record.fields)
        return tuple(
            [
                (number, keys)
                for number, rule in enumerate(rules)
                if rule.tag in tags and (rule.takes_deletes or not is_delete) and (keys := rule.keys(record))
            ]
        )


def _place(frame: Frame) -> str:
    start = f"line {frame.line:,}" if frame.line else f"byte {frame.offset:,}"
    return f"It starts at {start} of {frame.member or 'the file'}."


def _unforeseen(position: int) -> tuple[str, str]:
    """One record must not cost the rest, even when the fault is ours."""
    logger.exception("Record %s could not be read", position)
    return Outcome.FAILED, _UNFORESEEN
