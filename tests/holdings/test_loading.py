from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from common.bulk import execute, fetch
from common.errors import InputError
from holdings import annotating
from holdings.columns import KBART_COLUMNS
from holdings.details import save_details
from holdings.loading import Load, Scope, stored_rows
from holdings.models import Holding, HoldingChange, HoldingDetails, Note, Package, PackageLoad, Source
from holdings.terms import matches
from tests.holdings.factories import holding, job_ids, journal, make_package, publish, row

pytestmark = pytest.mark.usefixtures("db")

FILE = ("", "Provider", "", "Package")
ONE, TWO = ("19", "EBSCO", "1", "One"), ("19", "EBSCO", "2", "Two")


@pytest.fixture
def source(db):
    return Source.objects.create(name="Vendor")


def counts(comparison):
    return comparison.added, comparison.updated, comparison.withdrawn, comparison.unchanged


def listed():
    active = Holding.objects.filter(withdrawn=False)
    return sorted(active.values_list("package__name", "publication_title"))


def versions():
    return dict(Holding.objects.with_version().values_list("publication_title", "version"))


def test_rows_far_apart_are_one_holding_and_all_come_back():
    late = journal("Nature", "0028-0836", "2001-02", embargo_info="P6M", extra={"zdb": "1"})
    early = journal("Nature", "0028-0836", "1869-11-04", "1950", online_identifier="14764687; n/a")
    package = make_package(rows=[late, "Cell", early])

    nature = holding(package, "Nature")
    assert nature.source_rows() == [
        dict(zip(KBART_COLUMNS, cells, strict=True), extra=extra) for _, cells, extra in (early, late)
    ]
    assert nature.managed_coverage == "1869/11/04 - 1950 | 2001/02 - Present"
    assert (nature.issn_print, nature.issn_online, nature.isbn_print) == ("0028-0836", "14764687", "")
    assert (nature.managed_embargo, nature.resource_type) == ("None | 6 Months", "Journal")
    assert (package.title_count, package.row_count, package.version) == (2, 3, 1)
    assert package.folio_id == f"{1_000_000 + package.provider_id}-{package.pk}"


def test_a_newer_list_records_what_it_added_changed_and_withdrew():
    make_package(rows=["Kept", journal("Changed", begin="2001"), "Dropped"])
    job, comparison, [package] = publish({FILE: ["New", journal("Changed", begin="1999"), "Kept"]})

    assert counts(comparison) == (1, 1, 1, 1)
    changes = HoldingChange.objects.filter(job_id=job)
    assert {change.holding.publication_title: (change.kind, change.differences()) for change in changes} == {
        "New": ("added", []),
        "Changed": ("updated", [("Coverage begins", "2001", "1999")]),
        "Dropped": ("withdrawn", []),
    }
    assert list(package.loads.filter(job_id=job).values_list("added", "updated", "withdrawn", "unchanged")) == [
        (1, 1, 1, 1)
    ]
    assert versions() == {"Kept": 1, "Changed": 2, "Dropped": 2, "New": 1}
    assert (package.title_count, package.version) == (3, 1)


def test_the_same_rows_in_another_order_rewrite_nothing():
    rows = [journal("A", begin="1990", end="1995"), "B", journal("A", begin="2000")]
    make_package(rows=rows)
    places = Holding.objects.extra(select={"place": "ctid::text"}).order_by("pk").values_list("place")
    before = list(places)

    job, comparison, _ = publish({("", "PROVIDER", "", "package"): rows[::-1]})

    assert counts(comparison) == (0, 0, 0, 2)
    assert list(places.all()) == before
    assert not PackageLoad.objects.filter(job_id=job).exists()


