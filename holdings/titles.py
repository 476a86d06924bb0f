"""Recognising one title across packages."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.db.models import QuerySet

from common.text import fold
from holdings.entries import Entry, entries, entries_by_id
from holdings.models import Holding
from holdings.search import with_identifiers


def _identities(entry: Entry) -> set[object]:
    """Its ISSNs or ISBNs, and its vendor's title id. Holdings that share one are the same title."""
    return {*entry.match_keys, (entry.source_id, entry.key) if entry.source_id else ("holding", entry.pk)}


def same_titles(titles: Sequence[Entry], within: QuerySet[Holding]) -> dict[int, list[Entry]]:
    """For each title's id, the other holdings of `within` that are the same title.

    Matching is transitive for one step, so a print ISSN finds an online one if some holding has both.
    """
    by_identity: dict[object, dict[int, Entry]] = defaultdict(dict)
    within = within.filter(withdrawn=False)

    def add(holdings: QuerySet[Holding]) -> set[int]:
        keys: set[int] = set()
        for entry in entries(holdings):
            keys |= entry.match_keys
            for identity in _identities(entry):
                by_identity[identity][entry.pk] = entry
        return keys

    if unidentified := [entry.sort_title for entry in titles if entry.source_id and not entry.match_keys]:
        add(within.filter(sort_title__in=unidentified))
    keys = {key for entry in titles for key in entry.match_keys}
    if keys and (further := add(within.filter(pk__in=with_identifiers(keys))) - keys):
        add(within.filter(pk__in=with_identifiers(further)))

    def sharing(identities: Iterable[object]) -> dict[int, Entry]:
        return {pk: entry for identity in identities for pk, entry in by_identity.get(identity, {}).items()}

    matches = {}
    for title in titles:
        found = sharing({identity for entry in sharing(_identities(title)).values() for identity in _identities(entry)})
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
        identities = _identities(entry)
        joined = [group for group in groups if group[0] & identities]
        if not joined:
            groups.append((identities, [entry]))
            continue
        (first_identities, first_members), *others = joined
        for other_identities, other_members in others:
            first_identities |= other_identities
            first_members += other_members
            groups.remove((other_identities, other_members))
        first_identities |= identities
        first_members.append(entry)
    return [members for _, members in groups]
