from importlib import import_module

import pytest
from django.apps import apps

from common.bulk import execute
from common.errors import InputError
from holdings import annotating, listing
from holdings.details import save_details
from holdings.entries import entries_by_id
from holdings.listing import title_page
from holdings.lookup import find_holding, find_package
from holdings.models import AccessStatusType, Holding, HoldingDetails, Package
from holdings.search import PackageSearch, TitleSearch
from holdings.versions import change_package
from tests.holdings.factories import holding, journal, make_package, row

CELL, DVORAK, TOKYO, CPP = "Cell Biology", "Dvořák's Biography", "東京大学紀要", "C++"


@pytest.fixture
def package(db):
    rows = [
        journal(CELL, "0092-867X", online_identifier="1097-4172; 1111-2222", publisher_name="Élsevier B.V."),
        row(DVORAK, print_identifier="0-306-40615-2", publisher_name="Cell Press"),
        row(TOKYO),
        row(CPP),
    ]
    make_package(rows=[*rows, "Withdrawn Biology"])
    package = make_package(rows=rows)
    details = HoldingDetails(
        subjects="Art | Social sciences", issn_print="3333-4444", alternate_titles="Variant - Tōkyō Daigaku kiyō"
    )
    save_details(package, {TOKYO: details})
    annotating.tag(holding(package, CELL), add=["Core"])
    annotating.tag(holding(package, CPP), add=["Weeding"])
    trial = AccessStatusType.objects.create(name="Trial")
    annotating.customise(holding(package, DVORAK), selected=False, access_status=trial)
    return package


def titles(search):
    return [title.publication_title for title in search.filter(Holding.objects.in_title_order())]


def test_each_filter_finds_its_titles(package):
    expected = {
        "": [CPP, CELL, DVORAK, TOKYO],
        "q=*": [CPP, CELL, DVORAK, TOKYO],
        "q=bio": [CELL, DVORAK],
        "q=BIOLOGY+cell": [CELL],
        'q="biology+cell"': [],
        'q="cell+biology"': [CELL],
        "q=the+cell+and+biology": [CELL],
        "q=the": [],
        "q=tokyo+daigaku": [TOKYO],
        "q=variant": [],
        "q=social": [],
        "q=tokyo&field=subject": [],
        "q=dvorak": [DVORAK],
        "q=Dvor\u030ca\u0301k’s": [DVORAK],
        "q=大学": [TOKYO],
        "q=%2B%2B": [CPP],
        "q=' %26 !:*\\": [],
        "q=0092867x": [CELL],
        "q=ISSN 0092-867X&field=isxn": [CELL],
        "q=eISSN 1097-4172": [CELL],
        "q=ISSN (Online): 1097-4172&field=isxn": [CELL],
        "q=e-ISBN-13: 978-0-306-40615-7": [DVORAK],
        "q=1097-4172&field=isxn": [CELL],
        "q=1111-2222&field=isxn": [CELL],
        "q=3333-4444&field=isxn": [TOKYO],
        "q=978-0-306-40615-7&field=isxn": [DVORAK],
        "q=elsevier&field=publisher": [CELL],
        "q=cell&field=publisher": [DVORAK],
        "q=social&field=subject": [TOKYO],
        "selected=false": [DVORAK],
        "selected=true": [CPP, CELL, TOKYO],
        "type=book": [DVORAK],
        "type=unspecified": [CPP, TOKYO],
        "tag=core&tag=Weeding": [CPP, CELL],
        "tag=Deleted": [],
        "access_status=Trial": [DVORAK],
        "q=bio&type=journal&tag=Core&after=ignored": [CELL],
    }
    assert {query: titles(TitleSearch(query)) for query in expected} == expected


def test_a_load_keeps_fetched_words_searchable(package):
    make_package(rows=[row(TOKYO, notes="Changed")])
    assert titles(TitleSearch("q=daigaku")) == titles(TitleSearch("q=art&field=subject")) == [TOKYO]


@pytest.mark.parametrize("few", [1, 10_000])
def test_titles_follow_an_unselected_package(package, monkeypatch, few):
    monkeypatch.setattr("holdings.search._FEW", few)
    make_package("Other", ["Zoology"])
    annotating.customise(holding(package, CELL), selected=True)
    change_package(package, selected=False)
    assert titles(TitleSearch({"selected": False})) == [CPP, DVORAK, TOKYO]
    assert titles(TitleSearch({"selected": True})) == [CELL, "Zoology"]


def test_packages_are_found_by_their_own_or_their_provider_s_name(db):
    make_package("Études classiques", ["A"], provider="Brill+")
    annotating.tag(make_package("Classics", [journal("B")], provider="Wiley"), add=["Renewal"])
    expected = {
        "q=classi": ["Classics", "Études classiques"],
        "q=brill+etudes": ["Études classiques"],
        "q=*": ["Classics", "Études classiques"],
        "q=%2B": ["Études classiques"],
        "q=%25": [],
        "tag=Renewal": ["Classics"],
        "content_type=E-Journal": ["Classics"],
        "selected=false": [],
    }
    found = {query: PackageSearch(query).filter(Package.objects.order_by("sort_name")) for query in expected}
    assert {query: [package.name for package in packages] for query, packages in found.items()} == expected


