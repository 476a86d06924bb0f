"""Varied holdings for benchmarks, the same for the same seed."""

import random
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, chain
from pathlib import Path

from django.db import transaction

from benchmarks.harness import API, Bench, MeasuredJob, Post, Ways
from holdings.columns import KBART_COLUMNS
from holdings.loading import Load, Scope
from holdings.models import Package
from jobs.models import COMPLETED, Job

MUCH_HELD = "Journal of Everywhere"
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


def list_of(bench: Bench, titles: int) -> Path:
    """A KBART file, written once for each run. A shorter list is the beginning of a longer one."""
    path = bench.folder / f"titles-{titles}.txt"
    if not path.exists():
        draft = path.with_suffix(".part")
        with draft.open("w", encoding="utf-8") as out:
            out.writelines("\t".join(cells) + "\n" for cells in chain([KBART_COLUMNS], kbart_rows(titles)))
        draft.replace(path)
    return path


def loading(path: Path, package: str) -> Ways:
    fields = {"file": path, "provider": PROVIDER, "package": package}
    command = ("load_kbart", path, "--provider", PROVIDER, "--package", package)
    return Ways(Post("/kbart/", **fields), Post("/api/kbart-loads", **fields), command)


@cache
def load(bench: Bench, titles: int) -> MeasuredJob:
    """The load of `list_of` that many titles. It is run only once."""
    name = f"Benchmark {titles} titles"
    if kept := Job.objects.filter(kind="load_kbart", params__package=name, status__in=COMPLETED).order_by("pk").first():
        return MeasuredJob(kept.seconds or 0, job=kept)
    return bench.run(API, loading(list_of(bench, titles), name), added=titles, failed=0)


def package_of(bench: Bench, titles: int) -> Package:
    return Package.objects.get(pk=load(bench, titles).job.result["package"])


def small_packages(bench: Bench, count: int) -> list[Package]:
    """Packages of ten titles, loaded together as a sync would. One journal is also in every tenth of them."""
    provider = f"Benchmark {count} packages"
    packages = Package.objects.filter(provider__name=provider).order_by("pk")
    if not packages.exists():
        rows = list(kbart_rows(10 * count, seed=count))
        journal = next(cells for cells in rows if cells[0].startswith("Journal of"))
        journal = (MUCH_HELD, *journal[1:])
        placed = [(n % count, cells) for n, cells in enumerate(rows) if cells[1:] != journal[1:]]
        placed += [(n, journal) for n in range(0, count, 10)]
        names = [("", provider, "", f"{word} Collection") for word in vocabulary()[:count]]
        load, key = Load(0), KBART_COLUMNS.index("title_id")  # No job has number 0.
        with bench.measure() as measured, transaction.atomic():
            load.stage((line, names[n], cells[key], cells, None) for line, (n, cells) in enumerate(placed))
            load.publish(load.compare(Scope()))
            load.discard()
        bench.report("Load packages of ten titles", "Python", count, measured.seconds)
    return list(packages)
