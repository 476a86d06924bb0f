"""Finding the subject headings whose $z has a name that its place no longer goes by.

A $z is the bib's own, and a new name may divide differently or not apply to the period, so it is left to a cataloguer.
"""

import re
from typing import Any
from unicodedata import normalize

from django.db.models import Exists, OuterRef

from catalog import models
from catalog.linking.headings import END_PUNCTUATION, subdivided
from catalog.linking.models import HeadingChange
from catalog.marc.record import Record, first_value

_qualified = re.compile(r"(.+) \((.+)\)").fullmatch

# Its parameters come from `old_places`. A place is one $z or two, of which the second narrows the first.
HEADINGS_WITH_OLD_PLACES = rf"""
    SELECT DISTINCT id, key, text, place_id
    FROM linking_heading, regexp_matches(text, '\u001fz([^\u001f]*)(?:\u001fz([^\u001f]*))?', 'g') AS z,
         unnest(%(ids)s::bigint[], %(thesauri)s::text[], %(wider)s::text[], %(narrower)s::text[])
             AS old (place_id, thesaurus, wider, narrower)
    WHERE cardinality(%(ids)s::bigint[]) > 0 AND strpos(text, chr(31) || 'z') > 0
      AND substr(split_part(text, chr(31), 1), 4) = thesaurus
      AND btrim(z[1], '{END_PUNCTUATION}') = wider AND narrower IN ('', btrim(z[2], '{END_PUNCTUATION}'))
"""


def old_places() -> dict[str, list[Any]]:
    """The forms that changed places had as subdivisions. A name that some authority has now is not an old one."""
    in_use = models.AuthorityHeading.objects.filter(key=OuterRef("old_key"), tag="151", content=OuterRef("old_content"))
    changes = HeadingChange.objects.filter(~Exists(in_use), old_tag="151", undone=False)
    old_names = set(changes.values_list("authority_id", "old_content"))
    ids = changes.values("authority_id")
    authorities = models.Record.objects.filter(id__in=ids).select_related("entry").defer("entry__words")
    now = {
        each.id: (each.entry.thesaurus or "lcsh", set() if each.deleted else _as_subdivision(each.parsed()))
        for each in authorities.iterator()
    }
    found = set()
    for version in models.RecordVersion.objects.filter(record_id__in=ids).iterator():
        record, (thesaurus, current) = version.parsed(), now[version.record_id]
        if (version.record_id, record.first("151")) in old_names:
            found |= {(version.record_id, thesaurus, *form) for form in _as_subdivision(record) - current}
    return {name: [row[n] for row in found] for n, name in enumerate(("ids", "thesauri", "wider", "narrower"))}


def _as_subdivision(authority: Record) -> set[tuple[str, str]]:
    """By its 781, or else by its 151 both as it stands and as a place within its qualifier."""
    heading = authority.first("151") or ""
    if levels := authority.values("781", "z"):
        forms = [(levels[0], "".join(levels[1:2]))]
    elif (name := first_value(heading, "a")) and len(subdivided(heading)) == 1:
        within = _qualified(name)
        forms = [(name, ""), *([(within[2], within[1])] if within else [])]
    else:
        forms = []
    return {(_trimmed(wider), _trimmed(narrower)) for wider, narrower in forms}


def _trimmed(name: str) -> str:
    return normalize("NFC", name).strip(END_PUNCTUATION)
