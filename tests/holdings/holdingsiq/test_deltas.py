import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holdings.columns import KBART_COLUMNS
from holdings.holdingsiq.client.deltas import ADDED, DELETED, GAINED, LOST, UPDATED, MisfitError, apply_changes


def row(year, title="Nature"):
    cells = {"publication_title": title, "date_first_issue_online": str(year)}
    return (*(cells.get(column, "") for column in KBART_COLUMNS), "Journal")


A, B, C = row(1990), row(2000), row(2010)


@pytest.mark.parametrize(
    ("stored", "changes", "expected"),
    [
        ([], [(ADDED, A), (ADDED, B)], [A, B]),
        ([A, B], [(DELETED, A)], []),
        ([A], [(UPDATED, row(1991, "Science"))], [row(1991, "Science")]),
        ([A], [(GAINED, B)], [A, B]),
        ([A, B], [(LOST, A)], [B]),
        ([A], [(GAINED, B), (LOST, A)], [B]),
    ],
)
def test_the_five_change_types(stored, changes, expected):
    assert apply_changes(stored, changes) == expected


@pytest.mark.parametrize(
    ("stored", "changes", "why"),
    [
        ([A], [("HOLDING_MOVED", A)], "unknown change type"),
        ([A], [(GAINED, B), (GAINED, B)], "twice"),
        ([A], [(DELETED, A), (ADDED, B)], "changed as well"),
        ([A], [(ADDED, A)], "already here"),
        ([], [(UPDATED, A)], "not here"),
        ([], [(DELETED, A)], "not here"),
        ([A, B], [(LOST, C)], "cannot be identified"),
        ([A], [(GAINED, A)], "already has"),
        ([A], [(LOST, A)], "only coverage range"),
        ([A, B], [(UPDATED, row(1990, "Science"))], "other coverage ranges"),
        ([A, B], [(LOST, A), (UPDATED, A)], "other coverage ranges"),
        ([A], [(GAINED, row(2000, "Science"))], "more than its coverage"),
    ],
)
def test_misfits(stored, changes, why):
    with pytest.raises(MisfitError, match=why):
        apply_changes(stored, changes)


years = st.sets(st.integers(1990, 1995), min_size=1)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(years, years, st.sampled_from(["Nature", "Science"]), st.randoms())
def test_a_faithful_report_in_any_order_gives_the_new_rows(old, new, title, random):
    changes = [(GAINED, row(year, title)) for year in new - old] + [(LOST, row(year)) for year in old - new]
    if title != "Nature":
        changes += [(UPDATED, row(year, title)) for year in new]
    random.shuffle(changes)
    assert sorted(apply_changes([row(year) for year in old], changes)) == sorted(row(y, title) for y in new)
