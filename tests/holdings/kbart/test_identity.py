"""Titles that share a name, an id or an address."""

from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from holdings.kbart.namesakes import group_issns
from holdings.models import Holding, Note
from tests.holdings.kbart.lists import case, changes, journal, line, title_list

OF_A = journal("Bulletin", "0028-0836", title_id="bull")
OF_B = journal("Bulletin", "0036-8075", title_id="bull")


def holdings():
    return {
        holding.print_identifier: (holding.pk, holding.withdrawn, [row["title_url"] for row in holding.source_rows()])
        for holding in Holding.objects.all()
    }


def test_rows_with_other_issns_are_two_titles(load):
    load(case("same-name-other-issn"))
    assert {issn: addresses for issn, (*_, addresses) in holdings().items()} == {
        "0028-0836": ["https://v.example/a"],
        "0036-8075": ["https://v.example/b"],
    }
    assert changes(load(case("same-name-other-issn"))) == [0, 0, 0, 2]


def test_namesakes_keep_their_holdings_as_they_come_and_go(load):
    rows, ids = {"0028-0836": OF_A, "0036-8075": OF_B}, {}
    a, b = rows
    for present in ([a], [b], [b], [b, a], [a], [a, b], [b], [a], [a, b]):
        load(title_list(*map(rows.get, present)))
        now = holdings()
        assert {issn for issn, (_, withdrawn, _) in now.items() if not withdrawn} == set(present)
        assert all(ids.setdefault(issn, pk) == pk for issn, (pk, *_) in now.items())
    assert Holding.objects.count() == 2


def test_title_that_was_stored_merged_is_parted_and_keeps_its_note(load, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("holdings.kbart.continuity.part_namesakes", lambda *_: None)
        load(case("same-name-other-issn"))
    Note.objects.create(holding=Holding.objects.get(), title="Core")
    assert changes(load(case("same-name-other-issn"))) == [1, 1, 0, 0]
    assert Note.objects.get().holding.issn_print == "0028-0836"


def test_rows_that_give_fewer_issns_stay_with_their_title(load):
    both = journal("Nature", "0028-0836", online_identifier="1476-4687")
    fewer = [
        journal("Nature", "0028-0836", print_identifier=issn, date_first_issue_online="1869")
        for issn in ("", "0028-0836")
    ]
    load(title_list(*fewer, both))
    assert Holding.objects.get().row_count == 3


def test_platform_address_does_not_make_namesakes_one_title(load):
    def on_platform(name, issn):
        return line(name, print_identifier=issn, title_url="https://platform.example")

    load(title_list(on_platform("Bulletin", "0028-0836"), on_platform("Cell", "0092-8674")))
    job = load(title_list(on_platform("Bulletin", "0036-8075"), on_platform("Cell", "0092-8674")))
    assert changes(job) == [1, 0, 1, 1]


def test_series_issn_does_not_make_two_volumes_one_title(load):
    def volumes(*names):
        return title_list(*(line(name, print_identifier="0302-9743", title_id=f"vol-{name}") for name in names))

    load(volumes("Graphs", "Logic"))
    Note.objects.create(holding=Holding.objects.get(publication_title="Graphs"), title="Core")
    assert changes(load(volumes("Logic", "Robots"))) == [1, 0, 1, 1]
    assert Note.objects.get().holding.publication_title == "Graphs"


@given(st.lists(st.frozensets(st.integers(1, 5), max_size=3), unique=True))
def test_grouping_ignores_order_and_joins_no_rows_that_disagree(rows):
    title_of = group_issns(rows)
    assert title_of == group_issns(rows[::-1])
    assert all(row <= title_of[row] and title_of[row] in rows for row in rows)
    for one, other in combinations(set(title_of.values()), 2):
        assert not one < other or sum(one < title for title in title_of.values()) > 1
