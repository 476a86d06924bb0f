"""What authority control does to bibs on their way in."""

from collections.abc import Iterable, Sequence
from functools import cache, partial

from django.db import transaction
from msgspec.structs import replace

from catalog import store
from catalog.linking import links
from catalog.linking.corrections.rewriting import FieldTest, rewrite
from catalog.linking.headings import SERIES_STATEMENT
from catalog.linking.headings.correcting import Target
from catalog.linking.headings.parts import headings_of
from catalog.linking.headings.series import without_renumbered_entries
from catalog.linking.links.authorities import Index, identifiers_of
from catalog.linking.links.store_extension import ORIGINAL, headings_in, usage_of
from catalog.linking.models import DueHeading, Original
from catalog.linking.states import LINKED_STATES, Link, State
from catalog.marc import stored
from catalog.marc.record import Record
from catalog.sql import numbers
from catalog.store import lookups
from catalog.store.preparation import Plan, Prepared, prepare
from catalog.store.relations import JOB_WRITES, RECORDS
from common.bulk import batched, fetch

Bibs = Sequence[tuple[int | None, Prepared]]
_SUPERSEDED = (State.OUT_OF_DATE, State.FORMER, State.SEE_FROM, State.TYPE_CHANGED, State.SPLIT, State.SEVERAL)


def correct_incoming(bibs: Bibs, plan: Plan, write_identifiers: bool, is_protected: FieldTest) -> dict[int, Prepared]:
    """Corrected bibs by position, unwritten. Each bib is given with the id of the record that it would update."""
    if not bibs:
        return {}
    records: dict[int, Record] = {}
    contents = cache(lambda: lookups.contents(bib_id for bib_id, _ in bibs if bib_id))

    def is_stored(number: int, tag: str, content: str) -> bool:
        bib_id = bibs[number][0]
        return bool(bib_id and bib_id in contents() and (tag, content) in stored.decode(contents()[bib_id]).fields)

    def is_stored_and_protected(number: int, tag: str, content: str) -> bool:
        return is_protected(tag, content) and is_stored(number, tag, content)

    # If the stored bib has the same field, a correction spared it earlier. Spare it again.
    corrections, with_authority = _old_headings(bibs)
    for number, targets in corrections.items():
        arriving = stored.decode(bibs[number][1].data)
        if record := rewrite(arriving, targets, partial(is_stored, number), with_authority).record:
            if arriving.first(SERIES_STATEMENT):
                record = without_renumbered_entries(record, stored.decode(contents()[bibs[number][0] or 0]))
            records[number] = record
    if write_identifiers:
        corrected = {number: headings_of(record) for number, record in records.items()}
        headings = [corrected.get(number) or headings_in(bib) for number, (_, bib) in enumerate(bibs)]
        identifiers = _missing_identifiers(*links.look_up({key: each[key] for each in headings for key in each}))
        for number in (n for n, its_own in enumerate(headings) if not identifiers.keys().isdisjoint(its_own)):
            arriving = records.get(number) or stored.decode(bibs[number][1].data)
            if record := rewrite(arriving, identifiers, partial(is_stored_and_protected, number)).record:
                records[number] = record
    replacements = {}
    for number, record in records.items():
        original = bibs[number][1]
        replacement = prepare(record, plan, record_type=original.record_type)
        replacement.uuid, replacement.source_uuid = original.uuid, original.source_uuid
        replacement.extras[ORIGINAL] = original.digest
        replacements[number] = replacement
    return replacements


@transaction.atomic
def make_identifiers_due(job_id: int) -> None:
    """Queue the $0s that a job's bibs missed because their authorities came later in the same file."""
    store.lock_catalog()
    statement = f"""
        WITH written (id) AS (SELECT record_id FROM {JOB_WRITES} AS writes WHERE job_id = %s)
        SELECT id FROM linking_heading
        WHERE id IN (SELECT unnest(headings) FROM linking_usage WHERE bib_id IN (TABLE written))
          AND authority_id IN (TABLE written) AND state IN ({numbers(LINKED_STATES)})
    """
    for ids in batched((key for (key,) in fetch(statement, [job_id], indexed=True)), links.BATCH_SIZE):
        entries = links.load(ids)
        targets = _missing_identifiers(entries, links.index_for(entries))
        DueHeading.objects.bulk_create(
            (DueHeading(job_id=job_id, heading_id=key, cause_id=0, target=target) for key, target in targets.items()),
            ignore_conflicts=True,
        )


