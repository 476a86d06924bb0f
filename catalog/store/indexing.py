"""A record's label, its rows among the headings and its search entry."""

from functools import lru_cache

from catalog import headings, words
from catalog.folding import SEPARATOR_BYTE, without_accents, without_punctuation
from catalog.keys import AUTHORITY, BIB
from catalog.mapping import subfield_finder, tidy
from catalog.marc.record import Record
from catalog.marc.scripts import ALTERNATE_SCRIPT, routed_tag
from catalog.rules import INSTANCE
from catalog.source_files import source_and_number
from catalog.store import rows

Indexed = tuple[str, bytes, bytes]

_NO_FACTS = rows.cells("", False)
_TITLE_PARTS = subfield_finder("abfgknps")
_SEARCHED_IN_AUTHORITIES = headings.HEADING_TAGS | {ALTERNATE_SCRIPT}


def index_authority(record: Record, deleted: bool) -> Indexed:
    """Its headings are folded in one call, which gives both their keys and the record's words."""
    fields = [field for field in record.fields if field[0] in _SEARCHED_IN_AUTHORITIES]
    plain = without_accents(headings.bare_headings([content for _, content in fields]))
    folded = searched = without_punctuation(plain).split(SEPARATOR_BYTE)
    if (with_other_forms := words.with_other_forms(plain)) is not plain:
        searched = without_punctuation(with_other_forms).split(SEPARATOR_BYTE)
    fixed_field, source_file = record.first("008") or "", source_and_number(record)[0]
    thesaurus, doubtful = headings.thesaurus(record, fixed_field), headings.is_doubtful(fixed_field)
    facts = rows.cells(headings.vocabulary(thesaurus, source_file), doubtful)
    label = letter = ""
    main: set[bytes] = set()
    heading_rows = {}
    for position, (tag, content) in enumerate(fields):
        its_letter = headings.heading_type(tag, content)
        if not letter and tag[0] == headings.AUTHORISED:
            label, letter, main = headings.heading_text(content), its_letter, words.word_set(searched[position])
        if not deleted and tag != ALTERNATE_SCRIPT:
            key = headings.filing_key(its_letter, folded[position])
            if (key, tag) not in heading_rows:
                heading_rows[key, tag] = rows.heading_row(key, tag, content, facts if tag < "2" else _NO_FACTS)
    start, filters = _entry_start(AUTHORITY, deleted, letter, source_file, thesaurus, doubtful)
    zones = [(words.HEADING, main)]
    if len(fields) > 1 or not letter:
        zones.append((words.REFERENCE, words.word_set(b" ".join(searched)) - main))
    return label, b"".join(heading_rows.values()), rows.entry_row(start, words.tsvector(filters, zones))


def index_bib(record: Record, deleted: bool) -> Indexed:
    texts: dict[str, list[str]] = {words.CONTRIBUTOR: [], words.OTHER: [], words.TITLE: []}
    searched = INSTANCE.searched
    for tag, content in record.fields:
        if tag in searched or (tag == ALTERNATE_SCRIPT and (tag := routed_tag(content)) in searched):
            for zone, find_texts in searched[tag]:
                texts[zone] += find_texts(content)
    names, others, titles = words.zone_words([" ".join(parts) for parts in texts.values()])
    start, filters = _entry_start(BIB, deleted)
    vector = words.tsvector(
        filters, [(words.CONTRIBUTOR, names), (words.OTHER, others - names - titles), (words.TITLE, titles)]
    )
    label = tidy(" ".join(_TITLE_PARTS(record.first("245") or "")))
    return label, b"", rows.entry_row(start, vector)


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