def test_loads_leave_additions_and_details_alone_even_across_a_withdrawal():
    package = make_package(rows=["A", "B"])
    title = holding(package, "A")
    annotating.tag_holdings([title.pk], add=["Core"])
    annotating.save_note(Note(holding=title, title="Ask the vendor"))
    save_details(package, {"A": HoldingDetails(subjects="Botany")})

    make_package(rows=["B"])
    _, comparison, _ = publish({FILE: [row("A", title_url="https://example.org/a"), "B"]})

    returned = holding(package, "A")
    assert counts(comparison) == (1, 0, 0, 1)
    assert (returned.pk, returned.withdrawn, returned.title_url) == (title.pk, False, "https://example.org/a")
    assert (returned.local.tags, returned.details.subjects) == (["Core"], "Botany")
    assert [note.title for note in returned.note_set.all()] == ["Ask the vendor"]


@transaction.atomic
def test_comparing_changes_nothing_and_staging_can_be_resumed(source):
    publish({ONE: ["A", "B"], TWO: ["C"]}, Scope(source, "source"))
    job = next(job_ids)
    Load(job).stage([(1, ("19", "Renamed", "1", "Uno"), *row("A"))])
    Load(job).stage([(2, ("19", "Renamed", "3", "Three"), *row("D")), (3, ("19", "Renamed", "1", "Uno"), *row("A"))])

    comparison = Load(job).compare(Scope(source, "source"))

    assert (counts(comparison), comparison.duplicates) == ((1, 0, 2, 1), 1)
    assert {c.package_name: c.withdrawn for c in comparison.packages} == {"Uno": 1, "Two": 1, "Three": 0}
    assert list(Load(job).duplicates()) == [(3, 1)]
    assert listed() == [("One", "A"), ("One", "B"), ("Two", "C")]

    Load(job).publish(comparison)
    assert listed() == [("Three", "D"), ("Uno", "A")]
    assert sorted(Package.objects.values_list("provider__name", "name", "withdrawn", "selected")) == [
        ("Renamed", "Three", False, True),
        ("Renamed", "Two", True, False),
        ("Renamed", "Uno", False, True),
    ]


def test_an_abandoned_publication_changes_nothing():
    make_package(rows=["A"])
    load = Load(next(job_ids))
    load.stage([(1, FILE, *row("B"))])

    def cancel(written):
        raise InterruptedError

    with pytest.raises(InterruptedError), transaction.atomic():
        load.publish(load.compare(Scope()), cancel)
    assert listed() == [("Package", "A")]

    with transaction.atomic():
        load.publish(load.compare(Scope()))
    assert listed() == [("Package", "B")]


def test_a_delta_touches_only_the_holdings_that_it_names(source):
    ranges = [journal("A", begin="1990", extra={"resource_type": "Newspaper"}), journal("A", begin="2000")]
    publish({ONE: [*ranges, "B", "C"], TWO: ["D"]}, Scope(source, "source"))
    assert stored_rows(source, [("19", "1", "A"), ("19", "1", "Z"), ("19", "9", "A")]) == {
        ("19", "1", "A"): [(cells, extra) for _, cells, extra in ranges]
    }

    delta = {ONE: [ranges[0], ("B", None, None), ("Unknown", None, None), "E"]}
    _, comparison, [package] = publish(delta, Scope(source, "nothing"))

    assert counts(comparison) == (1, 1, 1, 0)
    assert listed() == [("One", "A"), ("One", "C"), ("One", "E"), ("Two", "D")]
    assert (package.title_count, package.row_count) == (3, 3)
    assert holding(package, "A").resource_type == "Newspaper"


def test_offered_titles_and_held_titles_leave_each_other_alone(source):
    sync, fetch = Scope(source, "source"), Scope(source, "packages", held=False)
    publish({ONE: ["Held"]}, sync)
    publish({ONE: [row("Held", notes="differs"), "Offered", "Chosen later"], TWO: ["Other"]}, fetch)

    _, comparison, [package] = publish({ONE: ["Held", "Chosen later"]}, sync)

    assert counts(comparison) == (1, 0, 0, 1)
    assert dict(Holding.objects.filter(withdrawn=False).values_list("publication_title", "held")) == {
        "Held": True,
        "Chosen later": True,
        "Offered": False,
        "Other": False,
    }
    assert (package.title_count, package.row_count) == (3, 2)
    assert dict(Package.objects.values_list("name", "selected")) == {"One": True, "Two": False}


