"""Fields that are indexed for queries. Their values are match keys, which every write keeps current."""

from dataclasses import asdict

from catalog.keys import PREFIX_SIZE, KeySpec
from catalog.marc.stored import IDENTIFIERS_TAG
from catalog.models import KeyIndex
from catalog.search.comparing import CUT_MARK, FINAL_PUNCTUATION, KEPT_IN_A_KEY, caseless
from catalog.search.keywords import Condition
from catalog.search.places import LEADER, Place
from catalog.search.query import FieldTerm
from catalog.store.scanning import LAST_CHARACTER, MATCH_KEYS

_VALUE = f"split_part(substr(key, {PREFIX_SIZE + 1}), chr({ord(CUT_MARK)}), 1)"
_IS_CUT = f"strpos(key, chr({ord(CUT_MARK)})) > 0"


def spec_of(place: Place) -> KeySpec | None:
    """None unless the place is subfields of one tag, or a whole control field. Keys are made without 999 ff."""
    if place.span or "X" in place.tag or place.tag in (LEADER, IDENTIFIERS_TAG) or not (place.codes or place.is_fixed):
        return None
    return KeySpec(place.tag, place.codes, place.ind1, place.ind2, normaliser=caseless.__name__)


def place_of(spec: KeySpec) -> Place:
    return Place(spec.tag, spec.subfields, spec.ind1, spec.ind2)


def field_indexes() -> list[KeyIndex]:
    indexes = KeyIndex.objects.filter(definition__normaliser=caseless.__name__).order_by("id")
    return [index for index in indexes if index.definition == asdict(spec_of(place_of(index.spec)) or KeySpec(""))]


def ready_specs(record_type: str) -> set[KeySpec]:
    return {index.spec for index in field_indexes() if index.ready and index.record_type == record_type}


def index_for(term: FieldTerm) -> KeySpec | None:
    """The index that would answer this term."""
    return None if term.operator == "matches" else spec_of(term.place)


def look_up(term: FieldTerm, spec: KeySpec, record_type: str) -> tuple[Condition, Condition]:
    """Queries for the records that meet the term, and for those whose value is too long for its key to tell."""
    start = spec.key(record_type, term.wanted[:KEPT_IN_A_KEY] if term.operator in ("=", "starts") else "")
    select = f"SELECT record_id FROM {MATCH_KEYS} AS keys WHERE key >= %s AND key < %s AND "
    keys = (start, start + LAST_CHARACTER)
    if term.operator == "exists":
        return Condition(select + "TRUE", keys), Condition(select + "FALSE", keys)
    test = {
        "=": f"NOT {_IS_CUT} AND rtrim({_VALUE}, '{FINAL_PUNCTUATION}') = %s",
        "starts": f"starts_with({_VALUE}, %s)",
        "contains": f"strpos({_VALUE}, %s) > 0",
    }[term.operator]
    return Condition(select + test, (*keys, term.wanted)), Condition(select + _IS_CUT, keys)
