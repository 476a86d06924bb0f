"""What an undo asks of authority control. Callers hold the catalogue's lock."""

from collections.abc import Collection, Sequence
from itertools import groupby, takewhile
from operator import attrgetter
from typing import Any, NamedTuple

from django.db.models import QuerySet

from catalog.headings import AUTHORISED
from catalog.keys import BIB
from catalog.linking import links
from catalog.linking.corrections.propagation import changes_parts, having_authority
from catalog.linking.corrections.rewriting import rewrite
from catalog.linking.headings.parts import headings_of
from catalog.linking.links.authorities import FORMER, Index
from catalog.linking.links.store_extension import headings_in
from catalog.linking.models import Cue, Decision, Heading, HeadingChange
from catalog.linking.states import Link, State
from catalog.marc import stored
from catalog.store import lookups
from catalog.store.preparation import Plan, Prepared, prepare
from common.bulk import batched


class Restored(NamedTuple):
    """A bib that is going back to before some corrections."""

    bib_id: int
    prepared: Prepared
    current_version: int
    # The version that each correction wrote, and its job if that is undone.
    corrections: dict[int, int | None]


def correct_again(bibs: Sequence[Restored], plan: Plan) -> dict[int, Prepared]:
    """By bib, the restored content with those corrections that still stand.

    One by an undone job stands if its authority does not go back with it.
    """
    known = links.with_candidates({key for bib in bibs for key in headings_in(bib.prepared)})
    outdated = links.load(key for key, link in known.items() if link.state == State.OUT_OF_DATE)
    if not (bibs := [bib for bib in bibs if not outdated.keys().isdisjoint(headings_in(bib.prepared))]):
        return {}
    index = links.index_for(outdated)
    targets = index.targets({key: (heading, link) for key, (_, heading, link) in outdated.items()})
    with_authority = having_authority(known) if changes_parts(targets) else {}
    standing = _standing_changes(index)
    wanted = {
        (bib.bib_id, n) for bib in bibs for each in bib.corrections for n in (each - 1, each, bib.current_version)
    }
    contents = lookups.version_contents(wanted)

    def stands(job_id: int, entry: links.Entry) -> bool:
        was_spared = any((job_id, each) in standing for each in (entry.link.anchor_id, entry.link.authority_id))
        return was_spared or _roles(entry, index) & {AUTHORISED, FORMER} == {FORMER}

    def corrected(bib: Restored) -> Prepared | None:
        def headings(version: int) -> set[int]:
            return set(headings_of(stored.decode(contents[bib.bib_id, version])))

        its_targets = {
            key: targets[key]
            for version, job_id in bib.corrections.items()
            for key in (headings(version - 1) - headings(version)) & outdated.keys()
            if job_id is None or stands(job_id, outdated[key])
        }
        current = stored.decode(contents[bib.bib_id, bib.current_version]).fields
        record = rewrite(stored.decode(bib.prepared.data), its_targets, lambda *f: f in current, with_authority).record
        return prepare(record, plan, record_type=BIB) if record else None

    return {bib.bib_id: prepared for bib in bibs if (prepared := corrected(bib))}


def _roles(entry: links.Entry, index: Index) -> set[str]:
    """Whether the heading's text is its authority's 1XX, 4XX or former heading, as the tags' first digits."""
    _, heading, link = entry
    return {each.tag[0] for each in index.matching(heading, link.depth) if each.id == link.anchor_id}


def _standing_changes(index: Index) -> set[tuple[int | None, int | None]]:
    """The job and authority of each change after which the authority has not gone back to its old heading."""
    return {
        (each.job_id, each.authority_id)
        for each in HeadingChange.objects.filter(authority_id__in=index.authorities, undone=False)
        if (each.old_tag, each.old_content) != ((now := index.authorities[each.authority_id]).tag, now.content)
    }


def jobs_that_changed(authority_ids: QuerySet[Any, Any]) -> set[int | None]:
    changes = HeadingChange.objects.filter(authority_id__in=authority_ids, undone=False)
    return set(changes.values_list("job_id", flat=True).distinct())


def forget_changes(job_ids: Collection[int], authority_ids: QuerySet[Any, Any]) -> None:
    """These authorities are back to before those jobs, so link their headings as if nothing had changed them."""
    changed = HeadingChange.objects.filter(job_id__in=job_ids, authority_id__in=authority_ids, undone=False)
    for ids in batched(changed.values_list("authority_id", flat=True).distinct(), links.BATCH_SIZE):
        authorities = Index([], ids).authorities
        changes = HeadingChange.objects.filter(authority_id__in=ids, undone=False).order_by("authority_id", "-id")
        undone = []
        for authority_id, newest_first in groupby(changes, attrgetter("authority_id")):
            theirs = list(takewhile(lambda each: each.job_id in job_ids, newest_first))
            # Only the changes from the present heading onwards were undone. Any before those were spared.
            while (now := authorities.get(authority_id)) and theirs:
                if (theirs[-1].old_tag, theirs[-1].old_content) == (now.tag, now.content):
                    break
                theirs.pop()
            undone += [each.pk for each in theirs]
        HeadingChange.objects.filter(id__in=undone).update(undone=True)
        cued = Cue.objects.filter(key__in=[f"#{each}" for each in ids]).values_list("heading_id", flat=True)
        near = {*cued, *Heading.objects.filter(authority_id__in=ids).values_list("id", flat=True)}
        for heading_ids in batched(near, links.BATCH_SIZE):
            _link_afresh(links.load(heading_ids), set(ids))


def _link_afresh(entries: links.Entries, authority_ids: set[int]) -> None:
    """Drop links that rested only on the undone change, unless a librarian chose them."""
    index = links.index_for(entries)
    decided = set(
        Decision.objects.filter(taken_back_with=None, heading_id__in=entries).values_list("heading_id", flat=True)
    )
    afresh = dict(entries)
    for key, entry in entries.items():
        is_open = entry.link.anchor_id in authority_ids and key not in decided
        if is_open and _roles(entry, index).isdisjoint((AUTHORISED, FORMER)):
            afresh[key] = entry._replace(link=Link(rejected=entry.link.rejected))
    after = links.resolved(afresh, index)
    links.save({key: entry for key, entry in after.items() if entry.link != entries[key].link}, index)
