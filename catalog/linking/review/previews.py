"""How the headings of a bib that is being typed would link. Nothing is written."""

from contextlib import suppress
from typing import NamedTuple

from catalog import headings
from catalog.folding import fold
from catalog.linking import links
from catalog.linking.headings import BibHeading, located_headings
from catalog.linking.headings.correcting import CannotCorrect, Target, corrected
from catalog.linking.links import usage
from catalog.linking.states import State
from catalog.marc import record as marc
from catalog.models import Record
from catalog.search.browse import Browse, Place

OFFERED = 3
# Each costs a query.
MOST_BROWSED = 20


class Offer(NamedTuple):
    authority: Record
    # The bib's field with that authority's heading.
    field: marc.Field


class Preview(NamedTuple):
    text: str
    status: str
    linked: Record | None
    offers: list[Offer]


def preview_headings(bib: marc.Record) -> dict[int, Preview]:
    """By the position of the field."""
    located = located_headings(bib)
    entries, _ = links.look_up(dict(located.values()))
    candidates = {key: entry.link.candidates for key, entry in entries.items()}
    for key in [key for key in candidates if not candidates[key]][:MOST_BROWSED]:
        candidates[key] = _beginning_with(entries[key].heading)
    authorities = Record.objects.live().in_bulk({each for ids in candidates.values() for each in ids})
    previews = {}
    for position, (key, _) in located.items():
        _, heading, link = entries[key]
        found = [authorities[each] for each in candidates[key] if each in authorities and link.state != State.LINKED]
        offers = _offers(bib.fields[position], found[:OFFERED], link.depth, punctuate=bib.leader[18] not in "cn")
        previews[position] = Preview(str(heading), State(link.state).label, authorities.get(link.linked_to), offers)
    return previews


def _beginning_with(heading: BibHeading) -> list[int]:
    """The authorities of its type whose heading, or a see-from, begins as its main heading does."""
    words = headings.filing_key("", fold(headings.heading_text(heading.parts[0]))).decode().strip()
    lines = Browse(heading.keys[0][0]).after(Place(words), OFFERED).lines if words else []
    return [*dict.fromkeys(line.place.record_id for line in lines if line.place.words.startswith(words))]


def _offers(field: marc.Field, authorities: list[Record], depth: int, *, punctuate: bool) -> list[Offer]:
    offers = []
    for authority in authorities:
        for tag, content in [each for each in authority.parsed().fields if each[0][0] == headings.AUTHORISED][:1]:
            with suppress(CannotCorrect):
                offers.append(Offer(authority, corrected(field, Target(tag, content, depth), punctuate)))
    return [offer for offer in offers if offer.field != field]


def count_linked_bibs(authority_id: int) -> int:
    with usage.by_index():
        return usage.bibs_with(usage.linked_to(authority_id)).count()
