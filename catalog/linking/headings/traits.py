"""What an authority's record says about links to it, beyond its headings and numbers."""

import re

from catalog.headings import AUTHORISED, HEADING_TAGS
from catalog.linking.headings import JURISDICTION, PLACE, kind_of, subdivided, without_article
from catalog.marc.record import Field, Record, data_content, first_value, values

# An authority's traits are a string of these letters. Most have none.
GND, OBSOLETE, NO_ENTRY, NO_SUBJECT, NO_SERIES = "g", "o", "e", "s", "r"
GND_AGENCY = "(DE-588)"
MAIN_TAGS = frozenset(tag for tag in HEADING_TAGS if tag[0] == AUTHORISED)
_qualified = re.compile(r"(.+) \((.+)\)").fullmatch


def is_obsolete(authority: Record) -> bool:
    return authority.leader[5] == "o"


def traits_of(authority: Record, heading: Field) -> str:
    """The traits of an authority. Uses that 008/14-16 forbid count only if they apply to its type of heading."""
    if is_obsolete(authority):
        return OBSOLETE
    tag, traits = heading[0], ""
    if not tag:
        return ""
    uses = (authority.first("008") or "")[14:17]
    if "b" in uses and tag < "180":
        if uses[0] == "b" and uses[2:] != "a" and (tag < "147" or tag == JURISDICTION):
            traits += NO_ENTRY
        if uses[1:2] == "b":
            traits += NO_SUBJECT
        if uses[2:] == "b" and (tag == "130" or kind_of(*heading).endswith("t")):
            traits += NO_SERIES
    for its_tag, content in authority.fields:
        if its_tag == "035" and f"\x1fa{GND_AGENCY}" in content:
            return traits + GND
    return traits


def other_forms(authority: Record, heading: Field) -> list[Field]:
    """How else bibs give its heading: a title without its article, and a place as a subdivision."""
    tag, content = heading
    if tag == "130" and (title := first_value(content, "a")) and (filed := without_article(title, content[1])):
        return [(tag, " 0" + content[2:].replace(title, filed, 1))]
    if tag == JURISDICTION:
        return [(PLACE, data_content("  ", [("z", each) for each in form])) for form in _places(authority, content)]
    return []


def _places(authority: Record, heading: str) -> list[list[str]]:
    """A place's forms as a subdivision: its 781, or else its 151, both whole and under its qualifier."""
    if levels := [*filter(None, values(authority.first("781") or "", "z"))]:
        return [levels]
    if not (name := first_value(heading, "a")) or len(subdivided(heading)) > 1:
        return []
    within = _qualified(name)
    return [[name], [within[2], within[1]]] if within else [[name]]
