"""Keeps links current as the catalogue is written. This is the store's extension."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from catalog.headings import SEE_FROM, heading_key
from catalog.keys import AUTHORITY
from catalog.linking import links
from catalog.linking.headings.parts import headings_of
from catalog.linking.links.facts import NO_HEADING, Facts, authority_facts, note_facts
from catalog.linking.links.usage import filed_under, mark_dormant
from catalog.linking.models import Heading
from catalog.linking.states import State
from catalog.marc import stored
from catalog.marc.record import Record
from catalog.sql import NUMBERS, TEXTS, numbers, texts
from catalog.store import Change, Extension, lookups
from catalog.store.preparation import Prepared
from catalog.store.relations import HEADINGS
from common.bulk import batched, copy_rows, copy_text, execute, fetch, using_indexes
from jobs.submit import submit

# The name is part of the checksum by which the store skips a record whose extras are as they were.
# So when `prepare` comes to find more in the same record, it needs a new name, and a migration must queue Relink.
NAME = "headings"
# In `Prepared.extras`, the digest that a bib had before we altered it.
ORIGINAL = "original"
_CHANGE_COLUMNS = {
    "authority_id": "int8",
    "job_id": "int8",
    **dict.fromkeys(("old_key", "old_tag", "old_content", "new_tag", "new_content"), "text"),
}
_OF_AUTHORITIES = f"SELECT id FROM linking_heading WHERE authority_id = ANY({NUMBERS})"
# Only a main heading with the same key can contest a link.
# Python drops the repeated ids, since the planner expects millions and would clear a hash table for that many.
_NEAR = f"""
    WITH filed AS (
        SELECT key, bool_or(tag < '2') AS is_main FROM (
            SELECT key, tag FROM {HEADINGS} AS present WHERE record_id = ANY({NUMBERS}) AND tag < '5'
            UNION ALL SELECT old_key, '{SEE_FROM}' FROM linking_headingchange WHERE authority_id = ANY({NUMBERS})
            UNION ALL SELECT key, CASE WHEN change_id IS NULL THEN tag ELSE '{SEE_FROM}' END
            FROM linking_form WHERE authority_id = ANY({NUMBERS})
            UNION ALL SELECT unnest({TEXTS}), '{SEE_FROM}'
        ) AS present_and_former GROUP BY key ORDER BY key
    )
    SELECT id FROM filed, LATERAL ({filed_under("filed.key", "is_main AND holder.key = filed.key")}) AS by_text
    UNION ALL {_OF_AUTHORITIES}
    UNION ALL SELECT heading_id FROM linking_cue WHERE key = ANY((SELECT {TEXTS})::text[])
    UNION ALL SELECT heading_id FROM linking_cue WHERE key = ANY(ARRAY(SELECT key FROM filed))
"""


def prepare(pairs: Sequence[tuple[Prepared, Record]]) -> list[Facts | dict[int, str]]:
    """An authority's facts, or a live bib's headings by id."""
    return [
        authority_facts(record) if each.record_type == AUTHORITY else {} if each.deleted else headings_of(record)
        for each, record in pairs
    ]


def headings_in(bib: Prepared) -> dict[int, str]:
    headings: dict[int, str] = bib.extras[NAME]
    return headings


def facts_of(authority: Prepared) -> Facts:
    """Rebuilds the tuples, which MessagePack turns into lists between processes."""
    (tag, content), coded, traits, forms = authority.extras[NAME]
    return Facts((tag, content), coded, traits, [(form[0], form[1]) for form in forms])


def heading_by_heading(changes: Sequence[Change]) -> Iterator[Sequence[Change]]:
    """Split a batch wherever an authority's heading changes twice, so that linking sees each change."""
    start = 0
    if repeats := [number for number, change in enumerate(changes) if isinstance(change.target, Change)]:
        places = {change: number for number, change in enumerate(changes)}
        for number in repeats:
            now, earlier = changes[number].prepared, changes[number].target
            if now.record_type != AUTHORITY or not isinstance(earlier, Change) or places.get(earlier, -1) < start:
                continue
            if facts_of(now)[0] != facts_of(earlier.prepared)[0]:
                yield changes[start:number]
                start = number
    yield changes[start:]


def write(changes: list[Change], job_id: int | None) -> None:
    if authorities := [change for change in changes if change.prepared.record_type == AUTHORITY]:
        _authorities_written(authorities, job_id)
    if bibs := [change for change in changes if change.prepared.record_type != AUTHORITY]:
        altered = [change for change in bibs if not change.same_extras]
        note_usage(
            {change.record_id: headings_in(change.prepared) for change in altered},
            [change.record_id for change in altered if change.previous_version],
        )
        note_originals(
            (each.prepared.extras[ORIGINAL], each.record_id) for each in bibs if ORIGINAL in each.prepared.extras
        )


EXTENSION = Extension(NAME, write, prepare)


