"""Carrying a job's heading changes into the bibs, a page at a time.

A job calls `gather` once. For each page, in one transaction and under the catalogue's lock, it calls `read_page`,
`correct_page` and `note_results`, and stores the corrected records. However it ends, it calls `finish`.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import Any, NamedTuple

import orjson
from django.db import transaction
from django.db.models import Q, QuerySet
from msgspec.structs import replace

from catalog import store
from catalog.keys import BIB
from catalog.linking import links
from catalog.linking.corrections.incoming import make_identifiers_due
from catalog.linking.corrections.rewriting import PROTECTED, FieldTest, Rewrite, rewrite
from catalog.linking.corrections.same_file import make_same_file_due
from catalog.linking.headings import Identified, subdivided
from catalog.linking.headings.correcting import Target
from catalog.linking.headings.parts import headings_of
from catalog.linking.links.store_extension import note_originals, usage_of
from catalog.linking.links.usage import by_index, flush_usage_index, in_use, mark_dormant
from catalog.linking.models import DueBib, DueHeading, Heading, HeadingChange, Holdback
from catalog.linking.states import Link, State
from catalog.marc import stored
from catalog.sql import NUMBERS, numbers
from catalog.store.preparation import Plan, Prepared, content_digest, prepare_all
from catalog.store.relations import RECORDS
from common.bulk import batched, execute, fetch, until_full, using_indexes

PAGE_SIZE = 3000
PAGE_BYTES = 5 * 2**20
# Up to this many due headings, it is cheaper to read them all than to look up those of each page.
FEW_HEADINGS = 500
GENERATED = "This bib’s MARC is generated. Use Edit description."

# Takes bibs, and returns a picklable "is this field protected?" test for each that has protections.
Protections = Callable[[Collection[int]], dict[int, list[FieldTest]]]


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
    with_authority: dict[int, int]
    # By bib: tests for protected fields, and the headings that an earlier job found in such fields.
    protections: dict[int, list[FieldTest]]
    spared: dict[int, set[int]]
    # The `after` of the next page, or None if this is the last, which is empty.
    last_id: int | None
    # How many gathered bibs the page covers, including those that need no correction.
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
    make_same_file_due(job_id, write_identifiers)
    if write_identifiers:
        make_identifiers_due(job_id)


def has_changed_headings(job_id: int) -> bool:
    return HeadingChange.objects.filter(job_id=job_id).exists()


def take_over(stopped_jobs: Iterable[int], authority_ids: QuerySet[Any, Any], job_id: int) -> None:
    """Make due the headings of these authorities that some stopped jobs changed and left out of date."""
    changes = HeadingChange.objects.filter(job_id__in=stopped_jobs, undone=False).values("authority_id")
    outdated = Heading.objects.filter(state=State.OUT_OF_DATE, dormant=False)
    outdated = outdated.exclude(id__in=DueHeading.objects.filter(job_id=job_id).values("heading_id"))
    if changes.exists() and outdated.exists():
        changes = changes.filter(authority_id__in=authority_ids)
        left = outdated.filter(Q(authority_id__in=changes) | Q(anchor_id__in=changes))
        make_due(left.values_list("id", flat=True), job_id, decided=False)


def make_due(heading_ids: Iterable[int], job_id: int, *, decided: bool = True) -> None:
    """Have a job correct those of these headings that are out of date."""
    for ids in batched(heading_ids, links.BATCH_SIZE):
        outdated = {key: entry for key, entry in links.load(ids).items() if entry.link.state == State.OUT_OF_DATE}
        links.cancel_due(outdated)
        causes = {key: entry.link.anchor_id or 0 for key, entry in outdated.items()}
        links.make_due(outdated, links.index_for(outdated), job_id, causes, decided=decided)


def choose_bibs(job_id: int, bib_ids: Iterable[int]) -> None:
    """In place of `gather`, for a job that is to correct its due headings in some bibs only."""
    DueBib.objects.bulk_create((DueBib(job_id=job_id, bib_id=each) for each in bib_ids), ignore_conflicts=True)


def count_bibs(job_id: int) -> int:
    return DueBib.objects.filter(job_id=job_id).count()


def gather(job_id: int) -> None:
    """Find the bibs that have the job's due headings."""
    if not DueHeading.objects.filter(job_id=job_id).exists():
        return
    flush_usage_index()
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


