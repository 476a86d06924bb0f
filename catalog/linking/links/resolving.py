"""The rules that decide whether a heading is linked, and to what. A doubt makes a suggestion, never a link."""

from collections.abc import Iterable

from msgspec.structs import replace

from catalog.headings import AUTHORISED
from catalog.linking.headings import JURISDICTION, NAME_FILE_USERS, NAMES, PLACE, UNKNOWN, BibHeading, kind_of
from catalog.linking.headings.identifiers import file_of
from catalog.linking.headings.traits import GND, NO_ENTRY, NO_SUBJECT
from catalog.linking.links.authorities import FORMER, Authority, Index, reads_as
from catalog.linking.states import UNLINKED, Link, State

MOST_CANDIDATES = 10


def resolve(heading: BibHeading, previous: Link, index: Index) -> Link:
    rejected = previous.rejected or []
    link = (_by_identifier if heading.identifiers else _by_text)(heading, rejected, index)
    if previous.anchor_id in index.authorities:
        link = _following(heading, previous, link, index)
    elif previous.state == State.SEVERAL and link.linked_to:
        link = _still_in_doubt(heading, previous, link, index)
    return replace(link, rejected=rejected) if rejected else link


def _by_identifier(heading: BibHeading, rejected: list[int], index: Index) -> Link:
    named = [each for each in index.identified_by(heading) if each.id not in rejected]
    depths = {
        each: depth
        for each in named
        if (heading.vocabulary in (NAMES, UNKNOWN, "") or in_vocabulary(heading, each))
        and (depth := index.depth_of(heading, each.id)) is not None
    }
    if not depths:
        by_text = _by_text(heading, rejected, index)
        # The $0 of a shorter heading inside this one is often left in the field.
        if misfits := [each for each in named if not index.is_in_a_part(heading, each.id)]:
            ids = [each.id for each in misfits if not each.deleted]
            return _suggest(State.WRONG_IDENTIFIER, ids + by_text.candidates)
        if not index.identified_by(heading) and _names_a_namesake(heading, by_text, index):
            return _suggest(State.WRONG_IDENTIFIER, by_text.candidates, by_text.depth)
        return by_text
    depth = max(depths.values())
    authority, *rivals = (each for each in depths if depths[each] == depth)
    if rivals:
        return _suggest(State.SEVERAL, [each.id for each in (authority, *rivals) if not each.deleted], depth)
    if doubt := _moved_on(authority, heading.kind, depth, rejected, index):
        return doubt
    if authority.doubtful:
        return _suggest(State.UNDIFFERENTIATED, [authority.id], depth)
    if not _may_be_used(heading, authority):
        return _suggest(State.WRONG_USE, [authority.id], depth)
    return _linked(heading, depth, authority)


def _names_a_namesake(heading: BibHeading, by_text: Link, index: Index) -> bool:
    """Whether a $0 is from the file of the authorities that have the text, and so names another of its records."""
    files = {file_of(value) for value in heading.identifiers}
    if by_text.depth < len(heading.keys) - 1:
        files &= {"naf"}  # In any other file, it may be the record for the heading with its subdivisions.
    return bool(by_text.candidates) and all(files & index.files.get(each, set()) for each in by_text.candidates)


def _by_text(heading: BibHeading, rejected: list[int], index: Index) -> Link:
    """The whole heading first, then with one subdivision fewer, and so on."""
    for depth in range(len(heading.keys) - 1, -1, -1):
        if heading.keys[depth] not in index.variants:
            continue
        # By the first digit of the tag: the authorities that have the text as a heading, reference or former one.
        found: dict[str, list[int]] = {}
        has_namesake = False
        for variant in index.matching(heading, depth):
            authority_id, tag = variant.id, variant.tag
            if not in_vocabulary(heading, index.authorities[authority_id]):
                continue
            if authority_id not in rejected:
                found.setdefault(tag[0], []).append(authority_id)
            elif tag[0] == AUTHORISED:
                has_namesake = True  # Rejecting one namesake does not confirm the other.
        if holders := found.get(AUTHORISED):
            holders = _fittest(heading, holders, index) if len(holders) > 1 else holders
            if len(holders) > 1 or has_namesake:
                return _suggest(State.SEVERAL, sorted(holders), depth)
            authority = index.authorities[holders[0]]
            if authority.doubtful:
                return Link(State.UNDIFFERENTIATED, authority.id, None, depth)
            if authority.traits and not _may_be_used(heading, authority):
                return Link(State.WRONG_USE, authority.id, None, depth)
            if heading.is_bare_name:
                return Link(State.BARE_NAME, authority.id, None, depth)
            return Link(State.LINKED, authority.id, None, depth, authority.id)
        if found:
            return _by_variant(heading, depth, found, rejected, index)
    return UNLINKED


def _fittest(heading: BibHeading, ids: list[int], index: Index) -> list[int]:
    """The best candidates: allowed for this use first, then from the heading's own thesaurus, then 151 over 18X."""

    def rank(each: Authority) -> tuple[bool, ...]:
        is_borrowed = heading.thesaurus not in ("", "lcsh", each.thesaurus) and GND not in each.traits
        return not _may_be_used(heading, each), is_borrowed, each.tag == PLACE

    ranks = {each: rank(index.authorities[each]) for each in ids}
    return [each for each in ranks if ranks[each] == min(ranks.values())]


