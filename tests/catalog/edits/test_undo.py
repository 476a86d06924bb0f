from pathlib import Path

import pytest

from catalog.edits.jobs import run_for_real, start_undo
from catalog.linking import review
from catalog.linking.models import Heading
from catalog.linking.states import State
from catalog.models import Record
from tests.catalog.linking.support import authority, bib, bibs, headings_in_bibs, standing, to_review
from tests.imports.support import live_records, log_of, profile, run_import, run_undo, stored_bytes, story_of
from tests.support import work_off

pytestmark = pytest.mark.usefixtures("db")
TWO_DECISIONS = sorted((Path(__file__).parents[2] / "cases" / "headings" / "two-decisions").iterdir())
KINGS, RULERS = authority("sh1", "150   $aKings"), authority("sh1", "150   $aRulers")


def decide(user, heading, decision="accept", **more):
    asked = {"decision": decision, "headings": [heading.pk], "correct": True, "everything": False, "bibs": []}
    return work_off(review.decide({**asked, "authority": None, **more}, user).job)


def state():
    return stored_bytes(), standing(), to_review(), to_review("decided")


@pytest.fixture
def two_decisions(librarian):
    """How things stood before the last import, and the three jobs."""
    run_import(TWO_DECISIONS[0])
    run_import(TWO_DECISIONS[1])
    before, update = state(), run_import(TWO_DECISIONS[2])
    retyped = Heading.objects.filter(state=State.TYPE_CHANGED).order_by("key")
    return before, [update, *(decide(librarian, heading) for heading in retyped)]


@pytest.mark.parametrize("order", [(2, 1, 0), (1, 2, 0), (0,), (1, 0)])
def test_undoing_decisions_and_their_import_brings_back_the_bib_and_its_links(two_decisions, order):
    before, jobs = two_decisions
    assert [line[:3] for line in headings_in_bibs()[0]] == ["008", "100", "711", "711"]
    assert [set(run_undo(jobs[each]).counts) for each in order] == [{"restored"}] * len(order)
    assert state() == before


def test_undoing_one_decision_keeps_the_later_one_and_lists_its_heading_again(two_decisions):
    run_undo(two_decisions[1][1])
    assert headings_in_bibs()[0][2:] == ["710 2 $aNorth Quay Trust.", "711 2 $aSouth Quay Conference."]
    assert to_review() == [("North Quay Trust", "type_changed")]


def test_a_preview_names_the_decisions_and_is_what_the_undo_does(two_decisions, client_for, admin):
    now, (update, decision, _) = state(), two_decisions[1]
    preview = work_off(start_undo(update, admin, dry_run=True))
    assert (state(), sorted(preview.result["headings"])) == (now, ["North Quay Trust", "South Quay Trust"])
    undo = work_off(run_for_real(preview, admin))
    assert (story_of(undo), undo.result) == (story_of(preview), preview.result)
    assert f">job {undo.pk}</a>" in client_for(admin).get(decision.get_absolute_url()).text


def test_kept_decisions_keep_their_authorities(two_decisions, client_for, admin):
    update = two_decisions[1][0]
    undo = work_off(start_undo(update, None, keep_decisions=True))
    assert [(each.outcome, each.label) for each in log_of(undo)] == [
        ("restored", "Pike, Ann, 1930-"),
        ("skipped", "North Quay Conference"),
        ("skipped", "South Quay Conference"),
        ("restored", "Two quays"),
    ]
    assert headings_in_bibs()[0][1:] == [
        "100 1 $aPike, Ann,$d1930-$eauthor.",
        "711 2 $aNorth Quay Conference.",
        "711 2 $aSouth Quay Conference.",
    ]
    assert to_review() == []
    assert "was undone in part" in client_for(admin).get(update.get_absolute_url()).text


