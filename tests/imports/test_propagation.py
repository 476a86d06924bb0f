from contextlib import contextmanager
from unittest.mock import patch

import pytest

from catalog import store
from catalog.edits import log
from catalog.edits.jobs import run_for_real
from catalog.linking.corrections import propagation
from imports import batches, loading
from jobs.run import JobError, Postpone
from jobs.submit import run_again
from tests.catalog.linking import support as linking
from tests.catalog.records import authority, bib
from tests.imports.support import (
    live_records,
    log_of,
    on,
    outcomes,
    profile,
    run_import,
    run_undo,
    stored_bytes,
    story_of,
    submit_import,
    work_off,
)

pytestmark = pytest.mark.usefixtures("db")


def lee(dates):
    return authority("010   $an79000001", f"100 1 $aLee, Stan,$d{dates}")


def book(title, *more):
    return bib(*more, f"245 10$a{title}", "700 1 $aLee, Stan,$d1922-$eauthor.")


def added_entries():
    return [lines[-1] for lines in live_records()[1:]]


def test_a_changed_heading_corrects_bibs_as_the_dry_run_said_even_if_interrupted_and_undo_reverts_them(
    work, monkeypatch
):
    run_import([lee("1922-"), book("One"), book("Two"), book("Three")])
    before = stored_bytes()
    dry = run_import([lee("1922-2018")], dry_run=True)
    assert stored_bytes() == before

    interruptions = []

    def write(job_id, position, entries, real=log.write):
        real(job_id, position, entries)
        if entries and entries[0].label == "Two" and not interruptions:
            interruptions.append(job_id)
            raise Postpone(0)

    monkeypatch.setattr(propagation, "PAGE_SIZE", 1)
    monkeypatch.setattr(log, "write", write)
    job = work(run_for_real(dry, None))
    assert interruptions == [job.pk]
    assert (job.counts, job.result["corrected"]) == ({"updated": 1}, 3)
    assert outcomes(job) == ["updated", "corrected", "corrected", "corrected"]
    assert story_of(job) == story_of(dry)
    assert added_entries() == ["700 1 $aLee, Stan,$d1922-2018,$eauthor."] * 3

    assert run_undo(job).counts == {"restored": 4}
    assert stored_bytes() == before


@pytest.mark.parametrize("dry_run", [False, True])
def test_reloading_a_suppliers_bibs_does_not_bring_the_old_heading_back(dry_run):
    books = [book("Numbered", "035   $a(OCoLC)1"), book("Unnumbered")]
    run_import([lee("1922-"), *books])
    run_import([lee("1922-2018")])
    corrected = stored_bytes()
    assert outcomes(run_import(books, dry_run=dry_run)) == ["unchanged", "unchanged"]
    assert stored_bytes() == corrected


def test_a_protected_heading_is_left_and_logged():
    run_import([lee("1922-"), book("One")])
    job = run_import([lee("1922-2018")], profile(protections=[{"tag": "700"}]))
    assert outcomes(job) == ["updated", "not_corrected"]
    assert "protect" in log_of(job)[1].reason
    assert added_entries() == ["700 1 $aLee, Stan,$d1922-$eauthor."]


def test_a_profile_can_write_0_into_new_and_identical_bibs_once():
    run_import([lee("1922-"), book("Old")])
    books, spec = [book("Old"), book("New")], profile(write_identifiers=True)
    assert outcomes(run_import(books, spec)) == ["updated", "created"]
    assert added_entries() == ["700 1 $aLee, Stan,$d1922-$eauthor.$0http://id.loc.gov/authorities/names/n79000001"] * 2
    assert outcomes(run_import(books, spec)) == ["unchanged", "unchanged"]


@pytest.mark.parametrize("batch_size", [1, 100])
def test_a_dry_run_shows_corrections_of_the_files_own_bibs(monkeypatch, batch_size):
    run_import([lee("1922-"), book("Stored"), book("Revised", "035   $a(OCoLC)1")])
    monkeypatch.setattr(batches, "BATCH_RECORDS", batch_size)
    mixed = [book("Before"), book("Revised", "020   $a1", "035   $a(OCoLC)1"), lee("1922-2018"), book("After")]
    dry, real = run_import(mixed, dry_run=True), run_import(mixed)
    assert story_of(dry) == story_of(real)
    assert added_entries() == ["700 1 $aLee, Stan,$d1922-2018,$eauthor."] * 4


