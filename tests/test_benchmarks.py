import pytest

from benchmarks.__main__ import DEFAULT, LONG
from benchmarks.harness import discover
from benchmarks.table import Row


def test_every_benchmark_runs_by_default_unless_it_is_too_long():
    assert sorted(discover()) == sorted([*DEFAULT, *LONG])


@pytest.mark.parametrize(
    ("peak_mb", "against", "cells"),
    [
        (0, {}, " |  |  | "),
        (250, {"baseline": 5, "rate_at_least": 1.5}, "5.00 | 1.25× rate | ≥ 1.5× **missed** | 250"),
        (90, {"baseline": 2, "time_at_most": 1}, "2.00 | 2.00× time | ≤ 1× **missed** | 90"),
        (251, {"seconds_at_most": 4}, " |  | ≤ 4 s | 251 **missed**"),
        (0, {"seconds_at_most": 1}, " |  | ≤ 1 s **missed** | "),
    ],
)
def test_a_row_says_which_of_its_limits_are_missed(peak_mb, against, cells):
    assert str(Row("Work", "API", 1000, 4, peak_mb, **against)) == f"| Work | API | 1,000 | 4.00 | {cells} |"