def _by_variant(
    heading: BibHeading, depth: int, found: dict[str, list[int]], rejected: list[int], index: Index
) -> Link:
    ids = sorted({each for some in found.values() for each in some})
    ids = [each for each in ids if not index.authorities[each].deleted] or ids[:1]
    if len(ids) > 1:
        return _suggest(State.SEVERAL, ids, depth)
    if ids[0] not in found.get(FORMER, ()):
        return _suggest(State.SEE_FROM, ids, depth)
    doubt = _moved_on(index.authorities[ids[0]], heading.kind, depth, rejected, index)
    return doubt or _suggest(State.FORMER, ids, depth)


def _following(heading: BibHeading, previous: Link, afresh: Link, index: Index) -> Link:
    """A link follows its authority, even when their texts no longer agree."""
    assert previous.anchor_id
    anchor, depth, rejected = index.authorities[previous.anchor_id], previous.depth, previous.rejected or []
    successor = index.authorities.get(previous.linked_to or 0)
    if anchor.deleted and successor and successor.deleted:
        anchor = successor
    kind = previous.decided_kind or heading.kind
    link = _moved_on(anchor, kind, depth, rejected, index)
    if link is None:
        link = _linked(heading, depth, anchor)
        if not previous.decided_kind:
            is_contested = afresh.state == State.SEVERAL and afresh.depth >= depth
            if link.state == State.LINKED and not (is_contested and anchor.id in afresh.candidates):
                return afresh
            if is_contested or (afresh.linked_to not in (None, anchor.id) and afresh.depth >= depth):
                # Another authority has the heading too, or has taken it over, so the bibs may belong to either.
                link = _suggest(State.SEVERAL, [anchor.id, *afresh.candidates], depth)
            elif not _may_be_used(heading, anchor):
                link = _suggest(State.WRONG_USE, [anchor.id], depth)
    elif link.state == State.DELETED and link.authority_id:
        heir = index.authorities[link.authority_id]
        if afresh.linked_to == heir.id:
            return afresh
        if (
            heir.is_of(kind)
            and heir.thesaurus == anchor.thesaurus
            and not heir.doubtful
            and _may_be_used(heading, heir)
        ):
            link = _linked(heading, depth, heir)
    elif not link.authority_id and afresh.depth >= depth:
        link = _suggest(link.state, afresh.candidates, depth)
    return replace(link, anchor_id=anchor.id, decided_kind=previous.decided_kind)


def _still_in_doubt(heading: BibHeading, previous: Link, afresh: Link, index: Index) -> Link:
    """A namesake's new heading does not show that the bibs belong to the one that kept the old."""
    if any(each.id == afresh.linked_to for each in index.identified_by(heading)):
        return afresh
    former = {each.id for each in index.matching(heading, afresh.depth) if each.tag[0] == FORMER}
    rivals = {each for each in previous.candidates if each in former and not index.authorities[each].deleted}
    ids = sorted(rivals.difference(previous.rejected or ()).union(afresh.candidates))
    return _suggest(State.SEVERAL, ids, afresh.depth) if len(ids) > 1 else afresh


def _moved_on(authority: Authority, kind: str, depth: int, rejected: list[int], index: Index) -> Link | None:
    """What to review if the authority is deleted, or is no longer of this kind."""
    if authority.deleted:
        succession = index.successions[authority.id]
        heirs = [each for each in succession.ids if each not in rejected]
        return _suggest(State.SPLIT if succession.is_split else State.DELETED, heirs, depth)
    return None if authority.is_of(kind) else _suggest(State.TYPE_CHANGED, [authority.id], depth)


def in_vocabulary(heading: BibHeading, authority: Authority) -> bool:
    """Names, titles and places in LC's name file are coded as LCSH, or as having no thesaurus."""
    if authority.thesaurus == heading.vocabulary:
        return True
    if GND in authority.traits and heading.vocabulary.partition("-")[0] == "gnd":
        return True
    # MeSH has places of its own.
    is_name = heading.tag < "147" or (heading.tag in (JURISDICTION, PLACE) and heading.vocabulary != "mesh")
    if heading.vocabulary == NAMES or (is_name and heading.vocabulary in NAME_FILE_USERS):
        return authority.thesaurus in ("lcsh", "")
    return False


def _may_be_used(heading: BibHeading, authority: Authority) -> bool:
    """By 008/14-16. One heading serves added entries and series alike, so a series is judged when it is corrected."""
    return (NO_ENTRY if heading.vocabulary == NAMES else NO_SUBJECT) not in authority.traits


def _linked(heading: BibHeading, depth: int, authority: Authority) -> Link:
    tag, content = authority.form_for(heading, depth)
    is_current = kind_of(tag, content) == heading.kind and reads_as(heading.content(depth), content)
    return Link(State.LINKED if is_current else State.OUT_OF_DATE, authority.id, None, depth, authority.id)


def _suggest(state: int, ids: Iterable[int], depth: int = 0) -> Link:
    first, *others = list(dict.fromkeys(ids))[:MOST_CANDIDATES] or [0]
    return Link(state, first or None, others or None, depth)