@pytest.mark.parametrize("many", [3, 5000])
@pytest.mark.parametrize("query", ["", "q=journal", "q=zeitschrift"])
def test_paging_gives_every_match_once_in_both_directions(db, monkeypatch, many, query):
    monkeypatch.setattr(listing, "MANY", many)
    monkeypatch.setattr(listing, "HUGE", many)
    make_package("Another", rows=[row("Journal of another package")])
    names = [f"{word} {n // 2}" for word in ("Annals", "Journal", "Zeitschrift") for n in range(7)] + ["Zoo journal"]
    package = make_package(rows=[row(name, key=str(n)) for n, name in enumerate(names)])
    search = TitleSearch(query)

    pages = [title_page(search, package, {}, 2)]
    while pages[-1].after:
        pages.append(title_page(search, package, {"after": pages[-1].after}, 2))

    ids = [pk for page in pages for pk in page]
    assert len(set(ids)) == len(ids)
    assert [entry.title for entry in entries_by_id(ids)] == [name for name in names if query[2:] in name.lower()]
    earlier = [title_page(search, package, {"before": page.before}, 2).rows for page in pages[1:]]
    assert earlier == [page.rows for page in pages[:-1]]
    assert str(pages[0].total) == ("more than 3" if query and many == 3 else str(len(ids)))


@pytest.mark.parametrize(("journals", "total"), [(3, "3"), (4, "more than 3")])
def test_a_filter_of_a_large_package_is_counted_exactly_up_to_the_limit(db, monkeypatch, journals, total):
    monkeypatch.setattr(listing, "MANY", 3)
    make_package("Other", [journal(f"Elsewhere {n}") for n in range(5)])
    package = make_package(rows=[*"ABCDE", *(journal(f"Journal {n}") for n in range(journals))])

    page = title_page(TitleSearch("type=journal"), package, {}, 2)

    assert (str(page.total), [entry.title for entry in entries_by_id(page.rows)]) == (total, ["Journal 0", "Journal 1"])


@pytest.mark.parametrize(("journals", "total", "is_plentiful"), [(25, "25", False), (70, "more than 25", True)])
def test_a_word_that_most_titles_have_is_counted_among_a_few(db, monkeypatch, journals, total, is_plentiful):
    monkeypatch.setattr(listing, "MANY", 25)
    names = [f"{'Journal' if n < journals else 'Annals'} {n:02}" for n in range(70)]
    package, search = make_package(rows=names), TitleSearch("q=journal")

    page = title_page(search, package, {}, 2)

    assert (str(page.total), [entry.title for entry in entries_by_id(page.rows)]) == (total, names[:2])
    assert listing._is_plentiful_near(page.rows[0], search.filter(package.holdings.all())) == is_plentiful


def test_packages_and_holdings_are_found_by_name_or_id(db):
    vendor = make_package("Nature", [row("A", title_id="333")], folio_id="19-3964")
    local = make_package("Nature", [row("B", key="digest", title_id="b-1")], provider="Other")

    assert [find_package(text) for text in ("19-3964", str(local.pk), local.folio_id)] == [vendor, local, local]
    assert [str(find_holding(text)) for text in ("19-3964-333", f"{local.folio_id}-b-1")] == ["A", "B"]
    with pytest.raises(InputError, match=rf"ids: {vendor.pk} \(Provider\), {local.pk} \(Other\)"):
        find_package("nature")
    with pytest.raises(InputError, match="No package"):
        find_package("9" * 30)


def test_apostrophes_and_full_stops_may_be_typed_or_left_out(db):
    children, initials = ["Children’s Literature", "Childrens Literature"], ["A.A.V. Newsletter", "AAV Newsletter"]
    make_package(rows=[*children, *initials, "A V Newsletter", "L'Année"])
    expected = {
        "childrens literature": children,
        "children's lit": children,
        "children literature": children,
        "AAV newsletter": initials,
        "A.A.V. newsletter": ["A V Newsletter", *initials],
        "lannee": ["L'Année"],
        "annee": ["L'Année"],
    }
    assert {text: sorted(titles(TitleSearch({"q": text}))) for text in expected} == {
        text: sorted(found) for text, found in expected.items()
    }


def test_titles_stored_earlier_gain_their_joined_words(package):
    searches = [TitleSearch("q=dvoraks"), TitleSearch("q=bv&field=publisher")]
    execute("UPDATE holdings_holding SET terms = ts_delete(terms, ARRAY['dvoraks', '@bv'])")
    assert list(map(titles, searches)) == [[], []]
    import_module("holdings.migrations.0004_joined_words").add_joined_words(apps, None)
    assert list(map(titles, searches)) == [[DVORAK], [CELL]]
