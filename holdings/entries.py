"""Holdings as lists and comparisons read them, with the days that each gives access to."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import groupby
from typing import Any

from django.db.models import QuerySet

from holdings import coverage
from holdings.columns import RECORD_SEPARATOR, VALUE_SEPARATOR
from holdings.coverage import Span
from holdings.effective import CUSTOM_EMBARGO, EFFECTIVE
from holdings.identifiers import FIRST_ISBN
from holdings.issues import Readable, continuous
from holdings.models import WHOLE_WORKS, Holding
from holdings.ranges import COLUMNS, NO_DATES, Depth, Range, in_force, ranges_of, read_depth

FULL = (Depth.FULL_TEXT,)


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
    # Its ISBNs or else its ISSNs, but never a book's ISSN, which is that of its series.
    match_keys: set[int] = field(default_factory=set)
    # A range for each source row, and those that the library's coverage and embargo make of them.
    supplied: list[Range] = field(default_factory=list)
    ranges: list[Range] = field(default_factory=list)

    @property
    def is_whole_work(self) -> bool:
        return self.resource_type in WHOLE_WORKS

    @property
    def depths(self) -> set[Depth]:
        return {read_depth(each.depth) for each in self.ranges}

    @property
    def abstracts_only(self) -> bool:
        return self.depths == {Depth.ABSTRACTS}

    @property
    def is_readable(self) -> bool:
        return self.selected and not self.abstracts_only

    @property
    def summary(self) -> str:
        return " · ".join(filter(None, (self.resource_type, self.identifiers, self.publisher)))

    @property
    def custom_note(self) -> str:
        """A suffix that says whether the title's or the package's custom coverage has changed the dates."""
        if self.custom_coverage:
            return " (custom)"
        is_trimmed = [each.dates for each in self.ranges] != [each.dates for each in self.supplied]
        return " (package’s custom coverage)" if is_trimmed else ""

    @property
    def access_in_words(self) -> str:
        """The coverage in force, with each embargo and depth after its own dates."""
        whole = "Whole work" + (self.published and f", published {self.published}")
        groups = [(terms, [each[:2] for each in alike]) for terms, alike in groupby(self.ranges, lambda r: r.terms[:2])]
        parts = []
        for (embargo, depth), ranges in groups:
            dates = coverage.format_ranges(ranges) or (whole if self.is_whole_work else NO_DATES)
            if len(groups) > 1:  # A pipe would look like a stronger break than the semicolon between groups.
                dates = dates.replace(RECORD_SEPARATOR, " and ")
            period = self.custom_embargo if embargo and self.custom_embargo else coverage.format_embargo(embargo)
            limits = (
                period and f"embargo {coverage.explain_embargo(period)}",
                "" if depth in FULL else f"{depth} only",
            )
            parts.append(" · ".join(filter(None, (dates, *limits))))
        return ("; ".join(parts) or "No years") + self.custom_note

    def may_be_blank(self, span: Span) -> bool:
        """Whether the days may lie before the first issue or after the last, where only its year or month is given."""
        starts = filter(None, (coverage.read_date(each.begin) for each in self.ranges))
        ends = filter(None, (coverage.read_date(each.end) for each in self.ranges))
        return any(span.first == start.first and span.last < start.last for start in starts) or any(
            span.last == end.last and span.first > end.first for end in ends
        )

    @property
    def own_depths(self) -> Collection[Depth]:
        """The depths that count as its coverage: abstracts only if it has nothing else."""
        return self.depths - {Depth.ABSTRACTS} or self.depths

    def readable(self, today: date, depths: Collection[Depth]) -> list[Readable] | None:
        """What can be read today at these depths, or None if its dates are missing or cannot be understood."""
        parts = []
        for each in self.ranges:
            if read_depth(each.depth) not in depths:
                continue
            window = coverage.open_window(each.embargo, today)
            # Dates that come only from the package's custom coverage say nothing of what the title has.
            stated = each if self.custom_coverage else self.supplied[each.row]
            # A list may give no start where a moving wall sets it.
            if not coverage.read_range(stated.begin or ("0001" if window.first > date.min else ""), stated.end, today):
                return None
            parts += [Readable(span, each) for span in coverage.intersect([each.extent], [window])]
        return parts

    def spans(self, today: date) -> list[Span] | None:
        """The days that can be read today, or None if the dates are missing or cannot be understood."""
        parts = self.readable(today, self.own_depths)
        return None if parts is None else continuous(parts)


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
    *(EFFECTIVE[name] for name in ("selected", "hidden", "custom_coverage")),
    CUSTOM_EMBARGO,
    EFFECTIVE["embargo"],
)
_IDENTIFIERS = [EFFECTIVE[name] for name in ("issn_print", "issn_online", "isbn_print", "isbn_online")]


def entries(holdings: QuerySet[Holding]) -> list[Entry]:
    others = ("identifier_keys", "details__identifier_keys", "further_rows")
    return [_entry(row) for row in holdings.values_list(*_PLAIN_VALUES, *others, *COLUMNS, *_IDENTIFIERS)]


def _entry(values: Sequence[Any]) -> Entry:
    entry = Entry(*values[: len(_PLAIN_VALUES)])
    own_keys, fetched_keys, further_rows, *rest = values[len(_PLAIN_VALUES) :]
    entry.tags = entry.tags or []
    entry.supplied = ranges_of([dict(zip(COLUMNS, rest, strict=False)), *(further_rows or ())])
    entry.ranges = in_force(
        entry.supplied,
        custom_coverage=entry.custom_coverage,
        package_coverage="" if entry.is_whole_work else entry.package_coverage,
        custom_embargo=entry.custom_embargo,
    )
    entry.identifiers = VALUE_SEPARATOR.join(dict.fromkeys(filter(None, rest[len(COLUMNS) :])))
    keys = {*own_keys, *(fetched_keys or ())}
    isbns = {key for key in keys if key >= FIRST_ISBN}
    entry.match_keys = isbns if isbns or entry.is_whole_work else keys
    return entry


def entries_by_id(ids: Sequence[int]) -> list[Entry]:
    found = {entry.pk: entry for entry in entries(Holding.objects.filter(pk__in=ids))}
    return [found[pk] for pk in ids]
