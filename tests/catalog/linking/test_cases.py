"""The folders of tests/cases/headings, loaded in order with the default profile."""

from pathlib import Path

import pytest

from catalog.linking import review
from catalog.linking.models import Heading
from catalog.linking.states import State
from tests.catalog.linking.support import bibs, every_link, to_review
from tests.catalog.records import lines_of
from tests.imports.support import run_import, run_undo, stored_bytes
from tests.support import work_off

CASES = Path(__file__).parents[2] / "cases" / "headings"


def accept(heading, user):
    asked = {"decision": "accept", "headings": [heading.pk], "correct": True, "everything": False, "bibs": []}
    return work_off(review.decide(asked | {"authority": None}, user).job)


def load(case):
    authorities, bib, update = sorted((CASES / case).glob("*.mrk"))
    run_import(authorities)
    run_import(bib)
    return bib, update


def headings():
    lines = [line for line in lines_of(bibs()[0].marc) if line[:3] >= "100" and line[:3] != "245"]
    return [f"={line[:3]}  {line[4:6].replace(' ', chr(92))}{line[6:]}" for line in lines]


def expected(case):
    return (CASES / case / "expected.txt").read_text().splitlines()


@pytest.mark.parametrize("case", ["gnd", "jurisdiction", "meeting", "subdivision", "subordinate-body", "translation"])
def test_the_bib_is_corrected(db, case):
    _, update = load(case)
    before = stored_bytes(), every_link()
    job = run_import(update)
    assert (headings(), to_review()) == (expected(case), [])
    run_undo(job)
    assert (stored_bytes(), every_link()) == before


def test_a_namesake_is_left_alone(db):
    run_import(load("namesake")[1])
    assert (headings(), to_review()) == (expected("namesake"), [("Wren, Paul, 1960-", "wrong_identifier")])


def test_a_440_whose_authority_is_not_for_a_series_waits_for_a_librarian(librarian):
    bib, update = load("series-440")
    before = headings()
    run_import(update)
    assert (headings(), to_review()) == (before, [("Reef papers", "out_of_date")])
    accept(Heading.objects.get(state=State.OUT_OF_DATE), librarian)
    assert (headings(), to_review()) == (["=490  1\\$aReef papers ;$vno. 4", *expected("series-440")], [])
    assert run_import(bib).counts == {"unchanged": 1}


def test_two_decisions_and_their_import_are_undone(librarian):
    _, update = load("two-decisions")
    before = stored_bytes(), every_link()
    job = run_import(update)
    decisions = [accept(each, librarian) for each in Heading.objects.filter(state=State.TYPE_CHANGED)]
    assert headings()[1:] == ["=711  2\\$aNorth Quay Conference.", "=711  2\\$aSouth Quay Conference."]
    for each in (*decisions, job):
        run_undo(each)
    assert (stored_bytes(), every_link()) == before