def find_originals(digests: Iterable[bytes]) -> dict[bytes, list[int]]:
    """The live bibs that had this content before we altered their headings."""
    found: dict[bytes, list[int]] = {}
    if not Original.objects.exists():
        return found
    statement = f"""
        SELECT digest, bib_id FROM linking_original
        WHERE digest = ANY(%b) AND NOT (SELECT deleted FROM {RECORDS} AS bib WHERE id = bib_id)
    """
    for digest, bib_id in fetch(statement, [list(digests)], indexed=True):
        found.setdefault(digest, []).append(bib_id)
    return found


def _old_headings(bibs: Bibs) -> tuple[dict[int, dict[int, Target]], dict[int, int]]:
    """By position, the correction of each arriving heading that is an older form of one that the stored bib has.

    With them come the depths of the headings that have an authority of their own.
    """
    usage = usage_of(bib_id for bib_id, _ in bibs if bib_id)
    swaps: dict[int, tuple[list[int], list[int]]] = {}
    for number, (bib_id, bib) in enumerate(bibs):
        if (had := usage.get(bib_id or 0)) and had != (has := [*headings_in(bib)]):
            swaps[number] = had, has
    if not swaps:
        return {}, {}
    before = links.with_candidates({key for had, _ in swaps.values() for key in had})
    suspects = {n: _suspects(had, has, before) for n, (had, has) in swaps.items() if not before.keys().isdisjoint(had)}
    entries, index = links.look_up({key: headings_in(bibs[n][1])[key] for n in suspects for key in suspects[n]})
    wanted = {}
    for number, keys in suspects.items():
        had, has = swaps[number]
        # Ignore stored headings that are out of date and that the new copy has too.
        known = [before[key] for key in before.keys() & had if key not in has or before[key].state != State.OUT_OF_DATE]
        for key in keys:
            _, heading, link = entries[key]
            if authority_id := _superseded_by(link, known):
                wanted[number, key] = heading, replace(link, authority_id=authority_id)
    divided = {place for place, (_, link) in wanted.items() if link.state == State.SPLIT}
    targets: dict[int, dict[int, Target]] = {}
    for (number, key), target in index.targets(wanted, divided).items():
        targets.setdefault(number, {})[key] = target
    every_link = before | {key: entry.link for key, entry in entries.items()}
    return targets, {key: link.depth for key, link in every_link.items() if link.anchor_id}


def _suspects(had: list[int], has: list[int], before: dict[int, Link]) -> set[int]:
    """The new headings, and any old one that the bib kept in one field while another field was corrected."""
    leaving = {before[key].linked_to for key in before.keys() & had if key not in has}
    outdated = [key for key in before.keys() & has if before[key].state == State.OUT_OF_DATE]
    return set(has).difference(had) | {key for key in outdated if before[key].linked_to in leaving}


def _superseded_by(link: Link, known: list[Link]) -> int | None:
    """The only authority that both an arriving heading and the stored bib point to, with a firm link on one side."""
    if link.state not in _SUPERSEDED or (link.state == State.SEVERAL and not link.anchor_id):
        return None
    theirs = {each for other in known if link.linked_to or other.linked_to for each in other.candidates}
    shared = theirs.intersection(link.candidates)
    return shared.pop() if len(shared) == 1 else None


def _missing_identifiers(entries: links.Entries, index: Index) -> dict[int, Target]:
    """The $0 for each linked heading that has none for its authority."""
    lacking = {
        key: link.linked_to
        for key, (_, heading, link) in entries.items()
        if link.linked_to
        and not heading.is_subdivision
        and link.linked_to not in [each.id for each in index.identified_by(heading)]
    }
    identifiers = identifiers_of(set(lacking.values()))
    return {
        key: Target.identifier_only(identifiers[authority_id])
        for key, authority_id in lacking.items()
        if identifiers[authority_id] not in ("", *entries[key].heading.identifiers)
    }
