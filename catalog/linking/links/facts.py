"""Keeping each authority's traits and other forms where a look-up by heading finds them."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from catalog.headings import heading_key
from catalog.linking.headings import JURISDICTION
from catalog.linking.headings.traits import MAIN_TAGS, is_obsolete, other_forms, traits_of
from catalog.marc import stored
from catalog.marc.record import Field, Record, first_value
from catalog.sql import NUMBERS, numbers
from catalog.store.preparation import is_deleted
from catalog.store.relations import VERSIONS
from common.bulk import copy_rows, execute, fetch, using_indexes

NO_HEADING = ("", "")
_CODED_TAGS = frozenset({"001", "003", "008", "010", "024", "035", "040"})
_HAD_FORMS = f"old_tag IN ('130', '{JURISDICTION}')"
_FORM_COLUMNS = {"authority_id": "int8", "change_id": "int8", "key": "text", "tag": "text", "content": "text"}


class Facts(NamedTuple):
    """Everything about an authority that affects links, except its references."""

    # Its 1XX, which is empty if it is deleted or obsolete.
    heading: Field
    # Its numbers and codes.
    coded: str
    traits: str
    forms: list[Field]


def authority_facts(authority: Record) -> Facts:
    heading, coded = NO_HEADING, ""
    if is_deleted(authority):
        return Facts(heading, "", "", [])
    for tag, content in () if is_obsolete(authority) else authority.fields:
        if tag in MAIN_TAGS:
            heading = tag, content
            break
        if tag in _CODED_TAGS:
            # Each agency that edits a record adds a $d to its 040; the thesaurus is in $f.
            coded += (first_value(content, "f") or "") if tag == "040" else content
    return Facts(heading, coded, traits_of(authority, heading), other_forms(authority, heading))


def note_facts(facts: Mapping[int, Facts], known: Collection[int]) -> None:
    """Store authorities' traits and forms. Only the `known` ones can have old rows to replace."""
    if known:
        with using_indexes():
            execute(f"DELETE FROM linking_traits WHERE authority_id = ANY({NUMBERS})", [numbers(known)])
            execute(f"DELETE FROM linking_form WHERE authority_id = ANY({NUMBERS})", [numbers(known)])
    if traits := [(key, each.traits) for key, each in facts.items() if each.traits]:
        copy_rows("linking_traits", {"authority_id": "int8", "letters": "text"}, traits)
    forms = [(key, None, form) for key, each in facts.items() for form in each.forms]
    if rows := [(*ids, heading_key(*form), *form) for *ids, form in (*forms, *_former_forms(known))]:
        copy_rows("linking_form", _FORM_COLUMNS, rows)


def needing_history(record_ids: Collection[int]) -> set[int]:
    """The authorities among them whose earlier versions `_former_forms` reads."""
    statement = f"SELECT authority_id FROM linking_headingchange WHERE authority_id = ANY({NUMBERS}) AND {_HAD_FORMS}"
    return {key for (key,) in fetch(statement, [numbers(record_ids)], indexed=True)}


def _former_forms(authority_ids: Collection[int]) -> set[tuple[int, int, Field]]:
    """For each change of heading, the forms of the versions that had the old one."""
    statement = f"""
        SELECT authority_id, change.id, old_tag, old_content, marc FROM linking_headingchange AS change,
        LATERAL (SELECT marc FROM {VERSIONS} AS versions WHERE record_id = authority_id OFFSET 0) AS its_versions
        WHERE authority_id = ANY({NUMBERS}) AND {_HAD_FORMS} AND octet_length(marc) > 0
    """
    rows = fetch(statement, [numbers(authority_ids)], indexed=True) if authority_ids else []
    return {
        (authority_id, change_id, form)
        for authority_id, change_id, tag, content, data in rows
        if (facts := authority_facts(stored.decode(data))).heading == (tag, content)
        for form in facts.forms
    }