@pytest.mark.parametrize("batch_size", [1, 100])
def test_a_dry_run_follows_an_authority_that_the_file_creates_and_then_changes(monkeypatch, batch_size):
    run_import([book("Stored")])
    monkeypatch.setattr(batches, "BATCH_RECORDS", batch_size)
    twice = [lee("1922-"), lee("1922-2018")]
    dry, real = run_import(twice, dry_run=True), run_import(twice)
    assert (story_of(dry), outcomes(real)) == (story_of(real), ["created", "updated", "corrected"])


def test_a_files_bibs_gain_the_0_of_its_own_authorities_as_the_dry_run_said():
    run_import([book("Stored")])
    mixed, spec = [book("New"), lee("1922-")], profile(write_identifiers=True)
    dry, real = run_import(mixed, spec, dry_run=True), run_import(mixed, spec)
    assert story_of(dry) == story_of(real)
    plain = "700 1 $aLee, Stan,$d1922-$eauthor."
    assert [lines[-1] for lines in live_records()[:2]] == [
        plain,
        f"{plain}$0http://id.loc.gov/authorities/names/n79000001",
    ]
    assert outcomes(run_import(mixed, spec)) == ["unchanged", "unchanged"]


def test_a_bib_that_gained_a_0_is_known_again_although_a_match_index_was_added_during_its_import(monkeypatch):
    run_import([lee("1922-")])
    outdated, spec = store.current_plan(), profile(write_identifiers=True)
    run_import([lee("1922-")], profile(on("907 a"), on_no_match="skip"))
    monkeypatch.setattr(loading, "current_plan", lambda: outdated)
    assert [outcomes(run_import([book("Unnumbered")], spec)) for _ in range(2)] == [["created"], ["unchanged"]]


def topic(number, heading, *more, **options):
    return linking.authority(f"sh{number}", f"150   $a{heading}", *more, **options)


def name(heading, **options):
    return linking.authority("n1", f"100 1 $a{heading}", **options)


MEN, KEEPERS, OLD = topic(1, "Men"), topic(1, "Keepers", "450   $aMen"), "650  0$aMen$xHistory."
NEW, ADDRESS = "650  0$aKeepers$xHistory.", "$0http://id.loc.gov/authorities/subjects/sh1"
# What is stored, the file's authorities, its bib's heading, what that becomes, and how it stands.
MIXED_FILES = {
    "changed": ([MEN], [KEEPERS], OLD, NEW, "linked"),
    "reference with $0": (
        [topic(1, "Men", "450   $aWickies")],
        [KEEPERS],
        "650  0$aWickies$xHistory." + ADDRESS,
        NEW + ADDRESS,
        "linked",
    ),
    "accent": ([MEN], [topic(1, "Mén")], OLD, "650  0$aMén$xHistory.", "linked"),
    "merged": ([MEN], [topic(1, "Men", status="d"), topic("2$zsh1", "Keepers")], OLD, NEW, "linked"),
    "passed on": ([MEN], [KEEPERS, topic(2, "Men")], OLD, OLD, "several"),
    "had a rival": ([MEN, topic(2, "Men")], [KEEPERS, topic(2, "Males")], OLD, OLD, "several"),
    "new type": ([MEN], [linking.authority("sh1", "151   $aMen")], OLD, OLD, "type_changed"),
    "was shared": (
        [name("Li,$d1900-", shared_name=True)],
        [name("Li,$d1900-1980")],
        *["700 1 $aLi,$d1900-"] * 2,
        "former",
    ),
}


@pytest.mark.parametrize("case", MIXED_FILES)
@pytest.mark.parametrize(("bib_first", "batch_size"), [(True, 1), (True, 100), (False, 1)])
def test_a_mixed_file_has_one_result_wherever_its_bibs_and_batches_fall(monkeypatch, case, bib_first, batch_size):
    before, authorities, heading, expected, state = MIXED_FILES[case]
    run_import(before)
    monkeypatch.setattr(batches, "BATCH_RECORDS", batch_size)
    bibs = [linking.bib(1, heading)]
    mixed = bibs + authorities if bib_first else authorities + bibs
    dry, real = run_import(mixed, dry_run=True), run_import(mixed)
    assert (linking.headings_in_bibs(), linking.standing()[0][0]) == ([[expected]], state)
    assert (story_of(dry), dry.result) == (story_of(real), real.result)


