"""Carrying a job's heading changes into the bibs, a page at a time.

A job calls `gather` once. For each page, in one transaction and under the catalogue's lock, it calls `read_page`,
`corrections` and `note_results`, and stores the corrected records. However it ends, it calls `finish`.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from typing import NamedTuple

import orjson
from django.db import transaction
from msgspec.structs import replace

from catalog import store
from catalog.keys import BIB
from catalog.linking import links
from catalog.linking.corrections.incoming import make_identifiers_due
from catalog.linking.corrections.rewriting import PROTECTED, FieldTest, Rewrite, rewrite
from catalog.linking.corrections.same_file import make_latecomers_due
from catalog.linking.headings import Identified, headings_of, subdivided
from catalog.linking.headings.correcting import Target
from catalog.linking.links.store_extension import note_originals, usage_of
from catalog.linking.links.usage import by_index, flush_usage_index, in_use, mark_dormant
from catalog.linking.models import DueBib, DueHeading, Heading, Holdback, Rehearsed
from catalog.marc import stored
from catalog.sql import NUMBERS, numbers
from catalog.store.preparation import Plan, Prepared, content_digest, prepare_all
from catalog.store.relations import RECORDS
from common.bulk import execute, fetch, until_full, using_indexes

PAGE_SIZE = 3000
PAGE_BYTES = 5 * 2**20
# Up to so many due headings, reading them all costs less than finding out which ones a page has.
FEW_HEADINGS = 500
GENERATED = "The record is generated from an instance. Edit the instance."

# Each of these finds, for those of some bibs that have protected fields, a test that can be pickled.
protection_finders: list[Callable[[Collection[int]], Mapping[int, FieldTest]]] = []


class Bib(NamedTuple):
    id: int
    label: str
    digest: bytes
    marc: bytes
    generated: bool
    deleted: bool
    # The job that wrote it last.
    job_id: int | None


class Page(NamedTuple):
    """Some bibs, and all that correcting them depends on: equal pages have equal corrections."""

    job_id: int
    plan: Plan
    bibs: list[Bib]
    # These three are by heading id.
    targets: dict[int, Target]
    causes: dict[int, int]
    with_authority: set[int]
    # By bib: tests for protected fields, and the headings that an earlier job found in such fields.
    protections: dict[int, list[FieldTest]]
    spared: dict[int, set[int]]
    # The `after` of the next page, or None if this is the last, which is empty.
    last_id: int | None
    # How many of the gathered bibs it covers, those that need nothing included.
    seen: int


class Correction(NamedTuple):
    bib_id: int
    label: str
    old_digest: bytes
    # None if nothing could be corrected.
    prepared: Prepared | None
    # What was left undone and why; "" if nothing was.
    reason: str
    result: Rewrite


def complete_for_own_bibs(job_id: int, write_identifiers: bool) -> None:
    """A job that wrote both bibs and authorities calls this before `gather`, so that their order does not matter."""
    make_latecomers_due(job_id, write_identifiers)
    if write_identifiers:
        make_identifiers_due(job_id)


def gather(job_id: int) -> int:
    """Find the bibs that have the job's due headings, and return their number."""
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


def read_page(
    job_id: int,
    after: int,
    is_protected: FieldTest | None = None,
    drafts: Callable[[list[int]], dict[int, Bib]] | None = None,
) -> Page:
    """A job with no profile passes no `is_protected`, and spares the fields that an import found protected.

    A dry run passes `drafts`, which gives the bibs that it would have written in place of the stored ones.
    """
    ids = _next_ids(job_id, after)
    drafted = drafts(ids) if drafts else {}
    stored_ids = [bib_id for bib_id in ids if bib_id not in drafted]
    statement = f"""
        SELECT {", ".join(Bib._fields)} FROM {RECORDS} AS bib WHERE id = ANY({NUMBERS}) AND record_type || '' = %s
    """
    found = {row[0]: Bib._make(row) for row in fetch(statement, [numbers(stored_ids), BIB], indexed=True)} | drafted
    bibs = [found[bib_id] for bib_id in ids if bib_id in found and not found[bib_id].deleted]

    @cache
    def heading_ids() -> set[int]:
        of_drafts = (headings_of(stored.decode(bib.marc)) for bib in drafted.values())
        return set[int]().union(*usage_of(stored_ids).values(), *of_drafts)

    due = DueHeading.objects.filter(job_id=job_id)
    targets, causes = _due(
        job_id, heading_ids() if due[FEW_HEADINGS:].exists() else due.values_list("heading_id", flat=True)
    )
    changes_names = any(target.tag in ("100", "110", "111") for target in targets.values())

    protections = {bib.id: [is_protected] for bib in bibs} if is_protected else {}
    for find in protection_finders:
        for bib_id, test in find(stored_ids).items():
            protections.setdefault(bib_id, []).append(test)
    return Page(
        job_id,
        store.current_plan(),
        bibs,
        targets,
        causes,
        with_authority=_with_authority(heading_ids()) if changes_names else set(),
        protections=protections,
        spared={} if is_protected else _protected_before(stored_ids),
        last_id=ids[-1] if ids else None,
        seen=len(ids),
    )


def _next_ids(job_id: int, after: int) -> list[int]:
    """A page ends early if its records are large, to bound the worker's memory."""
    statement = f"""
        SELECT bib_id, coalesce((SELECT octet_length(marc) FROM {RECORDS} AS bib WHERE id = bib_id), 0)
        FROM linking_duebib WHERE job_id = %s AND bib_id > %s ORDER BY bib_id LIMIT %s
    """
    sizes = dict(fetch(statement, [job_id, after, PAGE_SIZE], indexed=True))
    return until_full(list(sizes), sizes.values(), PAGE_BYTES)


