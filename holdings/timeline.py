"""The geometry of coverage bars, which holdings/_bar.html draws as SVG."""

from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from holdings.coverage import Span
from holdings.entries import Entry

_MOST_TICKS = 6
_THINNEST = 0.6
_DAY = 1 / 366


def _end_of(day: date) -> float:
    return day.year + day.timetuple().tm_yday * _DAY


class Segment(NamedTuple):
    """Its position and width are SVG percentages."""

    x: str
    width: str
    style: str


class Timeline:
    """A scale of years up to today. The oldest tenth of many spans may start off it, or one would squeeze the rest."""

    def __init__(self, spans: Iterable[Span], today: date) -> None:
        starts = sorted(span.first.year for span in spans)
        self.has_spans = bool(starts)
        earliest = starts[len(starts) // 10] if starts else today.year
        years = today.year - earliest + 1
        self.step = next((step for step in (1, 2, 5, 10, 20, 50, 100) if years <= step * _MOST_TICKS), 500)
        self.start = earliest - earliest % self.step
        self.is_cut = self.has_spans and starts[0] < self.start
        self.end = _end_of(today)

    def _percent(self, year: float) -> float:
        return 100 * max(year - self.start, 0) / (self.end - self.start)

    def segments(self, spans: Iterable[Span], style: str = "info") -> list[Segment]:
        segments = []
        for first, last in spans:
            left = self._percent(_end_of(first) - _DAY)
            right = self._percent(_end_of(last))
            segments.append(
                Segment(f"{min(left, 100 - _THINNEST):.2f}%", f"{max(right - left, _THINNEST):.2f}%", style)
            )
        return segments

    def ticks(self) -> list[tuple[str, str]]:
        """The position and label of each marked year that has room for its label."""
        positions = ((self._percent(year), year) for year in range(self.start, int(self.end) + 1, self.step))
        return [(f"{x:.2f}%", f"≤{year}" if self.is_cut and not x else str(year)) for x, year in positions if x < 89]


class Row(NamedTuple):
    entry: Entry
    spans: list[Span]
    segments: list[Segment]


def with_bars(entries: list[Entry], today: date) -> tuple[Timeline, list[Row]]:
    """Each holding with its bar, all on one scale."""
    spans = [entry.spans(today) or [] for entry in entries]
    timeline = Timeline((span for each in spans for span in each), today)
    styles = ("info" if entry.is_readable else "muted" for entry in entries)
    rows = zip(entries, spans, styles, strict=True)
    return timeline, [Row(entry, each, timeline.segments(each, style)) for entry, each, style in rows]