@pytest.mark.parametrize("batch_size", [1, 100])
def test_a_bib_that_comes_after_a_change_gains_the_0_too(monkeypatch, batch_size):
    run_import([MEN])
    monkeypatch.setattr(batches, "BATCH_RECORDS", batch_size)
    run_import([KEEPERS, linking.bib(1, OLD)], profile(write_identifiers=True))
    assert linking.headings_in_bibs() == [[NEW + ADDRESS]]


def test_a_mixed_file_does_not_give_a_contested_heading_to_the_authority_that_it_changes():
    run_import([MEN, linking.bib(1, OLD)])
    run_import([topic(1, "Males"), topic(2, "Men")])
    run_import([topic(2, "Keepers"), linking.bib(2, OLD)])
    assert linking.headings_in_bibs() == [[OLD], [OLD]]


@contextmanager
def failing_before_the_bibs():
    with patch.object(propagation, "_next_ids", side_effect=JobError("The disk is full.")):
        yield


def test_running_a_failed_import_again_corrects_the_bibs_that_it_did_not_get_to():
    run_import([lee("1922-"), book("One"), book("Two")])
    with failing_before_the_bibs():
        first = work_off(submit_import([lee("1922-2018")]))
        assert work_off(run_again(first, None)).error == "The disk is full."
    assert added_entries() == ["700 1 $aLee, Stan,$d1922-$eauthor."] * 2

    assert outcomes(work_off(run_again(first, None))) == ["updated", "corrected", "corrected"]
    assert added_entries() == ["700 1 $aLee, Stan,$d1922-2018,$eauthor."] * 2


def test_so_does_uploading_its_file_again_as_a_dry_run_shows():
    run_import([lee("1922-"), book("One")])
    with failing_before_the_bibs():
        work_off(submit_import([lee("1922-2018")]))

    assert outcomes(run_import([lee("1922-2018")], dry_run=True)) == ["unchanged", "corrected"]
    assert added_entries() == ["700 1 $aLee, Stan,$d1922-$eauthor."]
    assert outcomes(run_import([lee("1922-2018")])) == ["unchanged", "corrected"]
    assert added_entries() == ["700 1 $aLee, Stan,$d1922-2018,$eauthor."]


def test_that_dry_run_takes_the_rest_of_the_file_into_account(monkeypatch):
    run_import([MEN, linking.bib(1, OLD)])
    file = [topic(1, "Keepers"), topic(2, "Men")]
    monkeypatch.setattr(batches, "BATCH_RECORDS", 1)
    with patch.object(log, "write", side_effect=[None, JobError("The disk is full.")]):
        assert work_off(submit_import(file)).counts == {"updated": 1}
    assert outcomes(run_import(file, dry_run=True)) == outcomes(run_import(file)) == ["unchanged", "created"]


def test_another_file_of_that_size_leaves_them_to_a_later_try():
    run_import([MEN, linking.bib(1, OLD)])
    with failing_before_the_bibs():
        failed = work_off(submit_import([topic(1, "Keepers")]))
    other = run_import([topic(2, "Spiders")])
    assert (other.params["size"], outcomes(other)) == (failed.params["size"], ["created"])
    assert linking.headings_in_bibs() == [[OLD]]
    assert outcomes(work_off(run_again(failed, None))) == ["updated", "corrected"]


def test_records_without_numbers_are_known_by_their_content():
    run_import([lee("1922-"), book("Corrected"), bib("245 10$aPlain")])
    run_import([lee("1922-2018")])
    again = [book("Corrected"), bib("245 10$aPlain"), bib("245 10$aNew")]
    assert outcomes(run_import(again)) == ["unchanged", "unchanged", "created"]


def test_a_bib_that_gained_a_0_is_known_in_a_later_batch_by_the_content_that_it_came_with(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_RECORDS", 2)
    run_import([lee("1922-")])
    job = run_import([book("One"), bib("245 10$aPlain"), book("One")], profile(write_identifiers=True))
    assert outcomes(job) == ["created", "created", "unchanged"]


def test_a_profile_can_create_only_the_authorities_that_a_bib_uses():
    run_import([topic(3, "Dogs"), linking.bib(1, OLD)])
    file = [KEEPERS, topic(2, "Cats"), topic(3, "Hounds")]
    assert outcomes(run_import(file, profile(only_used_authorities=True))) == ["created", "skipped", "updated"]
