"""The part of an import that needs no lock: reading, editing and preparing a batch of records."""

import logging
from collections.abc import Iterator

from msgspec import Struct

from catalog.edits.models import Outcome
from catalog.keys import AUTHORITY, BIB, RECORD_TYPES
from catalog.marc import stored
from catalog.marc.reading import Frame, NothingToLoadError, RecordError, parse
from catalog.marc.record import Record
from catalog.marc.screening import clean_forms
from catalog.store import lookups
from catalog.store.preparation import (
    CHUNK_SIZE,
    Plan,
    Prepared,
    bare_digest,
    content_digest,
    is_deleted,
    prepare_all,
    record_type_of,
)
from common.bulk import batched
from imports.criteria import Criteria, digest_key
from imports.profiles.merging import edit
from imports.profiles.specs import JobSpec

logger = logging.getLogger(__name__)

SAMPLE_SIZE = 300
_MAYBE_IDENTIFIERS = stored.FIELD_END + stored.IDENTIFIERS_PREFIX.encode()
_NO_REPAIRS: tuple[str, ...] = ()
_OTHER_FORMAT = "Leader/06 is {}: this is a {} record, and only bibs and authorities are loaded."
_OTHER_FORMATS = {"q": "community information", "w": "classification", **dict.fromkeys("uvxy", "holdings")}
_UNFORESEEN = "This record could not be read because of a fault in kbapp. The server log has the details."


class Incoming(Struct, array_like=True, gc=False):
    position: int
    record_type: str = ""
    digest: bytes = b""
    is_delete: bool = False
    warnings: tuple[str, ...] = ()
    # As `Criteria.keys` gives them, and then the digest's key if the profile matches identical content.
    keys: list[str] = []
    slots: bytes = b""
    # The outcome and reason of a record that cannot be loaded whatever it matches.
    refusal: tuple[str, str] | None = None
    # Left out, with the keys of all rules but the first, when the catalogue seems to have this very content.
    prepared: Prepared | None = None
    # The profile has criteria, and the record has the values for none. Once changed, it would be created again.
    lacks_match_keys: bool = False
    # False if it surely has no 999 ff, which its digest leaves out.
    may_have_uuid: bool = False


_Parsed = tuple[Incoming, Record, bytes]


