"""Carrying a job's heading changes into the bibs, a page at a time. The caller stores each corrected record."""

from collections import Counter, defaultdict
from typing import NamedTuple

import orjson
from django.db import transaction

from catalog import store
from catalog.linking import links
from catalog.linking.correcting import Target
from catalog.linking.headings import BibHeading, located_headings, subdivided
from catalog.linking.models import DueBib, DueHeading, Heading, Holdback, Rehearsed
from catalog.linking.rehearsal import play_rehearsal
from catalog.linking.rewriting import PROTECTED, FieldTest, Rewrite, rewrite
from catalog.linking.usage import by_index, flush_usage_index, in_use, mark_dormant
from catalog.linking.watching import note_originals
from catalog.marc import stored
from catalog.marc.record import Record
from catalog.preparation import Plan, content_digest, prepare_all
from catalog.sql import NUMBERS, fetch, numbers, using_indexes
from common.bulk import execute

PAGE_SIZE = 3000
GENERATED = "The record is generated from an instance. Edit the instance."


class Correction(NamedTuple):
    bib_id: int
    label: str
    # None if nothing could be corrected.
    record: Record | None
    # Why some heading was not; "" if all were.
    reason: str


class Page(NamedTuple):
    corrections: list[Correction]
    # The `after` of the next page, or None if this is the last, which is empty.
    last_id: int | None
    # How many of the gathered bibs it covers, those that need nothing included.
    seen: int


def gather(job_id: int, dry_run: bool = False) -> int:
    """Find the bibs that have the job's due headings, and return their number."""
    if dry_run:
        play_rehearsal(job_id)
    flush_usage_index()  # Even with nothing due, so that no page has to after a large import.
    if not DueHeading.objects.filter(job_id=job_id).exists():
        return 0
    with using_indexes():
        execute(
            """
            INSERT INTO linking_duebib (job_id, bib_id)
            SELECT DISTINCT job_id, bib_id FROM linking_dueheading, LATERAL (
                SELECT bib_id FROM linking_usage WHERE headings @> ARRAY[heading_id] OFFSET 0
            ) AS bibs
            WHERE job_id = %s ORDER BY bib_id ON CONFLICT DO NOTHING
            """,
            [job_id],
        )
    return DueBib.objects.filter(job_id=job_id).count()


@transaction.atomic(savepoint=False)
def corrections(job_id: int, is_protected: FieldTest | None, after: int = 0, dry_run: bool = False) -> Page:
    """Store the page's records in the same transaction.

    A job with no profile passes no `is_protected`, and spares the fields that an import found protected.
    """
    store.lock_catalog()
    rows = fetch(
        """
        SELECT bib_id, r.* FROM (
            SELECT bib_id FROM linking_duebib WHERE job_id = %s AND bib_id > %s ORDER BY bib_id LIMIT %s
        ) AS page, LATERAL (
            SELECT label, digest, generated, deleted, marc FROM catalog_record WHERE id = bib_id LIMIT 1
        ) AS r
        ORDER BY bib_id
        """,
        job_id,
        after,
        PAGE_SIZE,
    )
    if not rows:
        return Page([], None, 0)
    records = {row[0]: stored.decode(stored.remove_identifiers(row[-1])) for row in rows if not row[-2]}
    headings = {bib_id: located_headings(record) for bib_id, record in records.items()}
    targets, causes = _due(job_id, {key for each in headings.values() for key, _ in each.values()})
    spared = {} if is_protected else _protected_before(list(records))
    results, found, originals = {}, [], []
    for bib_id, label, digest, generated, _, _ in rows:
        if bib_id not in records:
            continue
        its_own = {key: targets[key] for key, _ in headings[bib_id].values() if key in targets}
        kept = spared.get(bib_id, set()) & its_own.keys()
        wanted = {key: target for key, target in its_own.items() if key not in kept}
        result = rewrite(records[bib_id], headings[bib_id], wanted, is_protected)
        result.held |= dict.fromkeys(kept, PROTECTED)
        if generated:
            result = Rewrite(held=dict.fromkeys([*result.done, *result.held], GENERATED))
        if result.record:
            originals.append((digest, bib_id))
        if result.record or result.held:
            results[bib_id] = result
            reasons = [f"{BibHeading(dict(headings[bib_id].values())[key])}: {why}" for key, why in result.held.items()]
            if result.record and reasons:
                reasons.insert(0, "Only in part.")
            found.append(Correction(bib_id, label, result.record, " ".join(reasons)))
    if not dry_run:
        note_originals(originals)
        _note_results(results, causes)
        _carry_links(results, targets)
    return Page(found, rows[-1][0], len(rows))


