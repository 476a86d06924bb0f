import re
import subprocess
import sys

from benchmarks.year.comparing import differences
from tests.support import ROOT


def test_a_small_year_ends_as_the_model_does():
    small = ["--weeks", "1", "--months", "2", "--lists", "3", "--suppliers", "3", "--faults", "4"]

    result = subprocess.run(
        [sys.executable, "-m", "benchmarks", "year", *small], cwd=ROOT, capture_output=True, text=True
    )

    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"^Passed: after [4-9] faults, no differences in 3 comparisons", result.stdout, re.MULTILINE)


def test_an_item_that_is_missing_or_there_twice_is_a_difference():
    assert differences("The copy", "abb", "bac") == [
        "The copy lacks 1, such as:\n    c",
        "The copy should not have 1, such as:\n    b",
    ]
