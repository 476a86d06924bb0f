"""The table of results, in Markdown."""

from dataclasses import dataclass

HEADER = """\
| Work | Through | Size | Seconds | Baseline | Ratio | Target | Peak MB |
| --- | --- | ---: | ---: | ---: | ---: | --- | ---: |"""
MOST_MB = 250


@dataclass
class Row:
    """`baseline` is its seconds for the same size. There is at most one target."""

    work: str
    interface: str
    size: int
    seconds: float
    peak_mb: float
    baseline: float | None = None
    time_at_most: float | None = None
    rate_at_least: float | None = None
    seconds_at_most: float | None = None

    def __str__(self) -> str:
        cells = [
            self.work,
            self.interface,
            f"{self.size:,}",
            _seconds(self.seconds),
            _seconds(self.baseline) if self.baseline else "",
            self._ratio(),
            self._verdict(),
            _marked(f"{self.peak_mb:.0f}", self.peak_mb <= MOST_MB) if self.peak_mb else "",
        ]
        return f"| {' | '.join(cells)} |"

    def _ratio(self) -> str:
        if not self.baseline:
            return ""
        times = self.seconds / self.baseline
        return f"{1 / times:.2f}× rate" if self.rate_at_least else f"{times:.2f}× time"

    def _verdict(self) -> str:
        if not (limit := self.time_at_most or self.rate_at_least or self.seconds_at_most):
            return ""
        if self.seconds_at_most:
            return _marked(f"≤ {limit} s", self.seconds <= limit)
        assert self.baseline
        if self.rate_at_least:
            return _marked(f"≥ {limit}×", self.baseline >= limit * self.seconds)
        return _marked(f"≤ {limit}×", self.seconds <= limit * self.baseline)


def _seconds(seconds: float) -> str:
    return f"{seconds:.3f}" if seconds < 1 else f"{seconds:.2f}"


def _marked(text: str, met: bool) -> str:
    return text if met else f"{text} **missed**"
