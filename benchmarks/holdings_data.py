"""Varied holdings for benchmarks, the same for the same seed."""

import random
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING

from holdings.columns import KBART_COLUMNS

if TYPE_CHECKING:
    from holdings.models import Package

PROVIDER = "Benchmark Press"
# In a large share of titles, as in real lists.
COMMON_WORD = "journal"

_SYLLABLES = "an ar bio chem co di eco en geo gen hist in lin log ma med neu no or phy po ra sci so ta tech um vé zö"
_OPENINGS = ("Journal of", "International Journal of", "Annals of", "Zeitschrift für", "Revue de", "", "", "")
_BOOK_OPENINGS = ("The", "Handbook of", "Introduction to", "A History of", "", "", "", "")
_LINKS = (" ", " ", " and ", " in ", " of ", ": ", ", ")
_EMBARGOES = ("",) * 12 + ("P1Y", "P6M", "P30D", "R10Y;P1Y")


@cache
def vocabulary() -> list[str]:
    """60,000 made-up words, the commonest first."""
    chance = random.Random(0)
    syllables = _SYLLABLES.split()
    words: dict[str, None] = {}
    while len(words) < 60_000:
        words["".join(chance.choices(syllables, k=chance.randint(2, 4))).capitalize()] = None
    return list(words)


def issn(number: int) -> str:
    digits = f"{number * 7_654_321 % 9_999_991 + 1:07}"
    check = -sum(int(digit) * weight for digit, weight in zip(digits, range(8, 1, -1), strict=True)) % 11
    return f"{digits[:4]}-{digits[4:]}{'0123456789X'[check]}"


def isbn(number: int) -> str:
    digits = f"978{number * 387_420_489 % 999_999_937:09}"
    check = -(sum(map(int, digits[::2])) + 3 * sum(map(int, digits[1::2]))) % 10
    return f"978-{digits[3]}-{digits[4:8]}-{digits[8:]}-{check}"


def kbart_rows(titles: int, seed: int = 0) -> Iterator[tuple[str, ...]]:
    """The 25 cells of each row. One journal in twenty has a second row, for a second coverage range."""
    chance = random.Random(seed)
    words = vocabulary()
    weights = list(accumulate(1 / (rank + 10) for rank in range(len(words))))
    blank = dict.fromkeys(KBART_COLUMNS, "")
    for number in range(1, titles + 1):
        first, *rest, author = chance.choices(words, cum_weights=weights, k=chance.randint(3, 5))
        name = first + "".join(chance.choice(_LINKS) + word for word in rest)
        year = chance.randint(1900, 2015)
        row = blank | {
            "title_id": str(number),
            "title_url": f"https://platform.example.org/title/{number}",
            "coverage_depth": "fulltext",
            "publisher_name": f"{words[int(chance.paretovariate(0.5)) % 3000]} Press",
            "access_type": "F" if number % 17 == 0 else "P",
        }
        if chance.random() < 0.6:
            row |= {
                "publication_title": f"{chance.choice(_BOOK_OPENINGS)} {name}".lstrip(),
                "print_identifier": isbn(2 * number) if number % 5 else "",
                "online_identifier": isbn(2 * number + 1),
                "publication_type": "monograph",
                "first_author": author,
                "date_monograph_published_print": str(year),
                "date_monograph_published_online": f"{max(year, 2005)}-06-01",
                "monograph_edition": chance.choice(("", "1", "2")),
            }
        else:
            row |= {
                "publication_title": f"{chance.choice(_OPENINGS)} {name}".lstrip(),
                "print_identifier": issn(2 * number),
                "online_identifier": issn(2 * number + 1) if number % 4 else "",
                "publication_type": "serial",
                "date_first_issue_online": f"{year}-{chance.randint(1, 12):02}-01",
                "num_first_vol_online": str(chance.randint(1, 60)),
                "num_first_issue_online": "1",
                "embargo_info": chance.choice(_EMBARGOES),
            }
            if chance.random() < 0.05:
                yield tuple((row | {"date_last_issue_online": f"{year + 3}-12-31"}).values())
                row["date_first_issue_online"] = f"{year + 6}-01-01"
        yield tuple(row.values())


def large_package(titles: int, seed: int = 0) -> "Package":
    """A package of this many titles, loaded the first time that any benchmark asks for it."""
    # Imported here so that kbart_rows can be used without Django.
    from django.db import transaction

    from holdings.loading import Load, Scope

    name = ("", PROVIDER, "", f"Benchmark {titles} titles, seed {seed}")
    if package := Load.find_package(name):
        return package
    key = KBART_COLUMNS.index("title_id")
    # No job has number 0.
    load = Load(0)
    with transaction.atomic():
        load.stage((line, name, cells[key], cells, None) for line, cells in enumerate(kbart_rows(titles, seed)))
        load.publish(load.compare(Scope()))
        load.discard()
    package = Load.find_package(name)
    assert package is not None
    return package
