"""One title across packages: recognising it, and the days that each package gives access to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from django.db.models import QuerySet

from common.text import fold
from holdings import coverage
from holdings.columns import VALUE_SEPARATOR
from holdings.coverage import Span
from holdings.effective import EFFECTIVE
from holdings.identifiers import FIRST_ISBN
from holdings.models import Holding, ResourceType
from holdings.search import with_identifiers

_ROW_COLUMNS = ("date_first_issue_online", "date_last_issue_online", "embargo_info", "coverage_depth")
_WHOLE_WORKS = {
    str(kind.label)
    for kind in (
        ResourceType.AUDIOBOOK,
        ResourceType.BOOK,
        ResourceType.STREAMING_AUDIO,
        ResourceType.STREAMING_VIDEO,
        ResourceType.THESIS,
    )
}


@dataclass(slots=True)
class Entry:
    """A holding with just what lists and comparisons need, which is far quicker to fetch than the model."""

    pk: int
    key: str
    title: str
    sort_title: str
    publisher: str
    resource_type: str
    package_id: int
    package_name: str
    provider_name: str
    source_id: int | None
    package_coverage: str
    managed_coverage: str
    managed_embargo: str
    published: str
    tags: list[str]
    access_status: str | None
    selected: bool
    hidden: bool
    custom_coverage: str
    custom_embargo: str
    embargo: str
    identifiers: str = ""
    # The identifiers that stand for this very title.
    match_keys: set[int] = field(default_factory=set)
    # Begin, end, embargo and depth of each source row.
    rows: list[tuple[str, ...]] = field(default_factory=list)

    @property
    def is_whole_work(self) -> bool:
        """A book or the like, which one either has or has not."""
        return self.resource_type in _WHOLE_WORKS

    @property
    def abstracts_only(self) -> bool:
        return all(_abstracts_only(depth) for *_, depth in self.rows)

    @property
    def is_readable(self) -> bool:
        return self.selected and not self.abstracts_only

    @property
    def summary(self) -> str:
        return " · ".join(filter(None, (self.resource_type, self.identifiers, self.publisher)))

    @property
    def coverage(self) -> str:
        return self.custom_coverage or self.managed_coverage

    def spans(self, today: date) -> list[Span] | None:
        """The days that can be read today, or None if the dates are missing or cannot be understood.

        Custom coverage and embargo replace the source's. Years of abstracts beside full text do not count.
        """
        rows = self.rows if self.abstracts_only else [row for row in self.rows if not _abstracts_only(row[3])]
        ranges = [(begin, end, embargo) for begin, end, embargo, _ in rows]
        if self.custom_coverage:
            ranges = [(*dates, rows[-1][2]) for dates in coverage.parse_ranges(self.custom_coverage)]
        spans = []
        for begin, end, embargo in ranges:
            if (span := coverage.read_range(begin, end, today)) is None:
                return None
            replaced = self.custom_embargo or not self.embargo
            window = coverage.open_window(coverage.embargo_code(self.embargo) if replaced else embargo, today)
            spans += coverage.intersect([span], [window])
        if not self.custom_coverage:
            for begin, end in coverage.parse_ranges(self.package_coverage):
                if limit := coverage.read_range(begin, end, today):
                    spans = coverage.intersect(spans, [limit])
        return coverage.merge(spans)


def _abstracts_only(depth: str) -> bool:
    return depth.lower() in ("abstract", "abstracts")


_PLAIN_VALUES: tuple[Any, ...] = (
    "pk",
    "key",
    "publication_title",
    "sort_title",
    "publisher_name",
    "resource_type",
    "package_id",
    "package__name",
    "package__provider__name",
    "package__provider__source_id",
    "package__custom_coverage",
    "managed_coverage",
    "managed_embargo",
    "date_monograph_published_print",
    "local__tags",
    "local__access_status__name",
    *(EFFECTIVE[name] for name in ("selected", "hidden", "custom_coverage", "custom_embargo", "embargo")),
)
_IDENTIFIERS = [EFFECTIVE[name] for name in ("issn_print", "issn_online", "isbn_print", "isbn_online")]


def entries(holdings: QuerySet[Holding]) -> list[Entry]:
    others = ("identifier_keys", "details__identifier_keys", "further_rows")
    return [_entry(row) for row in holdings.values_list(*_PLAIN_VALUES, *others, *_ROW_COLUMNS, *_IDENTIFIERS)]


def _entry(values: Sequence[Any]) -> Entry:
    entry = Entry(*values[: len(_PLAIN_VALUES)])
    own_keys, fetched_keys, further_rows, *rest = values[len(_PLAIN_VALUES) :]
    entry.tags = entry.tags or []
    entry.rows = [tuple(rest[: len(_ROW_COLUMNS)])]
    entry.rows += [tuple(row[name] for name in _ROW_COLUMNS) for row in further_rows or ()]
    entry.identifiers = VALUE_SEPARATOR.join(dict.fromkeys(filter(None, rest[len(_ROW_COLUMNS) :])))
    keys = {*own_keys, *(fetched_keys or ())}
    # An ISSN on a book is that of its series, which other books share.
    isbns = {key for key in keys if key >= FIRST_ISBN}
    entry.match_keys = isbns if isbns or entry.is_whole_work else keys
    return entry


def entries_by_id(ids: Sequence[int]) -> list[Entry]:
    found = {entry.pk: entry for entry in entries(Holding.objects.filter(pk__in=ids))}
    return [found[pk] for pk in ids]


def _marks(entry: Entry) -> set[object]:
    """Holdings that share a mark are the same title: an identifier, or one vendor's title id."""
    return {*entry.match_keys, (entry.source_id, entry.key) if entry.source_id else ("holding", entry.pk)}


def same_titles(titles: Sequence[Entry], within: QuerySet[Holding]) -> dict[int, list[Entry]]:
    """For each title's id, the other holdings of `within` that are the same title.

    One step is followed, so a print ISSN finds an online one if some holding has both.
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
        for other in joined[1:]:
            joined[0][0].update(other[0])
            joined[0][1].extend(other[1])
            groups.remove(other)
        joined[0][0].update(marks)
        joined[0][1].append(entry)
    return [members for _, members in groups]