def changes_for(found: list[Correction], plan: Plan) -> list[store.Change]:
    """What to store. This reads nothing from the database, so another process can do it."""
    records = {each.bib_id: each.record for each in found if each.record}
    encoded = [(record, stored.encode(record)) for record in records.values()]
    prepared = prepare_all([(record, data, content_digest(data)) for record, data in encoded], plan)
    return list(map(store.Change, prepared, records))


@transaction.atomic
def finish(job_id: int) -> None:
    """Drop the job's working rows. Headings that it did not get to stay in the review list as out of date."""
    due = list(DueHeading.objects.filter(job_id=job_id, is_rehearsal=False).values_list("heading_id", flat=True))
    if due:
        store.lock_catalog()
    for model in (DueBib, DueHeading, Rehearsed):
        model.objects.filter(job_id=job_id).delete()
    mark_dormant(due)


def _due(job_id: int, heading_ids: set[int]) -> tuple[dict[int, Target], dict[int, int]]:
    statement = f"""
        SELECT heading_id, cause_id, target FROM unnest({NUMBERS}) AS wanted, LATERAL (
            SELECT heading_id, cause_id, target::text, job_id FROM linking_dueheading WHERE heading_id = wanted OFFSET 0
        ) AS due WHERE job_id = %s
    """
    targets, causes = {}, {}
    for heading_id, cause_id, target in fetch(statement, numbers(heading_ids), job_id):
        tag, content, depth, identifier, stale, adds = orjson.loads(target)
        targets[heading_id] = Target(tag, content, depth, identifier, tuple(stale), adds)
        causes[heading_id] = cause_id
    return targets, causes


def _protected_before(bib_ids: list[int]) -> dict[int, set[int]]:
    found = defaultdict(set)
    for row in Holdback.objects.filter(bib_id__in=bib_ids, reason=PROTECTED):
        found[row.bib_id].add(row.heading_id)
    return found


def _note_results(results: dict[int, Rewrite], causes: dict[int, int]) -> None:
    Holdback.objects.bulk_create(
        [
            Holdback(bib_id=bib_id, heading_id=heading_id, reason=reason)
            for bib_id, result in results.items()
            for heading_id, reason in result.held.items()
        ],
        update_conflicts=True,
        unique_fields=["bib_id", "heading_id"],
        update_fields=["reason"],
    )
    bibs = Counter(cause for result in results.values() for cause in {causes[key] for key in result.done})
    with using_indexes():
        execute(
            f"""
            UPDATE linking_headingchange SET bibs_corrected = bibs_corrected + bibs
            FROM unnest({NUMBERS}, {NUMBERS}) AS counted (cause, bibs), LATERAL (
                SELECT max(id) AS latest
                FROM (SELECT id FROM linking_headingchange WHERE authority_id = cause OFFSET 0) AS its_own
            ) AS changes
            WHERE id = latest
            """,
            [numbers(bibs), numbers(bibs.values())],
        )


def _carry_links(results: dict[int, Rewrite], targets: dict[int, Target]) -> None:
    """A corrected heading stays linked, even if its new text alone would be only a suggestion.

    Not so if other bibs have that text already, since the link would take them along.
    """
    moved = {old: new for result in results.values() for old, new in result.moved.items()}
    if not moved:
        return
    links.register(dict(moved.values()))
    doubtful = {
        key: entry for key, entry in links.load(key for key, _ in moved.values()).items() if not entry.link.linked_to
    }
    if not doubtful:
        return
    with by_index():
        for key in in_use(Heading.objects.filter(id__in=doubtful)).values_list("id", flat=True):
            del doubtful[key]
    sources = links.load(old for old, (new, _) in moved.items() if new in doubtful)
    carried = {}
    for old, (_, _, link) in sources.items():
        key = moved[old][0]
        entry = doubtful[key]
        if link.linked_to and link.linked_to not in (entry.link.rejected or ()):
            depth = len(subdivided(targets[old].content)) - 1 if old in targets else link.depth
            decided = entry.link._replace(anchor_id=link.linked_to, decided_kind=entry.heading.kind, depth=depth)
            carried[key] = entry._replace(link=decided)
    if carried:
        index = links.index_for(carried)
        links.save(links.resolved(carried, index), index)
