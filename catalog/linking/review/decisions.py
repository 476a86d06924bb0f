"""What librarians decide about headings. A decision holds for every bib with the heading, now and later."""

from collections.abc import Collection, Mapping

from django.db import transaction

from catalog import store
from catalog.linking import links
from catalog.linking.headings import BibHeading, subdivided
from catalog.linking.links.authorities import Authority, Index
from catalog.linking.review import journal
from catalog.linking.states import Link, State
from catalog.normalisers import naco
from jobs.run import JobError


@transaction.atomic(savepoint=False)
def accept(choices: Mapping[int, int | None]) -> links.Entries:
    """Link each heading to the authority given, or with None to its only candidate. Returns those now linked."""
    store.lock_catalog()
    entries = links.load(choices)
    index = links.index_for(entries, filter(None, choices.values()))
    decided, already = {}, {}
    for key, entry in entries.items():
        _, heading, link = entry
        authority = index.authorities.get(choices[key] or link.only_candidate or 0)
        if not authority or not authority.tag:
            continue
        if link.linked_to == authority.id:
            already[key] = entry
            continue
        rejected = [each for each in link.rejected or () if each != authority.id]
        depth = _depth(heading, link, authority, index)
        decision = Link(depth=depth, anchor_id=authority.id, decided_kind=authority.kind, rejected=rejected)
        decided[key] = entry._replace(link=decision)
    done = _settle(decided, index)
    journal.note(entries, done | {key: each for key, each in already.items() if each.link.state != State.LINKED})
    return done | already


@transaction.atomic(savepoint=False)
def reject(ids: Collection[int]) -> links.Entries:
    """Turn down a heading's link, or all of its candidates, for good."""
    store.lock_catalog()
    entries = {key: entry for key, entry in links.load(ids).items() if entry.link.state != State.UNLINKED}
    index = links.index_for(entries)
    decided = {}
    for key, (text, heading, link) in entries.items():
        behind = [index.authorities[each.id] for each in index.matching(heading, link.depth)]
        deleted = [each.id for each in behind + index.identified_by(heading) if each.deleted]
        rejected = {*(link.rejected or ()), *link.candidates, *deleted, link.anchor_id}
        decided[key] = links.Entry(text, heading, Link(rejected=sorted(filter(None, rejected))))
    journal.note(entries, done := _settle(decided, index))
    return done


@transaction.atomic(savepoint=False)
def forget(ids: Collection[int]) -> links.Entries:
    """Leave headings to the rules again."""
    store.lock_catalog()
    entries = {key: entry for key, entry in links.load(ids).items() if entry.link.decided_kind or entry.link.rejected}
    afresh = {key: entry._replace(link=Link()) for key, entry in entries.items()}
    journal.note(entries, done := _settle(afresh, links.index_for(afresh)))
    return done


def divide(heading_id: int, authority_id: int, job_id: int) -> None:
    """Make a heading due for one authority's form and $0 without linking it, so that some of its bibs can leave it."""
    store.lock_catalog()
    entries = links.load([heading_id])
    index, (text, heading, link) = links.index_for(entries, [authority_id]), entries[heading_id]
    authority = index.authorities.get(authority_id)
    if link.linked_to or not authority or not authority.tag:
        raise JobError("The heading has since been linked, or the authority deleted. No bib was changed.")
    entry = links.Entry(text, heading, Link(authority_id=authority_id, depth=_depth(heading, link, authority, index)))
    with journal.carried_out_by(lambda: job_id):
        journal.note(entries, {heading_id: entry})
    links.cancel_due([heading_id])
    links.make_due({heading_id: entry}, index, job_id, {heading_id: link.anchor_id or 0}, decided=True, identify=True)


def _settle(entries: links.Entries, index: Index) -> links.Entries:
    settled = links.resolved(entries, index)
    links.save(settled, index)
    links.cancel_due(settled)
    return settled


def _depth(heading: BibHeading, link: Link, authority: Authority, index: Index) -> int:
    """How many subdivisions the authority stands for. When in doubt they are the bib's own, and so are kept."""
    if (depth := index.depth_of(heading, authority.id)) is not None:
        return depth
    if link.state in (State.SPLIT, State.DELETED, State.TYPE_CHANGED):
        return link.depth
    pairs = list(zip(heading.parts[1:], subdivided(authority.form_for(heading, link.depth)[1])[1:], strict=False))
    return next((number for number, (ours, its) in enumerate(pairs) if naco(ours) != naco(its)), len(pairs))
