"""Heading changes reaching bibs through real imports."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pymarc
import pytest
from django.db import connections, transaction

from catalog import history, linking, store
from catalog.forms import search_for
from catalog.linking.corrections import propagation
from catalog.linking.templatetags.linking import bibs_are_left_behind
from catalog.models import JobWrite, Record
from common.bulk import fetch
from imports import batches
from jobs.models import Job
from jobs.submit import submit
from jobs.waiting import wait
from tests.catalog import records
from tests.catalog.linking.support import authority, bib, bibs, headings_in_bibs, report_rows, standing, to_review
from tests.exports.feeds.test_exporting import content, make_stream, start
from tests.imports.support import log_of, profile, run_import, run_undo, stored_bytes, submit_import
from tests.support import eventually, work_off

KINGS = authority("sh1", "150   $aKings")
RULERS = authority("sh1", "150   $aRulers", "450   $aKings")
BOOK = bib(1, "650  0$aKings$vDrama.", "650  7$aKings.$2fast")
AS_LOADED = ["650  0$aKings$vDrama.", "650  7$aKings.$2fast"]
CORRECTED = ["650  0$aRulers$vDrama.", "650  7$aKings.$2fast"]


def test_a_change_corrects_every_bib_in_the_same_job_and_undo_restores_them(db, monkeypatch):
    monkeypatch.setattr(propagation, "PAGE_SIZE", 2)
    monkeypatch.setattr(propagation, "FEW_HEADINGS", 0)
    run_import([KINGS, *(bib(number, *AS_LOADED) for number in range(5))])
    before = stored_bytes()
    job = run_import([RULERS])
    assert headings_in_bibs() == [CORRECTED] * 5
    assert {(each.version, each.job_id) for each in bibs()} == {(2, job.pk)}
    assert search_for("bib", {"q": "rulers"}).records().count() == 5
    assert (standing()[0], to_review()) == (("linked", "Rulers"), [])
    assert not bibs_are_left_behind()
    run_undo(job)
    assert not bibs_are_left_behind()
    assert stored_bytes() == before
    assert (standing()[0], to_review()) == (("linked", "Kings"), [])


def test_a_dry_run_finds_the_same_bibs_and_changes_nothing(db):
    run_import([KINGS, BOOK, bib(2, "650  0$aQueens.")])
    before = stored_bytes()
    dry_run = run_import([RULERS], dry_run=True)
    assert (stored_bytes(), standing()[0]) == (before, ("linked", "Kings"))
    assert dry_run.result["corrected"] == run_import([RULERS]).result["corrected"] == 1


@pytest.mark.parametrize("vendors", [BOOK, records.bib("245 10$aNo number", *AS_LOADED)])
def test_reloading_the_vendors_bib_changes_nothing(db, vendors):
    run_import([KINGS, vendors])
    run_import([RULERS])
    run_import([authority("sh1", "150   $aMonarchs")])
    assert {name for name, count in run_import([vendors]).counts.items() if count} == {"unchanged"}
    assert headings_in_bibs() == [["650  0$aMonarchs$vDrama.", CORRECTED[1]]]


def test_a_vendors_revision_comes_in_without_its_old_heading(db):
    run_import([KINGS, BOOK])
    run_import([RULERS])
    run_import([bib(1, "500   $aRevised.", "650  0$aKings$xHistory.")])
    assert headings_in_bibs() == [["500   $aRevised.", "650  0$aRulers$xHistory."]]


def test_linking_alone_alters_no_bib(db):
    lines = ["650  0$aRULERS", "650  0$aKings.$0sh1"]
    run_import([bib(1, *lines), RULERS])
    run_import([authority("sh1", "150   $aRulers", "450   $aKings", "680   $iA new note.")])
    assert (headings_in_bibs(), standing()) == ([lines], [("linked", "Rulers"), ("out_of_date", "Rulers")])


def test_a_profile_can_write_identifiers_and_a_reload_is_still_unchanged(db):
    vendors, writing = records.bib("245 10$aNo number", *AS_LOADED), profile(write_identifiers=True)
    run_import([KINGS])
    run_import([vendors], writing)
    assert run_import([vendors], writing).counts["unchanged"] == 1
    assert headings_in_bibs() == [[f"{AS_LOADED[0]}$0http://id.loc.gov/authorities/subjects/sh1", AS_LOADED[1]]]


def test_a_protected_field_keeps_its_heading_and_is_listed(db):
    run_import([KINGS, bib(1, "650  0$aKings.$5XYZ", "650  0$aKings$vDrama.")])
    run_import([RULERS], profile(protections=[{"tag": "XXX", "code": "5"}]))
    assert headings_in_bibs() == [["650  0$aKings.$5XYZ", "650  0$aRulers$vDrama."]]
    assert to_review() == [("Kings", "out_of_date")]


def test_a_corrected_accent_and_a_name_that_becomes_bare_stay_linked(db):
    run_import([authority("n1", "100 1 $aAcuna, D.,$d1974-"), bib(1, "100 1 $aAcuna, D.,$d1974-", "240 10$aWorks")])
    for heading, expected in (
        ("Acuña, D.,$d1974-", "Acuña, D.,$d1974-"),
        ("Acuña, Dan", "Acuña, Dan."),
        ("Dan", "Dan."),
    ):
        run_import([authority("n1", f"100 1 $a{heading}")])
        assert headings_in_bibs() == [[f"100 1 $a{expected}", "240 10$aWorks"]]


DELETED = authority("sh1", "150   $aKings", status="d")
HEIR = authority("sh2$zsh1", "150   $aRulers")


@pytest.mark.parametrize(
    "files",
    [
        [[DELETED, HEIR]],
        [[DELETED], [authority("sh2", "150   $aRulers")], [HEIR]],
        [
            [authority("sh1", "150   $aKings", "682   $iSee$aRulers$0(DLC)sh2", status="x")],
            [authority("sh2", "150   $aRulers")],
        ],
        [[authority("sh2", "150   $aRulers")], [authority("sh1", "150   $aKings", "682   $aRulers.", status="d")]],
    ],
)
def test_a_merge_into_one_successor_moves_the_links_and_can_be_undone(db, files):
    run_import([KINGS, bib(1, "650  0$aKings.$0sh1"), bib(2, "650  0$aKings$vDrama.", "650  0$aRulers$vDrama.")])
    before = headings_in_bibs()
    jobs = [run_import(each) for each in files[:-1]]
    dry_run = run_import(files[-1], dry_run=True)
    jobs.append(run_import(files[-1]))
    assert dry_run.result["corrected"] == 2
    assert standing() == [("linked", "Rulers")] * 2
    assert headings_in_bibs() == [["650  0$aRulers.$0http://id.loc.gov/authorities/subjects/sh2"], [CORRECTED[0]]]
    for job in reversed(jobs):
        run_undo(job)
    assert (headings_in_bibs(), standing()[:2]) == (before, [("linked", "Kings")] * 2)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ([authority("sh1", "110 2 $aKings (Band)")], ("type_changed", "Kings (Band)")),
        ([DELETED], ("deleted",)),
        ([DELETED, authority("n2$zsh1", "110 2 $aKings (Band)")], ("deleted", "Kings (Band)")),
        ([authority("sh1", "150   $aKings", "682   $aQueens$aTsars", status="d")], ("split", "Queens", "Tsars")),
        ([authority("sh1", "150   $aKings", "682   $aQueens", status="s")], ("split", "Queens")),
        ([RULERS, authority("sh5", "150   $aKings")], ("several", "Rulers", "Kings")),
    ],
)
def test_a_doubtful_change_goes_to_review_and_touches_no_bib(db, change, expected):
    known = [authority("sh3", "150   $aQueens"), authority("sh4", "150   $aTsars"), authority("n2", "110 2 $aBand")]
    run_import([KINGS, *known, BOOK])
    dry, job = run_import(change, dry_run=True), run_import(change)
    assert (standing()[0], headings_in_bibs()) == (expected, [AS_LOADED])
    assert dry.result["to_review"] == job.result["to_review"] == 1
    assert [row[2] for row in report_rows("bibs_not_updated")] == ["Kings--Drama"]
    assert to_review() == [("Kings--Drama", expected[0])]
    run_undo(job)
    assert (standing()[0], to_review()) == (("linked", "Kings"), [])


def test_a_heading_that_passes_to_another_authority_does_not_take_the_bibs_along(db):
    run_import([KINGS, BOOK])
    run_import([authority("sh5", "150   $aKings")])
    run_import([RULERS])
    assert (standing()[0], headings_in_bibs()) == (("several", "Rulers", "Kings"), [AS_LOADED])


@pytest.mark.parametrize("bibs_first", [True, False])
def test_renaming_one_of_two_namesakes_does_not_give_their_bibs_to_the_other(db, bibs_first):
    for records_in_file in ([BOOK], [KINGS, authority("sh5", "150   $aKings")])[:: 1 if bibs_first else -1]:
        run_import(records_in_file)
    run_import([RULERS])
    run_import([authority("sh5", "150   $aKings", "680   $iA note.")])
    assert (standing()[0], headings_in_bibs()) == (("several", "Rulers", "Kings"), [AS_LOADED])


def test_undoing_the_change_that_made_a_namesake_settles_the_doubt(db):
    run_import([KINGS, authority("sh5", "150   $aTsars")])
    job = run_import([authority("sh5", "150   $aKings")])
    run_import([BOOK])
    assert standing()[0] == ("several", "Kings", "Kings")
    run_undo(job)
    assert standing()[0] == ("linked", "Kings")


def test_a_split_that_only_010_z_announces_goes_to_review(db):
    run_import([KINGS, BOOK])
    halves = [authority(f"sh{n}$zsh1", f"150   $a{term}", "450   $aKings") for n, term in ((2, "Queens"), (3, "Tsars"))]
    assert not run_import(halves, dry_run=True).result.get("corrected")
    run_import(halves)
    assert (standing()[0], headings_in_bibs()) == (("several", "Queens", "Tsars"), [AS_LOADED])


def test_a_corrected_name_does_not_vouch_for_its_namesakes(db):
    vendors = bib(1, "100 1 $aSmith, Jo,$d1950-")
    run_import([authority("n1", "100 1 $aSmith, Jo,$d1950-"), vendors, bib(2, "100 1 $aSmith, Joe.")])
    run_import([authority("n1", "100 1 $aSmith, Joe")])
    run_import([vendors])
    assert (standing(), headings_in_bibs()) == ([("bare_name", "Smith, Joe")] * 2, [["100 1 $aSmith, Joe."]] * 2)


def test_a_better_authority_is_noticed_beside_an_update_that_changes_nothing_for_links(db):
    run_import([KINGS, BOOK])
    run_import([authority("sh1", "150   $aKings", "680   $iA note."), authority("sh2", "150   $aKings$vDrama")])
    assert standing()[0] == ("linked", "Kings--Drama")


def test_a_reload_that_protects_subjects_does_not_add_the_old_heading_beside_the_new(db):
    run_import([KINGS, BOOK])
    run_import([RULERS])
    run_import([BOOK], profile(protections=[{"tag": "650"}]))
    assert sorted(*headings_in_bibs()) == sorted(CORRECTED)


@pytest.mark.parametrize(
    ("change", "corrected"),
    [
        ([authority("sh2", "150   $aRulers"), authority("sh1", "150   $aKings", "682   $aRulers", status="d")], 1),
        ([authority("sh5", "150   $aKings"), RULERS], 0),
    ],
)
def test_a_dry_run_agrees_with_the_real_one_across_batches(db, monkeypatch, change, corrected):
    run_import([KINGS, BOOK])
    monkeypatch.setattr(batches, "BATCH_RECORDS", 1)
    jobs = run_import(change, dry_run=True), run_import(change)
    assert [job.result.get("corrected", 0) for job in jobs] == [corrected] * 2


def test_a_bib_that_is_edited_after_it_was_read_ahead_keeps_the_edit(db, monkeypatch):
    run_import([KINGS, BOOK, bib(2, *AS_LOADED)])
    edits = [store.Change(records.change(bib(2, "500   $aEdited.", *AS_LOADED)).prepared, bibs()[1].id)]

    def note_results(page, found, real=propagation.note_results):
        store.write([edits.pop()] if edits else [], None)
        real(page, found)

    monkeypatch.setattr(propagation, "PAGE_SIZE", 1)
    monkeypatch.setattr(linking, "note_results", note_results)
    run_import([RULERS])
    assert headings_in_bibs() == [CORRECTED, ["500   $aEdited.", *CORRECTED]]


def test_a_page_of_large_bibs_is_short(db, monkeypatch):
    run_import([KINGS, *(bib(number, f"500   $a{'x' * 5000}", *AS_LOADED) for number in range(3))])
    monkeypatch.setattr(propagation, "PAGE_BYTES", 6000)
    job = run_import([RULERS])
    written = JobWrite.objects.filter(job_id=job.pk).order_by("id")
    assert [len(each.record_ids) for each in written] == [1, 2, 1]


def test_a_change_stream_sees_a_correction(db):
    run_import([KINGS, BOOK, bib(2, "650  0$aQueens.")])
    stream = make_stream("bibs")
    work_off(start(stream))
    run_import([RULERS])
    [sent] = pymarc.MARCReader(content(work_off(start(stream))))
    assert sent["650"]["a"] == "Rulers"


def test_a_worker_killed_while_correcting_corrects_each_bib_once(workers):
    count = propagation.PAGE_SIZE + 1
    ids = records.create(KINGS, *(bib(number, AS_LOADED[0]) for number in range(count)))
    with transaction.atomic():
        # The second page waits for this row, with its other work half done.
        Record.objects.select_for_update().get(id=ids[-1])
        job = in_another_thread(lambda: submit_import([RULERS]))
        # Not any wait will do, since the job's heartbeat may wait for one of its steps.
        eventually(lambda: fetch("SELECT FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"))
        assert Job.objects.get(pk=job.pk).result["corrected"] == propagation.PAGE_SIZE
        for worker in psutil.Process(workers.pid).children():
            for horse in worker.children():
                horse.kill()
    assert wait(job).result["corrected"] == count
    assert {(each.version, records.lines_of(each.marc)[-1]) for each in bibs()} == {(2, CORRECTED[0])}


def in_another_thread(function):
    """So that it commits, on a connection of its own."""
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(function).result()
        pool.submit(connections.close_all)
    return result


def test_restoring_an_authoritys_version_corrects_its_bibs_too(work, admin):
    run_import([KINGS, BOOK])
    run_import([RULERS])
    history.restore(Record.objects.get(record_type="authority"), 1, admin)
    work()
    assert headings_in_bibs() == [AS_LOADED]


def test_the_update_pair(db, shared_data):
    first, second, third = sorted((shared_data / "marc" / "update-pair").glob("*.mrc"))
    run_import(first)
    run_import(second)
    # The authorities were renumbered and the bib's $0 values were not, so they name other records.
    assert len(to_review("wrong_identifier")) == 13
    work_off(
        submit("review_headings", {"decision": "accept", "show": "wrong_identifier", "q": "", "correct": False}, None)
    )
    before, [old] = stored_bytes(), headings_in_bibs()
    job = run_import(third)
    [new] = headings_in_bibs()
    comics = "UPDATED by 010 match$vComic books, strips, etc. "
    assert [line.replace("C624340 ", "") for line, was in zip(new, old, strict=True) if line != was] == [
        "100 1 $aCoates, Ta-Nehisi UPDATED by 010 match,$eauthor.$0id.loc.gov/authorities/names/n2008001084",
        "600 00$aBlack Panther A UPDATED by 010 match$c(Fictitious character)$0n2016004081",
        f"650  0$aKings and rulers {comics}$0sh85072413",
        f"650  0$aInsurgency {comics}$0sh85067073",
        f"650  0$aGood and evil {comics.strip()}$0sh2009125988",
        f"650  0$aBlack people {comics}$0sh85014672",
        "700 1 $aStelfreeze, Brian UPDATED by 010 match,$eartist.$0id.loc.gov/authorities/names/n91065740",
        "700 1 $aMartin, Laura UPDATED by 010 match$c(Comic book artist),$ecolorist. $0 n2014052262",
        "700 1 $aSabino, Joe UPDATED by 010 match,$eletterer. $0no2011137752",
    ]
    assert [heading.removeprefix("C624340 ") for heading, _ in to_review("type_changed")] == [
        "Black Panther Movement",
        "Comics (Graphic works)",
        "Africa--Comic books, strips, etc",
        "Panther Photographic International",
        "Kirby, Jack",
        "Neilson, Donald, 1936-2011",
        "Sprouse, Chris",
        "Black Panther, Wakanda forever (Motion picture)",
    ]
    assert run_import(second).counts["unchanged"] == 1
    run_undo(job)
    assert stored_bytes() == before


def test_a_record_generated_from_an_instance_is_reported_and_not_rewritten(db):
    generated = records.change(BOOK)
    generated.generated = True
    store.write([generated], None)
    run_import([KINGS])
    job = run_import([RULERS])
    assert (headings_in_bibs(), log_of(job)[-1].reason) == ([AS_LOADED], f"Kings--Drama: {propagation.GENERATED}")


@pytest.mark.parametrize("line", ["650  0$aKings$xHistory.", "650  0$aKings$xHistory$vDrama."])
@pytest.mark.parametrize("is_in_the_file", [False, True])
def test_a_new_subdivided_authority_contests_a_bib_of_a_changed_heading(db, line, is_in_the_file):
    bibs = [bib(1, line)]
    run_import([authority("sh1", "150   $aKings"), *bibs[is_in_the_file:]])
    run_import([authority("sh1", "150   $aRulers"), authority("sh2", "150   $aKings$xHistory"), *bibs[:is_in_the_file]])
    assert standing() == [("several", "Rulers", "Kings--History")]