def _due(job_id: int, heading_ids: Iterable[int]) -> tuple[dict[int, Target], dict[int, int]]:
    statement = f"""
        SELECT heading_id, cause_id, target::text FROM linking_dueheading
        WHERE heading_id = ANY({NUMBERS}) AND job_id + 0 = %s
    """
    targets, causes = {}, {}
    for heading_id, cause_id, target in fetch(statement, [numbers(heading_ids), job_id], indexed=True):
        tag, content, depth, identifier, stale, adds = orjson.loads(target)
        targets[heading_id] = Target(tag, content, depth, identifier, tuple(stale), adds)
        causes[heading_id] = cause_id
    return targets, causes


def _with_authority(heading_ids: set[int]) -> set[int]:
    statement = f"SELECT id FROM linking_heading WHERE id = ANY({NUMBERS}) AND anchor_id IS NOT NULL"
    return {heading_id for (heading_id,) in fetch(statement, [numbers(heading_ids)], indexed=True)}


def _protected_before(bib_ids: list[int]) -> dict[int, set[int]]:
    found = defaultdict(set)
    for row in Holdback.objects.filter(bib_id__in=bib_ids, reason=PROTECTED):
        found[row.bib_id].add(row.heading_id)
    return found


def corrections(page: Page) -> list[Correction]:
    """For the bibs that need any. This reads nothing from the database, so another process can do it."""
    # A $0 alone is written only into the job's own bibs.
    for_others = {key: target for key, target in page.targets.items() if target.tag}
    results = {
        bib: _rewritten(bib, page.targets if bib.job_id == page.job_id else for_others, page) for bib in page.bibs
    }
    records = [(each.record, stored.encode(each.record)) for each in results.values() if each.record]
    prepared = iter(prepare_all([(record, data, content_digest(data)) for record, data in records], page.plan, BIB))
    found = []
    for bib, result in results.items():
        if result.record or result.held:
            new = next(prepared) if result.record else None
            found.append(Correction(bib.id, bib.label, bib.digest, new, result.reason, result))
            result.record = None  # It would be most of the cost of sending this back.
    return found


def _rewritten(bib: Bib, targets: dict[int, Target], page: Page) -> Rewrite:
    record, tests = stored.decode(stored.remove_identifiers(bib.marc)), page.protections.get(bib.id, ())
    held = {}
    if bib.generated or bib.id in page.spared:
        headings = headings_of(record)
        kept = headings.keys() & targets.keys() & (headings.keys() if bib.generated else page.spared[bib.id])
        held = {(key, headings[key]): GENERATED if bib.generated else PROTECTED for key in headings if key in kept}
        targets = {key: targets[key] for key in headings if key in targets and key not in kept}
    result = rewrite(record, targets, lambda *field: any(test(*field) for test in tests), page.with_authority)
    result.held |= held
    return result


def note_results(page: Page, found: list[Correction]) -> None:
    """Call this before the corrected records are stored, and not in a dry run."""
    note_originals((each.old_digest, each.bib_id) for each in found if each.prepared)
    _note_holdbacks(found)
    _count(Counter(cause for each in found for cause in {page.causes[key] for key in each.result.done}))
    _carry_links({old: new for each in found for old, new in each.result.moved.items()}, page.targets)


def _note_holdbacks(found: Iterable[Correction]) -> None:
    rows = {}
    for each in found:
        for (key, _), content in each.result.unpaired.items():
            rows[each.bib_id, key] = Holdback(bib_id=each.bib_id, heading_id=key, paired_field=content)
        for (key, _), reason in each.result.held.items():
            rows[each.bib_id, key] = Holdback(bib_id=each.bib_id, heading_id=key, reason=reason)
    Holdback.objects.bulk_create(
        rows.values(),
        update_conflicts=True,
        unique_fields=["bib_id", "heading_id"],
        update_fields=["reason", "paired_field"],
    )


def _count(bibs: Counter[int]) -> None:
    """Add to the number of bibs that each authority's latest change has corrected."""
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


def _carry_links(moved: dict[int, Identified], targets: dict[int, Target]) -> None:
    """A corrected heading stays linked, even if its new text alone would be only a suggestion.

    Not so if other bibs have that text already, since the link would take them along.
    """
    sources = {old: link for old, link in links.with_candidates(moved).items() if link.linked_to}
    links.register(dict(moved[old] for old in sources))
    doubtful = {
        key: each for key, each in links.load(moved[old][0] for old in sources).items() if not each.link.linked_to
    }
    if not doubtful:
        return
    with by_index():
        for key in in_use(Heading.objects.filter(id__in=doubtful)).values_list("id", flat=True):
            del doubtful[key]
    carried = {}
    for old, link in sources.items():
        key = moved[old][0]
        if (entry := doubtful.get(key)) and link.linked_to not in (entry.link.rejected or ()):
            depth = len(subdivided(targets[old].content)) - 1 if old in targets and targets[old].tag else link.depth
            decided = replace(entry.link, anchor_id=link.linked_to, decided_kind=entry.heading.kind, depth=depth)
            carried[key] = entry._replace(link=decided)
    if carried:
        index = links.index_for(carried)
        links.save(links.resolved(carried, index), index)


@transaction.atomic
def finish(job_id: int) -> None:
    """Drop the job's working rows. Headings that it did not get to stay in the review list as out of date."""
    due = list(DueHeading.objects.filter(job_id=job_id, is_rehearsal=False).values_list("heading_id", flat=True))
    if due:
        store.lock_catalog()
    for model in (DueBib, DueHeading, Rehearsed):
        model.objects.filter(job_id=job_id).delete()
    mark_dormant(due)
