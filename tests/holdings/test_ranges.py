"""The ranges in force, against a day-by-day model."""

from datetime import date
from importlib import import_module
from random import Random

from django.apps import apps

from holdings.annotating import customise
from holdings.entries import entries
from holdings.loading import deriving
from holdings.models import Holding
from holdings.ranges import Range, in_force
from tests.holdings.factories import journal, make_package, row

YEARS = range(1985, 2015)


def terms_by_year(ranges):
    return {
        year: {each.terms for each in ranges if each.extent.first <= date(year, 7, 1) <= each.extent.last}
        for year in YEARS
    }


def test_custom_coverage_gives_exactly_its_years_and_each_keeps_the_source_s_terms():
    random = Random(1)
    for _ in range(500):
        ranges = []
        for _ in range(random.randint(1, 4)):
            begin, end = sorted(random.choices(range(1990, 2010), k=2))
            terms = (random.choice(each) for each in (["", "P1Y"], ["", "abstracts"], ["/old", "/new"]))
            ranges.append(Range(str(begin), random.choice([str(end), ""]), *terms))
        first, second, third, fourth = sorted(random.sample(YEARS, 4))

        supplied = terms_by_year(ranges)
        limited = terms_by_year(in_force(ranges, custom_coverage=f"{first} - {second} | {third} - {fourth}"))

        for year in YEARS:
            if not (first <= year <= second or third <= year <= fourth):
                assert limited[year] == set()
            elif supplied[year]:
                assert limited[year] == supplied[year]
            else:
                assert len(limited[year]) == 1


def test_holdings_stored_earlier_get_the_terms_of_each_range(db):
    rows = [journal("A", "", "1970", "1996"), journal("A", "", "1997", embargo_info="R2Y")]
    make_package(rows=[*rows, journal("B", "", "1980", coverage_depth="abstracts"), journal("C", "", "1990")])
    Holding.objects.filter(key="A").update(managed_embargo="R2Y")
    Holding.objects.filter(key="B").update(managed_coverage="1980 - Present")

    import_module("holdings.migrations.0003_terms_of_each_range").summarise_again(apps, None)

    assert list(Holding.objects.order_by("key").values_list("managed_coverage", "managed_embargo", "own_version")) == [
        ("1970 - 1996 | 1997 - Present", "None | R2Y", 2),
        ("1980 - Present (abstracts)", "", 2),
        ("1990 - Present", "", 1),
    ]


def test_holdings_stored_earlier_get_the_type_that_their_depth_names(db, monkeypatch):
    rows = [
        row("Film", coverage_depth="video"),
        row("Lecture", coverage_depth="audio", online_identifier="9780306406157"),
        row("Atlas", coverage_depth="ebook"),
        row("Stated", coverage_depth="video", extra={"resource_type": "Database"}),
        journal("Video Journal", coverage_depth="video"),
    ]

    def stored(package):
        return list(package.holdings.order_by("key").values_list("resource_type", "terms"))

    expected = stored(make_package("Loaded now", rows))
    monkeypatch.setattr(deriving, "_TYPES_OF_DEPTHS", {})
    earlier = make_package("Loaded earlier", rows)
    assert stored(earlier) != expected

    import_module("holdings.migrations.0005_types_of_depths").type_by_depth(apps, None)

    assert stored(earlier) == expected
    assert list(earlier.holdings.order_by("key").values_list("own_version", flat=True)) == [2, 2, 2, 1, 1]


def test_an_embargo_reads_as_that_of_all_its_ranges(db):
    package = make_package(rows=[journal("A", "", "1970", "1996"), journal("A", "", "1997", embargo_info="P1Y")])
    customise(package.holdings.get(), custom_coverage="1990 - 2000 | 2010 - Present")
    [entry] = entries(package.holdings.all())
    assert entry.access_in_words == "1990 - 1996; 1997 - 2000 and 2010 - Present · embargo 1 Year (custom)"