def read_page(job_id: int, after: int, protections: Protections, *, has_profile: bool) -> Page:
    """A job with no profile also spares the fields that an earlier job found protected."""
    ids = _next_ids(job_id, after)
    statement = f"""
        SELECT {", ".join(Bib._fields)} FROM {RECORDS} AS bib WHERE id = ANY({NUMBERS}) AND record_type || '' = %s
    """
    rows = sorted(fetch(statement, [numbers(ids), BIB], indexed=True))
    bibs = [bib for bib in map(Bib._make, rows) if not bib.deleted]
    heading_ids = cache(lambda: set[int]().union(*usage_of(ids).values()))
    due = DueHeading.objects.filter(job_id=job_id)
    targets, causes = _due(
        job_id, heading_ids() if due[FEW_HEADINGS:].exists() else due.values_list("heading_id", flat=True)
    )
    return Page(
        job_id,
        store.current_plan(),
        bibs,
        targets,
        causes,
        with_authority=having_authority(heading_ids()) if changes_parts(targets) else {},
        protections=protections(ids),
        spared={} if has_profile else _protected_before(ids),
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
        tag, content, depth, identifier, stale, *flags = orjson.loads(target)
        targets[heading_id] = Target(tag, content, depth, identifier, tuple(stale), *flags)
        causes[heading_id] = cause_id
    return targets, causes


def changes_parts(targets: dict[int, Target]) -> bool:
    """Whether a due heading could be part of a longer one. Topics and genres cannot."""
    return any(target.tag not in ("", "150", "155") for target in targets.values())


def having_authority(heading_ids: Iterable[int]) -> dict[int, int]:
    """The depth of each heading that has an authority."""
    statement = f"SELECT id, depth FROM linking_heading WHERE id = ANY({NUMBERS}) AND anchor_id IS NOT NULL"
    return dict(fetch(statement, [numbers(heading_ids)], indexed=True))


def _protected_before(bib_ids: list[int]) -> dict[int, set[int]]:
    found = defaultdict(set)
    for row in Holdback.objects.filter(bib_id__in=bib_ids, is_protected=True):
        found[row.bib_id].add(row.heading_id)
    return found


def correct_page(page: Page) -> list[Correction]:
    """The corrections of a page's bibs. It runs no query, so the process pool can call it."""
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
            result.record = None  # Dropped, since it would be most of the cost of pickling the result.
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
    result.protected.update(() if bib.generated else (key for key, _ in held))
    return result


def note_results(page: Page, found: list[Correction]) -> None:
    """Call this before the corrected records are stored."""
    note_originals((each.old_digest, each.bib_id) for each in found if each.prepared)
    _note_holdbacks(found)
    _count(Counter(cause for each in found for cause in {page.causes[key] for key in each.result.done}))
    moved = {old: new for each in found for old, new in each.result.moved.items()}
    _carry_rejections({old: new for old, new in moved.items() if old not in page.targets})
    _carry_links(moved, page.targets)


def _note_holdbacks(found: Iterable[Correction]) -> None:
    rows = {}
    for each in found:
        for (key, _), content in each.result.unpaired.items():
            rows[each.bib_id, key] = Holdback(bib_id=each.bib_id, heading_id=key, paired_field=content)
        for (key, _), reason in each.result.held.items():
            rows[each.bib_id, key] = Holdback(
                bib_id=each.bib_id, heading_id=key, reason=reason, is_protected=key in each.result.protected
            )
    Holdback.objects.bulk_create(
        rows.values(),
        update_conflicts=True,
        unique_fields=["bib_id", "heading_id"],
        update_fields=["reason", "is_protected", "paired_field"],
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


def _carry_rejections(moved: dict[int, Identified]) -> None:
    """Correcting a part of a heading does not link it to an authority that a librarian has turned down."""
    rejected = dict(Heading.objects.filter(id__in=moved, rejected__isnull=False).values_list("id", "rejected"))
    if not rejected:
        return
    links.register(dict(moved[old] for old in rejected))
    entries = links.load(moved[old][0] for old in rejected)
    with by_index():
        taken = set(in_use(Heading.objects.filter(id__in=entries)).values_list("id", flat=True))
    carried = {
        key: entries[key]._replace(link=Link(rejected=ids))
        for old, ids in rejected.items()
        if (key := moved[old][0]) not in taken
    }
    index = links.index_for(carried)
    links.save(links.resolved(carried, index), index)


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
    due = list(DueHeading.objects.filter(job_id=job_id).values_list("heading_id", flat=True))
    if due:
        store.lock_catalog()
    for model in (DueBib, DueHeading):
        model.objects.filter(job_id=job_id).delete()
    mark_dormant(due)
