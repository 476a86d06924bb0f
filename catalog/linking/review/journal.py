"""The record of decisions, from which an undo gives headings back their earlier links. Callers hold the lock."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager

from django.db.models import Max, QuerySet
from msgspec import to_builtins

from catalog.linking import links
from catalog.linking.links.facts import authority_facts
from catalog.linking.models import Decision
from catalog.linking.states import Link
from catalog.marc import stored
from catalog.store import lookups
from common.bulk import batched


def standing() -> QuerySet[Decision]:
    return Decision.objects.filter(taken_back_with=None)


def note(before: links.Entries, after: links.Entries) -> None:
    concerned = {key: _authorities(before[key].link) | _authorities(after[key].link) for key in after}
    summaries = lookups.summaries(set[int]().union(*concerned.values()))
    Decision.objects.bulk_create(
        Decision(
            heading_id=key,
            earlier=to_builtins(before[key].link),
            authority_ids=(ids := sorted(concerned[key] & summaries.keys())),
            authority_versions=[summaries[each].version for each in ids],
        )
        for key in after
    )


def _authorities(link: Link) -> set[int]:
    return {*link.candidates, *(link.rejected or ()), *filter(None, [link.anchor_id])}


@contextmanager
def carried_out_by(job_id: Callable[[], int | None]) -> Iterator[None]:
    """Gives the decisions of this block to a job, which need only exist at its end."""
    last = Decision.objects.aggregate(last=Max("id", default=0))["last"]
    yield
    Decision.objects.filter(id__gt=last).update(job_id=job_id())


def decisions_of(job_id: int) -> list[int]:
    return list(standing().filter(job_id=job_id).values_list("id", flat=True))


def decisions_resting_on(versions: Mapping[int, int]) -> dict[int, list[int]]:
    """By authority, the decisions that would lose their ground if it went back to this version. 0 removes it."""
    found = defaultdict(list)
    for each in standing().filter(authority_ids__overlap=[*versions]) if versions and standing().exists() else ():
        for authority_id, seen in zip(each.authority_ids, each.authority_versions, strict=True):
            if seen > versions.get(authority_id, seen):
                found[authority_id].append(each.pk)
    now, then = lookups.contents(found), lookups.version_contents((key, versions[key]) for key in found)

    def heading(data: bytes | None) -> object:
        return data and authority_facts(stored.decode(data))[0]

    return {key: ids for key, ids in found.items() if heading(now.get(key)) != heading(then.get((key, versions[key])))}


def take_back(decision_ids: Collection[int], undone_job_id: int) -> list[str]:
    """Returns each one's heading. Where a later decision stands on a heading, its link stays."""
    headings = []
    for ids in batched(sorted(decision_ids, reverse=True), links.BATCH_SIZE):
        taken = list(standing().filter(id__in=ids).order_by("-id"))
        Decision.objects.filter(id__in=ids).update(taken_back_with=undone_job_id)
        entries = links.load(each.heading_id for each in taken)
        others = list(standing().filter(heading_id__in=entries).order_by("id"))
        restored, successors = {}, set()
        by_heading = defaultdict(list)
        for other in others:
            by_heading[other.heading_id].append(other)
        for each in taken:
            headings.append(str(entries[each.heading_id].heading))
            if successor := next((other for other in by_heading[each.heading_id] if other.pk > each.pk), None):
                successor.earlier = each.earlier
                successors.add(successor)
            else:
                restored[each.heading_id] = entries[each.heading_id]._replace(link=Link(**each.earlier))
        Decision.objects.bulk_update(successors, ["earlier"])
        links.cancel_due(restored)
        links.save(restored, links.index_for(restored))
        links.refresh(restored)
    return headings


def jobs_taken_back_with(undone_job_id: int) -> dict[int, bool]:
    """The jobs whose decisions this job's undo took back, and whether each lost all of its decisions."""
    taken = Decision.objects.filter(taken_back_with=undone_job_id, job_id__isnull=False).values("job_id")
    in_part = set(standing().filter(job_id__in=taken).values_list("job_id", flat=True).distinct())
    return {each: each not in in_part for each in taken.values_list("job_id", flat=True).distinct() if each}
