"""Reading, resolving and saving headings in sets. Callers that write hold the catalogue's lock."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

import orjson
from msgspec.structs import astuple, replace

from catalog.linking.headings import BibHeading, taken_apart
from catalog.linking.headings.correcting import controlled, same_text
from catalog.linking.headings.identifiers import cancelled
from catalog.linking.links.authorities import Index
from catalog.linking.links.resolving import resolve
from catalog.linking.links.usage import mark_dormant, wake
from catalog.linking.states import GONE, LINK_FIELDS, UNLINKED, Link, State
from catalog.marc.record import subfields
from catalog.sql import NUMBERS, TEXTS, numbers, texts
from common.bulk import copy_rows, execute, fetch, using_indexes

BATCH_SIZE = 2000
_MAY_SHOW_SUCCESSORS = (*GONE, State.WRONG_IDENTIFIER)
_COLUMNS = {
    "id": "int8",
    "text": "text",
    "key": "text",
    "stem": "int2",
    **dict(zip(LINK_FIELDS, ("int2", "int8", "int8[]", "int2", "int8", "text", "int8[]"), strict=True)),
}


class Entry(NamedTuple):
    text: str
    heading: BibHeading
    link: Link


Entries = dict[int, Entry]


def load(ids: Iterable[int]) -> Entries:
    statement = f"SELECT id, text, {', '.join(LINK_FIELDS)} FROM linking_heading WHERE id = ANY({NUMBERS})"
    rows = fetch(statement, [numbers(ids)], indexed=True)
    headings = taken_apart(row[1] for row in rows)
    return {row[0]: Entry(row[1], each, Link(*row[2:])) for row, each in zip(rows, headings, strict=True)}


def with_candidates(ids: Iterable[int]) -> dict[int, Link]:
    """The links of those headings that point to some authority."""
    statement = f"SELECT id, {', '.join(LINK_FIELDS)} FROM linking_heading WHERE id = ANY({NUMBERS})"
    return {
        row[0]: Link(*row[1:]) for row in fetch(f"{statement} AND authority_id + 0 > 0", [numbers(ids)], indexed=True)
    }


def index_for(entries: Entries, also: Iterable[int] = ()) -> Index:
    linked = [each for entry in entries.values() for each in (entry.link.anchor_id, entry.link.authority_id)]
    return Index([entry.heading for entry in entries.values()], [*linked, *also])


def look_up(texts: Mapping[int, str]) -> tuple[Entries, Index]:
    """How headings stand, or would if a bib brought them. Nothing is written."""
    entries = load(texts)
    new = texts.keys() - entries.keys()
    unknown = {key: Entry(texts[key], BibHeading.of(texts[key]), UNLINKED) for key in new}
    index = index_for(entries | unknown)
    return entries | resolved(unknown, index), index


def resolved(entries: Entries, index: Index) -> Entries:
    return {key: Entry(text, heading, resolve(heading, link, index)) for key, (text, heading, link) in entries.items()}


def refresh(ids: Iterable[int], job_id: Callable[[], int] | None = None, changed: Collection[int] = ()) -> None:
    """Resolve headings again.

    With a job, the headings of the `changed` authorities, and of merged ones, become due for correction in it.
    """
    before = load(ids)
    index = index_for(before)
    after = resolved(before, index)
    due = {key for key in after if _is_due(before[key].link, after[key].link, changed, index)}
    for key, entry in after.items():
        if entry.link.state == State.LINKED and (key in due or before[key].link.state == State.OUT_OF_DATE):
            after[key] = _checked_letter_by_letter(entry, index)
    altered = {key: entry for key, entry in after.items() if entry.link != before[key].link}
    save(altered, index)
    # A deleted record may name new successors without altering the link.
    _add_cues({key: entry for key, entry in after.items() if entry.link.state in _MAY_SHOW_SUCCESSORS}, index)
    cancel_due(due | {key for key in altered if after[key].link.linked_to != before[key].link.linked_to})
    if job_id and due:
        causes = {key: before[key].link.anchor_id or 0 for key in due}
        make_due({key: after[key] for key in due}, index, job_id(), causes, decided=False)


def _is_due(before: Link, after: Link, changed: Collection[int], index: Index) -> bool:
    """Whether the heading's bibs need correcting. A new link alone changes no bib."""
    anchor = index.authorities.get(before.anchor_id or 0)
    if not anchor or not after.linked_to:
        return False
    if anchor.deleted and after.linked_to != before.linked_to:
        return True
    return after.linked_to in changed and after.linked_to in (anchor.id, before.linked_to)