def usage_of(bib_ids: Iterable[int]) -> dict[int, list[int]]:
    statement = f"SELECT bib_id, headings FROM linking_usage WHERE bib_id = ANY({NUMBERS})"
    return dict(fetch(statement, [numbers(bib_ids)], indexed=True))


def note_usage(bibs: dict[int, dict[int, str]], known: list[int]) -> None:
    """Record each bib's headings. Only the `known` bibs can have a row already."""
    before = usage_of(known) if known else {}
    altered = {key: has for key, has in bibs.items() if [*has] != before.get(key, [])}
    if not altered:
        return
    stale = before.keys() & altered.keys()
    had = {key for bib_id in stale for key in before[bib_id]}
    have: dict[int, str] = {}
    for headings in altered.values():
        have |= headings
    links.register({key: have[key] for key in have.keys() - had} if had else have)
    with using_indexes():
        if stale:
            execute(f"DELETE FROM linking_usage WHERE bib_id = ANY({NUMBERS})", [numbers(stale)])
        lines = [f"{key}\t{{{numbers(has)}}}\n" for key, has in altered.items() if has]
        copy_text("linking_usage", "bib_id, headings", "".join(lines))
    mark_dormant(had - have.keys())


def note_originals(pairs: Iterable[tuple[bytes, int]]) -> None:
    if rows := list(pairs):
        with using_indexes():
            execute(
                f"""
                INSERT INTO linking_original (digest, bib_id)
                SELECT decode(digest, 'hex'), id FROM unnest({TEXTS}, {NUMBERS}) AS given (digest, id)
                ON CONFLICT DO NOTHING
                """,
                [texts(digest.hex() for digest, _ in rows), numbers(bib_id for _, bib_id in rows)],
            )


def _authorities_written(changes: list[Change], job_id: int | None) -> None:
    changed, steady = _compare_with_earlier([change for change in changes if not change.created], job_id)
    altered = [change for change in changes if change.created or not change.same_extras]
    note_facts(
        {change.record_id: facts_of(change.prepared) for change in altered},
        [change.record_id for change in altered if change.previous_version],
    )
    if not Heading.objects.exists():
        return
    # With no job, a person restored a version. Its bibs may be many, so a job of their own corrects them.
    correcting_job = cache(lambda: job_id or submit("correct_headings", {"headings": []}, None).pk)
    for ids in _headings_affected_by(changes, steady):
        links.refresh(ids, correcting_job, changed)


def _compare_with_earlier(updates: list[Change], job_id: int | None) -> tuple[set[int], set[int]]:
    """Notes heading changes. Returns the authorities whose 1XX changed, and those whose links surely still hold."""
    steady = {change.record_id for change in updates if change.same_extras}
    if not (updates := [change for change in updates if not change.same_extras]):
        return set(), steady
    earlier = lookups.version_contents((change.record_id, change.previous_version) for change in updates)
    changed, rows = set(), []
    for change in updates:
        was = authority_facts(stored.decode(earlier[change.record_id, change.previous_version]))
        now = facts_of(change.prepared)
        if was == now:
            steady.add(change.record_id)
        elif (old := was.heading) != (new := now.heading) or was.forms != now.forms:
            changed.add(change.record_id)
            if old not in (new, NO_HEADING) and not change.undone:
                rows.append((change.record_id, job_id, heading_key(*old), *old, *new))
    if rows:
        copy_rows("linking_headingchange", _CHANGE_COLUMNS, rows)
    return changed, steady


def _headings_affected_by(changes: list[Change], steady: set[int]) -> Iterator[list[int]]:
    """The headings to resolve again. Firm links to an authority whose facts are unchanged are skipped."""
    if found := _headings_near([each for each in changes if each.record_id in steady], is_steady=True):
        found -= _ids(f"{_OF_AUTHORITIES} AND state + 0 = {State.LINKED}", numbers(steady))
    found |= _headings_near([each for each in changes if each.record_id not in steady], is_steady=False)
    return batched(sorted(found), links.BATCH_SIZE)


def _headings_near(changes: list[Change], *, is_steady: bool) -> set[int]:
    """An authority whose facts are unchanged can claim further headings only by the references that it has gained."""
    if not changes:
        return set()
    known = [change.record_id for change in changes if change.previous_version]
    cues = [f"#{record_id}" for record_id in known] + [key for change in changes for key in change.prepared.keys]
    if is_steady:
        filed = "", "", "", texts(key for change in changes for key in change.added_heading_keys)
    else:
        filed = (ids := numbers(change.record_id for change in changes)), numbers(known), ids, ""
    return _ids(_NEAR, *filed, numbers(known), texts(sorted(cues)))


def _ids(statement: str, *params: str) -> set[int]:
    [(found,)] = fetch(f"SELECT ARRAY({statement})", params, indexed=True)
    return set(found)