def test_holding_one_title_of_an_offered_package_leaves_the_others_unchanged(source):
    publish({ONE: ["Chosen", "Offered"]}, Scope(source, held=False))
    _, _, [package] = publish({ONE: ["Chosen"]}, Scope(source, "source"))

    assert package.selected
    assert versions() == {"Chosen": 3, "Offered": 1}


def test_a_title_with_too_many_rows_is_refused(monkeypatch):
    monkeypatch.setattr("holdings.loading.comparing.MOST_ROWS", 2)
    with pytest.raises(InputError, match="has 3 different rows"):
        make_package(rows=[journal("A", begin=year) for year in ("1990", "1995", "2000")])
    assert not Package.objects.exists()


def test_simultaneous_first_loads_make_one_package():
    def load(title):
        try:
            make_package(rows=["Shared", title])
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        list(pool.map(load, "ABC"))

    assert (Package.objects.get().title_count, len(listed()), Holding.objects.count()) == (2, 2, 4)


def test_packages_from_files_are_numbered_and_typed_in_a_fixed_number_of_queries(django_assert_max_num_queries):
    book, serial = row("Odes", publication_type="monograph"), row("Mind", publication_type="serial")
    untyped = row("Miscellany")
    contents = {"E-Book": [book, untyped], "E-Journal": [serial], "Mixed Content": [book, serial], "Unknown": [untyped]}
    lists = {("", "Press", "", f"{kind} {n}"): rows for kind, rows in contents.items() for n in range(25)}
    load = Load(next(job_ids))
    load.stage((0, name, *each) for name, rows in lists.items() for each in rows)
    with django_assert_max_num_queries(40), transaction.atomic():
        packages = load.publish(load.compare(Scope()))

    assert len(packages) == 100
    assert [(each.content_type, each.number) for each in packages] == [
        (each.name.rpartition(" ")[0], str(each.pk)) for each in packages
    ]


def test_a_large_load_leaves_its_words_merged_into_the_search_index(monkeypatch):
    monkeypatch.setattr("holdings.loading.publishing._BATCH", 2)
    monkeypatch.setattr("common.gin.MERGE_EVERY", 2)
    make_package(rows=["Acta", "Brain", "Cell", "Daedalus", "Ethics"])

    assert fetch("SELECT gin_clean_pending_list('holding_terms')") == [(0,)]
    with transaction.atomic():
        execute("SET LOCAL enable_seqscan = off")
        assert Holding.objects.filter(matches("terms", "acta | cell | ethics")).count() == 3


def test_awkward_text_is_stored_as_text():
    title = 'It\'s \\N "a"\ttab\nline: b|c \\u0000 & (d) ' + "x" * 5000
    package = make_package(rows=[row(title, notes="a\0b\x1fc\x1ed", extra={"n\0": "v\0\\u0000"})])

    stored = package.holdings.get()
    assert (stored.publication_title, stored.notes, stored.extra) == (title, "ab c d", {"n": "v\\u0000"})


source_rows = st.builds(
    lambda title, begin, url: journal(title, begin=begin, title_url=url),
    st.sampled_from("ABCD"),
    st.sampled_from(["", "1990", "2000-01"]),
    st.sampled_from(["", "https://example.org"]),
)


@settings(max_examples=12)
@given(st.lists(st.lists(source_rows, max_size=7), min_size=2, max_size=3))
def test_after_any_loads_the_package_holds_exactly_the_last_list(lists):
    with transaction.atomic():
        for rows in lists:
            package = make_package(rows=rows)
        stored = [
            tuple(source_row[column] for column in KBART_COLUMNS)
            for title in package.holdings.filter(withdrawn=False)
            for source_row in title.source_rows()
        ]
        assert sorted(stored) == sorted({cells for _, cells, _ in rows})
        assert (package.title_count, package.row_count) == (len({key for key, *_ in rows}), len(stored))
        transaction.set_rollback(True)