def _checked_letter_by_letter(entry: Entry, index: Index) -> Entry:
    """A corrected accent or capital puts a heading out of date, although it still matches."""
    text, heading, link = entry
    authority = index.authorities[link.authority_id or 0]
    is_current = same_text(
        subfields(heading.content(link.depth)), controlled(authority.form_for(heading, link.depth)[1])
    )
    return entry if is_current else Entry(text, heading, replace(link, state=State.OUT_OF_DATE))


def save(entries: Entries, index: Index) -> None:
    if entries:
        with using_indexes():
            execute(f"DELETE FROM linking_heading WHERE id = ANY({NUMBERS})", [numbers(entries)])
        insert(((key, *entry) for key, entry in entries.items()), index)
        mark_dormant([key for key, entry in entries.items() if entry.link.state > State.LINKED])


def insert(entries: Iterable[tuple[int, str, BibHeading, Link]], index: Index) -> None:
    """PostgreSQL stores the first rows while the later ones are still being worked out."""
    unusual: Entries = {}

    def rows() -> Iterator[tuple[object, ...]]:
        for key, text, heading, link in entries:
            if heading.identifiers or link.others or link.anchor_id != link.linked_to or link.state in GONE:
                unusual[key] = Entry(text, heading, link)
            keys = heading.keys
            # A new authority for fewer of its subdivisions cannot take a link.
            stem = keys[: link.depth + 1][-1] if link.depth and link.state == State.LINKED else keys[0]
            yield (key, text, keys[-1], len(stem), *astuple(link))

    copy_rows("linking_heading", _COLUMNS, rows())
    _add_cues(unusual, index)


def _add_cues(entries: Entries, index: Index) -> None:
    """Store each heading's cues: the other keys under which a written authority could change its link."""
    cues: list[tuple[str, int]] = []
    for heading_id, (_, heading, link) in entries.items():
        keys = [key for value in heading.identifiers for key in index.identifier_keys[value]]
        keys += cancelled(keys) if keys else ()
        # Watched by id, since an authority whose creation is undone loses its keys.
        watched = {link.anchor_id, *(link.others or ()), *(each.id for each in index.identified_by(heading))}
        if link.state in _MAY_SHOW_SUCCESSORS:
            depths = [link.depth] if link.state in GONE else range(len(heading.keys))
            watched.update(variant.id for depth in depths for variant in index.matching(heading, depth))
        for authority_id in filter(None, watched - {link.authority_id}):
            succession = index.successions.get(authority_id)
            keys += [f"#{authority_id}", *(succession.keys if succession else ())]
        cues += [(key, heading_id) for key in keys]
    if cues:
        with using_indexes():
            execute(
                f"""
                INSERT INTO linking_cue (key, heading_id)
                SELECT * FROM unnest({TEXTS}, {NUMBERS}) ON CONFLICT DO NOTHING
                """,
                [texts(key for key, _ in cues), numbers(heading_id for _, heading_id in cues)],
            )


def cancel_due(ids: Collection[int]) -> None:
    """Drop these headings' queued corrections, which are now out of date."""
    if ids:
        with using_indexes():
            statement = f"DELETE FROM linking_dueheading WHERE heading_id = ANY({NUMBERS})"
            execute(statement, [numbers(ids)])


def make_due(
    entries: Entries, index: Index, job_id: int, causes: Mapping[int, int], *, decided: bool, identify: bool = False
) -> None:
    if not entries:
        return
    wanted = {key: (heading, link) for key, (_, heading, link) in entries.items()}
    targets = index.targets(wanted, wanted if identify else (), decided=decided)
    with using_indexes():
        execute(
            f"""
            INSERT INTO linking_dueheading (job_id, heading_id, cause_id, target)
            SELECT %s, * FROM unnest({NUMBERS}, {NUMBERS}, {TEXTS}::jsonb[])
            """,
            [
                job_id,
                numbers(targets),
                numbers(causes[key] for key in targets),
                texts(orjson.dumps(tuple(target)).decode() for target in targets.values()),
            ],
        )


def register(texts: Mapping[int, str]) -> None:
    """Some bibs have gained these headings, given by id. Add and link those that no bib has had before."""
    wake(texts.keys())
    # The inner SELECT is an optimisation fence, which stops the planner estimating for each id.
    statement = f"SELECT array_agg(id) FROM linking_heading WHERE id = ANY((SELECT {NUMBERS})::bigint[])"
    [(known,)] = fetch(statement, [numbers(sorted(texts))], indexed=True)
    # By text, which is nearly the order of the indexes by key.
    if ids := sorted(texts.keys() - (known or ()), key=texts.__getitem__):
        headings = taken_apart(map(texts.__getitem__, ids))
        index = Index(headings)
        found = zip(ids, headings, strict=True)
        insert(((key, texts[key], each, resolve(each, UNLINKED, index)) for key, each in found), index)
