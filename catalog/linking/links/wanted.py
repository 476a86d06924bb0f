"""Which of some authorities, not yet stored, the catalogue's bibs have a use for."""

from collections import defaultdict
from collections.abc import Sequence

from catalog.headings import HEADING_TAGS, SEE_ALSO, heading_key
from catalog.keys import AUTHORITY, CANCELLED_LCCN, LCCN
from catalog.linking import links
from catalog.linking.headings import kind_of
from catalog.linking.links.authorities import Authority, described, reads_as
from catalog.linking.links.facts import authority_facts
from catalog.linking.links.resolving import in_vocabulary
from catalog.linking.links.usage import IN_USE, by_index, filed_under
from catalog.marc import stored
from catalog.marc.record import Field
from catalog.sql import NUMBERS, TEXTS, numbers, texts
from catalog.store import lookups
from catalog.store.preparation import Prepared
from common.bulk import batched, fetch

_USED = f"(SELECT {IN_USE} FROM linking_heading WHERE linking_heading.id = near.id)"
_BY_TEXT = f"""
    SELECT id, wanted FROM unnest({TEXTS}) AS wanted, LATERAL ({filed_under("wanted", "holder.key = wanted")}) AS near
    WHERE {_USED}
"""
_CUED = f"""
    SELECT wanted FROM unnest({TEXTS}) AS wanted
    WHERE EXISTS (SELECT FROM (SELECT heading_id AS id FROM linking_cue WHERE key = wanted) AS near WHERE {_USED})
"""
_HAVING_BIBS = f"""
    SELECT wanted FROM unnest({NUMBERS}) AS wanted
    WHERE EXISTS (SELECT FROM linking_heading WHERE authority_id = wanted AND {IN_USE})
"""


def used_by_bibs(authorities: Sequence[Prepared]) -> set[int]:
    """The positions of the authorities that a stored bib would link to or be offered. Writes nothing.

    One that takes over the number or the heading of an authority in use counts too, since that one's delete may follow.
    """
    by_text: dict[str, list[tuple[Authority, Field]]] = defaultdict(list)
    by_cue, by_absorbed = defaultdict(list), defaultdict(list)
    for position, prepared in enumerate(authorities):
        record = stored.decode(prepared.data)
        if not (facts := authority_facts(record)).heading[0]:
            continue
        authority = described(position, record)
        for field in (*record.fields, *facts.forms):
            if field[0] in HEADING_TAGS and field[0][0] != SEE_ALSO:
                by_text[heading_key(*field)].append((authority, field))
        for key in (*prepared.keys, heading_key(*facts.heading)):
            by_cue[key].append(position)
        for number in CANCELLED_LCCN.values(record):
            by_absorbed[LCCN.key(AUTHORITY, number)].append(position)
    absorbed = lookups.find_keys(by_absorbed)
    with by_index():
        near = fetch(_BY_TEXT, [texts(sorted(by_text))])
        used = {position for (key,) in fetch(_CUED, [texts(sorted(by_cue))]) for position in by_cue[key]}
        in_use = {key for (key,) in fetch(_HAVING_BIBS, [numbers(n for ids in absorbed.values() for n in ids)])}
    used.update(position for key, ids in absorbed.items() if in_use.intersection(ids) for position in by_absorbed[key])
    for some in batched(near, links.BATCH_SIZE):
        entries = links.load(heading_id for heading_id, _ in some)
        for heading_id, key in some:
            heading = entries[heading_id].heading
            used.update(
                authority.id
                for authority, field in by_text[key]
                if key in heading.keys
                and kind_of(*field) == heading.kind
                and in_vocabulary(heading, authority)
                and reads_as(heading.content(heading.keys.index(key)), field[1])
            )
    return used
