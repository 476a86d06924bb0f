"""Everything that storing a record needs and that can be worked out from the record alone.

Nothing here touches Django, and plans can be pickled, so that an import can prepare
records in other processes while one of them writes.
"""

import marshal
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import sha256
from typing import Any

from catalog import headings, rows, words
from catalog.folding import SEPARATOR_BYTE, without_accents, without_punctuation
from catalog.keys import AUTHORITY, BIB, STOCK_SPECS, KeySpec, filed_keys
from catalog.mapping import ALTERNATE_SCRIPT, routed_tag, subfield_finder, tidy
from catalog.marc import stored
from catalog.marc.record import Record, first_value
from catalog.normalisers import uuid_in
from catalog.rules import INSTANCE
from catalog.source_files import source_and_number

LONGEST_LABEL = 500
_OTHER_FORMATS = "quvwxy"  # community information, holdings and classification
_TITLE_PARTS = subfield_finder("abfgknps")
_SEARCHED_IN_AUTHORITIES = headings.HEADING_TAGS | {ALTERNATE_SCRIPT}


@dataclass(frozen=True)
class Plan:
    """What is worked out for each record, beyond the stock keys and the search words."""

    # Pairs of a record type and a spec.
    extra_specs: tuple[tuple[str, KeySpec], ...] = ()
    # Pairs of a name and a module-level function of a record and its type.
    extensions: tuple[tuple[str, Callable[[Record, str], Any]], ...] = ()

    @cached_property
    def signature(self) -> bytes:
        """Equal for plans that prepare alike."""
        names = [record_type + spec.name for record_type, spec in self.extra_specs]
        return sha256(repr([names, [name for name, _ in self.extensions]]).encode()).digest()[:8]

    @cached_property
    def specs_by_tag(self) -> dict[str, dict[str, list[KeySpec]]]:
        found: dict[str, dict[str, list[KeySpec]]] = {}
        for record_type, stock in STOCK_SPECS.items():
            extra = [spec for its_type, spec in self.extra_specs if its_type == record_type]
            found[record_type] = {}
            for spec in (*stock, *extra):
                found[record_type].setdefault(spec.field_tag, []).append(spec)
        return found


@dataclass(slots=True)
class Prepared:
    record_type: str
    data: bytes  # the stored form, without 999 ff
    digest: bytes
    label: str
    deleted: bool
    source_uuid: str  # the 999 ff $s that the record brought, or ""
    uuid: str  # and its $i
    keys: list[str]
    key_rows: bytes
    heading_rows: bytes
    entry_rows: bytes
    checksums: bytes  # of those three and the extras, so that an update rewrites only the ones that changed
    extras: dict[str, Any]  # by extension
    plan_signature: bytes


def record_type_of(record: Record) -> str | None:
    """None for holdings and the other MARC formats that the catalogue does not keep."""
    code = record.leader[6]
    return AUTHORITY if code == "z" else None if code in _OTHER_FORMATS else BIB


def is_deleted(record: Record) -> bool:
    """By leader/05: `d`, and in an authority also `s` (split) and `x` (replaced)."""
    return record.leader[5] in ("dsx" if record.leader[6] == "z" else "d")


def as_deleted(record: Record) -> Record:
    """The record with leader/05 set to `d`. Storing it is how a record is deleted."""
    return Record(f"{record.leader[:5]}d{record.leader[6:]}", record.fields)


def content_digest(data: bytes) -> bytes:
    """Equal for stored forms that differ in nothing but 999 ff."""
    return sha256(stored.remove_identifiers(data)).digest()[:16]


def brought_uuids(record: Record) -> tuple[str, str]:
    """The 999 ff $s and $i in lower case, with "" for one that is missing or no UUID."""
    for field in reversed(record.fields):
        if field[0] == stored.IDENTIFIERS_TAG and stored.is_identifiers(field):
            return uuid_in(first_value(field[1], "s") or ""), uuid_in(first_value(field[1], "i") or "")
    return "", ""


def prepare(record: Record, plan: Plan, data: bytes | None = None) -> Prepared:
    """Pass the record's stored form if it is at hand, to save working it out again."""
    data = data or stored.encode(record)
    return prepare_all([(record, data, content_digest(data))], plan)[0]


