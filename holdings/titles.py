"""Recognising one title across packages."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.db.models import QuerySet

from common.text import fold
from holdings.entries import Entry, entries, entries_by_id
from holdings.models import Holding
from holdings.search import with_identifiers


def _marks(entry: Entry) -> set[object]:
    """Its identity keys: its identifiers, and its vendor's title id. Holdings that share one are the same title."""
    return {*entry.match_keys, (entry.source_id, entry.key) if entry.source_id else ("holding", entry.pk)}


def same_titles(titles: Sequence[Entry], within: QuerySet[Holding]) -> dict[int, list[Entry]]:
    """For each title's id, the other holdings of `within` that are the same title.

    Matching is transitive for one step, so a print ISSN finds an online one if some holding has both.
    """
    by_mark: dict[object, dict[int, Entry]] = defaultdict(dict)
    within = within.filter(withdrawn=False)

    def add(holdings: QuerySet[Holding]) -> set[int]:
        keys: set[int] = set()
        for entry in entries(holdings):
            keys |= entry.match_keys
            for mark in _marks(entry):
                by_mark[mark][entry.pk] = entry
        return keys

    if unidentified := [entry.sort_title for entry in titles if entry.source_id and not entry.match_keys]:
        add(within.filter(sort_title__in=unidentified))
    keys = {key for entry in titles for key in entry.match_keys}
    if keys and (further := add(within.filter(pk__in=with_identifiers(keys))) - keys):
        add(within.filter(pk__in=with_identifiers(further)))

    def sharing(marks: Iterable[object]) -> dict[int, Entry]:
        return {pk: entry for mark in marks for pk, entry in by_mark.get(mark, {}).items()}

    matches = {}
    for title in titles:
        found = sharing({mark for entry in sharing(_marks(title)).values() for mark in _marks(entry)})
        found.pop(title.pk, None)
        matches[title.pk] = sorted(found.values(), key=_package_order)
    return matches


def everywhere(holding: Holding) -> list[Entry]:
    """Every current holding of this holding's title, by package name."""
    [entry] = entries_by_id([holding.pk])
    found = same_titles([entry], Holding.objects.all())[entry.pk]
    return sorted(found if holding.withdrawn else [entry, *found], key=_package_order)


def named_exactly(text: str) -> list[Entry]:
    """One holding of each title with just this name. Among all the titles with its words, "Science" is hard to find."""
    name = fold(" ".join(text.split())).strip('"“”').removeprefix("the ")
    holdings = Holding.objects.filter(withdrawn=False, sort_title__in=(name, f"the {name}", f"{name}, the"))
    return [group[0] for group in group_titles(entries(holdings.in_title_order()[:100]))]


def _package_order(entry: Entry) -> tuple[str, int]:
    return entry.package_name.casefold(), entry.pk


def group_titles(holdings: Iterable[Entry]) -> list[list[Entry]]:
    """The holdings in groups that are each one title, in order of first appearance."""
    groups: list[tuple[set[object], list[Entry]]] = []
    for entry in holdings:
        marks = _marks(entry)
        joined = [group for group in groups if group[0] & marks]
        if not joined:
            groups.append((marks, [entry]))
            continue
        (first_marks, first_members), *others = joined
        for other_marks, other_members in others:
            first_marks |= other_marks
            first_members += other_members
            groups.remove((other_marks, other_members))
        first_marks |= marks
        first_members.append(entry)
    return [members for _, members in groups]