class Reader:
    """Reads frames as one job's settings say."""

    def __init__(self, profile: JobSpec, encoding: str, repair_double_encoding: bool) -> None:
        self.profile = profile
        self.encoding = encoding
        self.repair_double_encoding = repair_double_encoding
        self.identical = profile.match.identical
        self.edits = profile.action.has_edits
        self.takes_bytes_as_they_are = not encoding and not repair_double_encoding
        self.spares_work = bool(profile.match.criteria or self.identical) and not profile.action.write_identifiers
        self.criteria = {
            record_type: Criteria(profile.match.criteria_for(record_type), record_type)
            for record_type in (AUTHORITY, BIB)
            if profile.match.takes(record_type)
        }

    def read(self, frames: list[Frame], plan: Plan) -> Iterator[list[Incoming]]:
        """A few records at a time. Content that the catalogue already has is spared most of the work."""
        digests = [*map(self._digest_as_it_came, frames)]
        held = self._held([*filter(None, digests)])
        for chunk in batched(zip(frames, digests, strict=True), CHUNK_SIZE):
            items, parsed, converted = [], [], []
            # Bytes that equal a stored record's were checked when it was stored.
            screened = iter(clean_forms([frame for frame, digest in chunk if digest not in held], self.encoding))
            for frame, digest in chunk:
                clean = frame.data if digest in held else next(screened)
                items.append(item := Incoming(frame.position, "", digest))
                try:
                    record, data, item.warnings = self._parse(frame, clean)
                    if not self._classify(item, record):
                        continue
                    if not item.digest or data is not frame.data:
                        item.digest = content_digest(data)
                        converted.append(item.digest)
                    item.may_have_uuid = _MAYBE_IDENTIFIERS in data
                    parsed.append((item, record, data))
                except NothingToLoadError as error:
                    item.refusal = Outcome.SKIPPED, str(error)
                except RecordError as error:
                    item.refusal = Outcome.FAILED, f"{error} {_place(frame)}"
                except Exception:
                    _give_up(item)
            held |= self._held(converted)
            self._prepare_or_give_up([each for each in parsed if each[0].digest in held], None)
            self._prepare_or_give_up([each for each in parsed if each[0].digest not in held], plan)
            yield items

    def complete(self, item: Incoming, frame: Frame, plan: Plan) -> None:
        """Do the work that `read` spared this record."""
        record, data, _ = self._parse(frame, None)
        self._prepare([(item, record, data)], plan)

    def _parse(self, frame: Frame, clean: bytes | None) -> tuple[Record, bytes, tuple[str, ...]]:
        """The record after the profile's edits, its stored form, and its repairs."""
        if clean:
            record, data, repairs = stored.decode(clean), clean, _NO_REPAIRS
        else:
            record, data, repairs = parse(frame, self.encoding, self.repair_double_encoding)
        if self.edits and (edited := edit(record, self.profile.action)) is not record:
            return edited, stored.encode(edited), repairs
        return record, data, repairs

    def _digest_as_it_came(self, frame: Frame) -> bytes:
        """Empty if the bytes cannot be those of a stored record."""
        data = frame.data
        is_plain = data[:1].isdigit() and _MAYBE_IDENTIFIERS not in data
        return bare_digest(data) if is_plain and self.takes_bytes_as_they_are else b""

    def _held(self, digests: list[bytes]) -> set[bytes]:
        """The digests that are stored. A miss costs only time, so a sample decides whether to look all up."""
        if not (digests and self.spares_work):
            return set()
        sample = digests[:: len(digests) // SAMPLE_SIZE + 1]
        found = lookups.find_digests(sample)
        return set(lookups.find_digests(digests) if found and len(sample) < len(digests) else found)

    def _classify(self, item: Incoming, record: Record) -> bool:
        """Whether it is a bib or an authority."""
        record_type = record_type_of(record)
        if record_type is None:
            code = record.leader[6]
            if code not in _OTHER_FORMATS:
                raise RecordError(f"Leader/06 is “{code}”, which is no MARC 21 type of record.")
            item.refusal = Outcome.SKIPPED, _OTHER_FORMAT.format(code, _OTHER_FORMATS[code])
            return False
        item.record_type, item.is_delete = record_type, is_deleted(record)
        if record_type not in self.criteria:
            taken = RECORD_TYPES[self.profile.match.record_type].lower()
            item.refusal = Outcome.SKIPPED, f"The match profile takes only {taken} records."
        return True

    def _prepare_or_give_up(self, parsed: list[_Parsed], plan: Plan | None) -> None:
        try:
            self._prepare(parsed, plan)
        except Exception:
            if len(parsed) == 1:
                _give_up(parsed[0][0])
            else:
                for each in parsed:
                    self._prepare_or_give_up([each], plan)

    def _prepare(self, parsed: list[_Parsed], plan: Plan | None) -> None:
        """With no plan, find only the first criterion that each record can be matched by."""
        if plan:
            sources = [(record, data, item.digest) for item, record, data in parsed]
            for (item, _, _), prepared in zip(parsed, prepare_all(sources, plan), strict=True):
                item.prepared = prepared
        for item, record, _ in parsed:
            if not item.refusal:
                criteria = self.criteria[item.record_type]
                keys, item.slots = criteria.keys(record, item.prepared)
                item.lacks_match_keys = bool(criteria.rules) and not criteria.can_match(keys, item.slots)
                if self.identical:
                    keys.append(digest_key(item.digest))
                item.keys = keys


def _place(frame: Frame) -> str:
    start = f"line {frame.line:,}" if frame.line else f"byte {frame.offset:,}"
    return f"It starts at {start} of {frame.member or 'the file'}."


def _give_up(item: Incoming) -> None:
    """Log an unexpected exception and fail this record alone."""
    logger.exception("Record %s could not be read", item.position)
    item.record_type, item.refusal = "", (Outcome.FAILED, _UNFORESEEN)