def prepare_all(sources: Sequence[tuple[Record, bytes, bytes]], plan: Plan) -> list[Prepared]:
    """Takes records with their stored forms and `content_digest`s.

    Each stage goes through them all, which keeps its code in the processor's cache and saves a fifth of the time.
    """
    bare = [_without_identifiers(record, data) for record, data, _ in sources]
    typed = [(each[0], AUTHORITY if each[0].leader[6] == "z" else BIB) for each in bare]
    all_keys = [match_keys(record, record_type, plan) for record, record_type in typed]
    all_key_rows = [rows.key_rows(filed_keys(keys)) for keys in all_keys]
    indexed = [_index_authority(record) if its_type == AUTHORITY else _index_bib(record) for record, its_type in typed]
    all_extras = [{name: function(*each) for name, function in plan.extensions} for each in typed]
    signature = plan.signature
    prepared = []
    for source, (record, data, uuids), (_, record_type), keys, key_rows, (
        label,
        heading_rows,
        entry_rows,
    ), extras in zip(sources, bare, typed, all_keys, all_key_rows, indexed, all_extras, strict=True):
        # Building an index adds keys without touching checksums, so the plan is part of the first.
        checksums = rows.checksums(key_rows + signature, heading_rows, entry_rows, marshal.dumps(extras, 2))
        prepared.append(
            Prepared(
                record_type,
                data,
                source[2],
                label[:LONGEST_LABEL],
                is_deleted(record),
                uuids[0],
                uuids[1],
                keys,
                key_rows,
                heading_rows,
                entry_rows,
                checksums,
                extras,
                signature,
            )
        )
    return prepared


def _without_identifiers(record: Record, data: bytes) -> tuple[Record, bytes, tuple[str, str]]:
    bare = stored.remove_identifiers(data)
    if bare is data:
        return record, data, ("", "")
    fields = [field for field in record.fields if not stored.is_identifiers(field)]
    return Record(record.leader, fields), bare, brought_uuids(record)


def match_keys(record: Record, record_type: str, plan: Plan) -> list[str]:
    specs = plan.specs_by_tag[record_type]
    keys = {}
    for tag, content in record.fields:
        if tag in specs:
            for spec in specs[tag]:
                # Most fields lack the subfield for cancelled numbers, and this is the quickest way to see so.
                if spec.sign in content:
                    for value in spec.field_values(content, record):
                        keys[spec.key(record_type, value)] = True
    return [*keys]


@lru_cache(maxsize=1024)
def _entry_start(
    record_type: str,
    deleted: bool,
    heading_type: str = "",
    source_file: str = "",
    thesaurus: str = "",
    doubtful: bool = False,
) -> tuple[bytes, bytes]:
    """A search entry's first columns, and its filter words."""
    return (
        rows.entry_start(record_type, deleted, heading_type, source_file, thesaurus, doubtful),
        words.filter_words(heading_type, source_file, record_type if deleted else ""),
    )


def _index_authority(record: Record) -> tuple[str, bytes, bytes]:
    """Its headings are folded in one call, which gives both their keys and the record's words."""
    fields = [field for field in record.fields if field[0] in _SEARCHED_IN_AUTHORITIES]
    plain = without_accents(headings.bare_headings([content for _, content in fields]))
    folded = searched = without_punctuation(plain).split(SEPARATOR_BYTE)
    if (with_other_forms := words.with_other_forms(plain)) is not plain:
        searched = without_punctuation(with_other_forms).split(SEPARATOR_BYTE)
    label = letter = ""
    deleted = is_deleted(record)
    main: set[bytes] = set()
    heading_rows = {}
    for position, (tag, content) in enumerate(fields):
        its_letter = headings.heading_type(tag, content)
        if not letter and tag[0] == headings.AUTHORISED:
            label, letter, main = headings.heading_text(content), its_letter, words.word_set(searched[position])
        if not deleted and tag != ALTERNATE_SCRIPT:
            key = headings.filing_key(its_letter, folded[position])
            if (key, tag) not in heading_rows:
                heading_rows[key, tag] = rows.heading_row(key, tag, content)
    others = main if letter and len(fields) == 1 else words.word_set(b" ".join(searched))
    fixed_field = record.first("008") or ""
    start, filters = _entry_start(
        AUTHORITY,
        deleted,
        letter,
        source_and_number(record)[0],
        headings.thesaurus(record, fixed_field),
        headings.is_doubtful(fixed_field),
    )
    vector = words.tsvector(filters, [(words.HEADING, main), (words.REFERENCE, others - main)])
    return label, b"".join(heading_rows.values()), rows.entry_row(start, vector)


def _index_bib(record: Record) -> tuple[str, bytes, bytes]:
    texts: dict[str, list[str]] = {words.CONTRIBUTOR: [], words.OTHER: [], words.TITLE: []}
    searched = INSTANCE.searched
    for tag, content in record.fields:
        if zones := searched.get(routed_tag(content) if tag == ALTERNATE_SCRIPT else tag):
            for zone, find_texts in zones:
                texts[zone] += find_texts(content)
    names, others, titles = words.zone_words([" ".join(parts) for parts in texts.values()])
    start, filters = _entry_start(BIB, is_deleted(record))
    vector = words.tsvector(
        filters, [(words.CONTRIBUTOR, names), (words.OTHER, others - names - titles), (words.TITLE, titles)]
    )
    label = tidy(" ".join(_TITLE_PARTS(record.first("245") or "")))
    return label, b"", rows.entry_row(start, vector)
