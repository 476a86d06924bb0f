"""Holdings as lists and comparisons read them, with the days that each gives access to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from django.db.models import QuerySet

from holdings import coverage
from holdings.columns import VALUE_SEPARATOR
from holdings.coverage import Span
from holdings.effective import EFFECTIVE
from holdings.identifiers import FIRST_ISBN
from holdings.models import Holding, ResourceType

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

    @property
    def access_in_words(self) -> str:
        if self.coverage:
            extent = self.coverage + (" (custom)" if self.custom_coverage else "")
        elif self.is_whole_work:
            extent = "Whole work" + (self.published and f", published {self.published}")
        else:
            extent = "No dates given"
        embargo = self.embargo and f"embargo {coverage.explain_embargo(self.embargo)}"
        return " · ".join(filter(None, (extent, embargo, "abstracts only" if self.abstracts_only else "")))

    def may_be_blank(self, span: Span) -> bool:
        """Whether the days may lie before the first issue or after the last, where only its year or month is given."""
        ranges = coverage.parse_ranges(self.coverage)
        starts = filter(None, (coverage.read_date(begin) for begin, _ in ranges))
        ends = filter(None, (coverage.read_date(end) for _, end in ranges))
        return any(span.first == start.first and span.last < start.last for start in starts) or any(
            span.last == end.last and span.first > end.first for end in ends
        )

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
            replaced = self.custom_embargo or not self.embargo
            window = coverage.open_window(coverage.embargo_code(self.embargo) if replaced else embargo, today)
            # A list may give no start where a moving wall sets it.
            start = begin or ("0001" if window.first > date.min else "")
            if (span := coverage.read_range(start, end, today)) is None:
                return None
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
