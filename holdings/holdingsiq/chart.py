"""The geometry of the small chart of recent syncs: a stacked bar for each."""

from collections.abc import Sequence
from dataclasses import dataclass

from jobs.models import Job

RUNS = 30
FEWEST_PLACES = 12
BAR_SPACE = 24
HEIGHT = 100
THINNEST = 2
_TONES = {"added": "success", "updated": "info", "removed": "error"}


@dataclass
class Bar:
    job: Job
    x: int
    pieces: list[tuple[str, int, int]]  # tone, top and height


@dataclass
class Chart:
    bars: list[Bar]
    most: int

    @property
    def width(self) -> int:
        return max(len(self.bars), FEWEST_PLACES) * BAR_SPACE


def chart_of(newest_first: Sequence[Job]) -> Chart:
    # A first load would flatten every other bar.
    jobs = [job for job in reversed(newest_first) if job.counts["added"] < job.total]
    most = max((job.total - job.counts["unchanged"] for job in jobs), default=0)
    bars = []
    for place, job in enumerate(jobs):
        top, pieces = HEIGHT, []
        for outcome, tone in _TONES.items():
            if count := job.counts[outcome]:
                height = max((HEIGHT - 2 * THINNEST) * count // most, THINNEST)
                top -= height
                pieces.append((tone, top, height))
        bars.append(Bar(job, place * BAR_SPACE, pieces))
    return Chart(bars, most)