@pytest.mark.parametrize("is_reloaded", [False, True])
def test_a_0_to_an_authority_goes_with_the_import_that_brought_it(librarian, is_reloaded):
    run_import([KINGS, bib(1, "650  0$aKings.")])
    split = [authority("sh1", "150   $aKings", "682   $aQueens$aTsars", status="s")]
    job = run_import([*split, authority("sh2", "150   $aQueens"), authority("sh3", "150   $aTsars")])
    queens = Record.objects.get(label="Queens").pk
    decide(librarian, Heading.objects.get(state=State.SPLIT), authority=queens, bibs=[bibs()[0].pk])
    assert headings_in_bibs() == [["650  0$aQueens.$0http://id.loc.gov/authorities/subjects/sh2"]]
    note = ["500   $aRevised."] * is_reloaded
    run_import([bib(1, *note, "650  0$aKings.")])
    run_undo(job)
    assert (headings_in_bibs(), standing(), to_review()) == ([[*note, "650  0$aKings."]], [("linked", "Kings")], [])


def test_a_rejection_goes_with_the_change_that_led_to_it(librarian):
    run_import([KINGS, bib(1, "650  0$aKings.")])
    before, job = state(), run_import([authority("sh1", "151   $aKings")])
    decide(librarian, Heading.objects.get(), "reject")
    run_undo(job)
    assert state() == before


def test_a_decision_from_before_the_import_stays(librarian):
    run_import([authority("n1", "100 1 $aQuill, Nora"), bib(1, "100 1 $aQuill, Nora.")])
    decide(librarian, Heading.objects.get())
    before = state()
    assert "decisions" not in run_undo(run_import([authority("n1", "100 1 $aQuill, Nora,$d1950-")])).result
    assert state() == before


def test_bibs_that_the_import_did_not_correct_get_their_links_back_untouched():
    run_import([KINGS, bib(1, "650  0$aKINGS"), bib(2, "650  0$aRulers.")])
    before = state()
    run_undo(run_import([RULERS]))
    assert (state(), standing()) == (before, [("linked", "Kings"), ("unlinked",)])


@pytest.mark.parametrize("second", [profile(), profile(on_match="skip")])
def test_records_that_another_file_has_too_stay_until_that_is_undone(second):
    books = [bib(number) for number in range(51)]
    first, later = run_import(books[:50]), run_import(books, second)
    undo = run_undo(first)
    assert {each.reason for each in log_of(undo)} == {f"Job {later.pk} had this record too, and has not been undone."}
    assert (undo.counts, len(live_records())) == ({"skipped": 50}, 51)
    assert (run_undo(later).counts, live_records()) == ({"restored": 51}, [])


def test_a_record_that_was_changed_and_changed_back_stays():
    first, _, last = (run_import([bib(1, f"500   $a{note}")]) for note in "ABA")
    assert [each.reason for each in log_of(run_undo(first))] == [f"It has been changed since, last by job {last.pk}."]
    assert len(live_records()) == 1


def test_a_bib_keeps_the_heading_of_an_authority_that_is_spared():
    run_import([KINGS, bib(1, "650  0$aKings.")])
    before, first, second = state(), run_import([RULERS]), run_import([RULERS])
    assert [each.reason for each in log_of(run_undo(first))][1:] == [
        "Its authority keeps the new heading, so the bib does too."
    ]
    assert (run_undo(second).counts, state()) == ({"restored": 2}, before)


def test_a_later_correction_does_not_save_a_bib_from_the_undo_of_its_creation():
    run_import([KINGS])
    job = run_import([bib(1, "650  0$aKings.")])
    run_import([RULERS])
    assert (run_undo(job).counts, bibs()) == ({"restored": 1}, [])


def test_a_second_undo_does_not_make_the_page_deny_the_first(client_for, admin):
    job = run_import([bib(1), bib(2)])
    assert [run_undo(job).counts for _ in range(2)] == [{"restored": 2}, {"skipped": 2}]
    page = client_for(admin).get(job.get_absolute_url()).text
    assert ("2 records were restored." in page, "in part" in page) == (True, False)
