import random

import pytest

from catalog import history
from catalog.edits import log
from catalog.edits.jobs import run_for_real
from catalog.edits.record_editor import saving
from catalog.models import Record
from imports import batches
from imports.forms import OptionsForm
from imports.models import RecordSet
from imports.profiles import library
from imports.profiles.models import Kind
from imports.profiles.specs import Pairing
from imports.profiles.stock import CREATE_OR_UPDATE, IDENTIFIERS
from imports.record_sets.jobs import WithdrawRecordSet
from imports.suppliers import withdrawing
from jobs import holds
from jobs.models import Job
from jobs.submit import cancel, run_again, submit
from tests.catalog.linking.support import authority
from tests.catalog.records import bib
from tests.holdings.factories import make_package, row
from tests.imports.support import (
    check_set_sizes,
    live_records,
    marc,
    profile,
    run_import,
    run_undo,
    stored_bytes,
    story_of,
    submit_import,
)
from tests.support import files_of

pytestmark = pytest.mark.usefixtures("db")


def books(*numbers, site="a", status="n"):
    lines = "001 {s}{n}", "003 {s}", "035   $a(OCoLC){n}", "245 10$aBook {n}", "856 40$uhttps://{s}.example/{n}"
    return [bib(*(line.format(s=site, n=number) for line in lines), status=status) for number in numbers]


def size(name="Springer"):
    check_set_sizes()
    return RecordSet.objects.get(name=name).size


def test_a_complete_file_withdraws_what_the_set_no_longer_has_as_its_dry_run_said_and_can_be_undone(work):
    run_import(books(1, 2, 3), record_set="Springer")
    run_import(books(3, 9, site="b"))
    before, dry = stored_bytes(), run_import(books(1, 4), record_set="springer ", complete=True, dry_run=True)
    job = work(run_for_real(dry, None))
    assert (job.counts, story_of(job)) == ({"unchanged": 1, "created": 1, "deleted": 1, "updated": 1}, story_of(dry))
    assert [lines[-1].partition("//")[2] for lines in live_records()] == [
        *("a.example/1", "b.example/3", "b.example/9", "a.example/4")
    ]
    assert (size(), run_import(books(1, 4), record_set="Springer", complete=True, dry_run=True).counts) == (
        2,
        {"unchanged": 2},
    )
    run_undo(job)
    assert (size(), stored_bytes()) == (3, before)


def on_platforms(*platforms, note="A note"):
    lines = (
        "001 e{p}",
        "003 V",
        "035   $a(OCoLC)7",
        "245 10$aHarbours",
        f"500   $a{note}",
        "856 40$uhttps://{p}.example",
    )
    return [bib(*(line.format(p=platform) for line in lines)) for platform in platforms]


def platforms():
    return sorted(line.partition("//")[2][0] for lines in live_records() for line in lines if line[:3] == "856")


@pytest.mark.parametrize("seed", range(4))
def test_after_a_complete_file_a_title_has_just_the_links_of_that_files_records(seed):
    pick = random.Random(seed)
    run_import(on_platforms("a"), record_set="Springer")
    for _ in range(5):
        wanted, before = pick.sample("abc", pick.randint(1, 3)), stored_bytes()
        file, options = on_platforms(*wanted, note=pick.choice("XY")), {"record_set": "Springer", "complete": True}
        dry, job = run_import(file, dry_run=True, **options), run_import(file, **options)
        assert (platforms(), size(), story_of(dry)) == (sorted(wanted), 1, story_of(job))
        if pick.random() < 0.3:
            run_undo(job)
            assert stored_bytes() == before
        else:
            assert run_import(file, **options).counts == {"unchanged": len(file)}


def test_a_record_that_a_complete_file_has_but_skips_keeps_all_its_links():
    run_import(on_platforms("a", "b"), record_set="Springer")
    job = run_import(on_platforms("a", "b"), profile(on_match="skip"), record_set="Springer", complete=True)
    assert (job.counts, platforms()) == ({"skipped": 2}, ["a", "b"])


@pytest.mark.parametrize("processes", [0, 2])
def test_withdrawing_a_set_spares_what_others_supply_and_can_be_undone(work, monkeypatch, settings, processes):
    settings.IMPORT_PROCESSES = processes
    monkeypatch.setattr("catalog.edits.pool.CHUNK_SIZE", 2)
    monkeypatch.setattr(withdrawing, "BATCH_SIZE", 5)
    run_import(books(*range(1, 13)), record_set="Springer")
    run_import(books(1, site="b"), record_set="JSTOR")
    before, dry = stored_bytes(), work(submit(WithdrawRecordSet, {"record_set": "Springer", "dry_run": True}, None))
    job = work(run_for_real(dry, None))
    assert (job.counts, story_of(job), size(), size("JSTOR")) == ({"deleted": 11, "updated": 1}, story_of(dry), 0, 1)
    assert (run_undo(job).counts, stored_bytes(), size()) == ({"restored": 12}, before, 12)


@pytest.mark.parametrize("decision", holds.Decision)
@pytest.mark.parametrize("is_complete", [False, True])
def test_a_load_that_would_withdraw_much_waits_and_blocks_only_its_own_set(work, monkeypatch, decision, is_complete):
    run_import(books(*range(1, 21)), record_set="Springer")
    monkeypatch.setattr(batches, "BATCH_RECORDS", 4)
    file = books(50, *range(12, 21)) if is_complete else [*books(50), *books(*range(1, 12), status="d")]
    before, held = stored_bytes(), work(submit_import(file, record_set="Springer", complete=is_complete))
    assert (held.status, held.counts, stored_bytes()) == ("waiting", {}, before)
    assert held.question.startswith("This load would withdraw 11 of 20 records (55%).")
    same, other = submit_import(books(60), record_set="Springer"), submit_import(books(70), record_set="JSTOR")
    assert (work(same).status, work(other).status) == ("scheduled", "successful")
    holds.decide(held, decision, None)
    expected = ("successful", 11) if decision == "approve" else ("cancelled", 21)
    assert (work(held).status, size(), work(same).status) == (*expected, "successful")


def test_ten_records_or_a_fifth_go_without_asking():
    run_import(books(*range(1, 66)), record_set="Springer")
    assert run_import(books(*range(14, 66)), record_set="Springer", complete=True).counts["deleted"] == 13


def test_a_record_that_cannot_be_read_is_not_taken_for_a_withdrawn_one(work):
    run_import(books(1, 2), record_set="Springer")
    job = work(submit_import(marc(books(1, 2))[:-30], record_set="Springer", complete=True))
    assert (job.status, size()) == ("waiting", 2)
    assert "1 in the file could not be read" in job.question


def test_a_set_takes_over_the_records_that_were_loaded_before_it_had_a_name(work):
    run_import(books(1, 2))
    assert run_import(books(1, 2), record_set="Springer").counts == {"unchanged": 2}
    assert work(submit(WithdrawRecordSet, {"record_set": "Springer"}, None)).counts == {"deleted": 2}


def test_a_job_profile_can_name_the_set_and_a_complete_file_needs_one():
    spec = Pairing(name="Weekly", match=IDENTIFIERS.name, action=CREATE_OR_UPDATE.name, record_set="Springer")
    library.save(Kind.JOB, spec, None)
    run_import(books(1), "Weekly")
    assert size() == 1
    assert OptionsForm({"complete": True}).errors == {
        "record_set": ["Name the record set of which this is the complete file."]
    }


def test_a_set_is_compared_with_its_package_and_the_pages_link_both_ways(work, client_for, admin):
    package = make_package(
        rows=[row("Locks", online_identifier="0-306-40615-2"), row("Weirs", print_identifier="0028-0836")]
    )
    run_import(
        [bib("020   $a9780306406157 (ebook)", "245 10$aLocks"), bib("022   $a1777-537X", "245 10$aMills")],
        record_set="S",
    )
    client, record_set = client_for(admin), RecordSet.objects.get()
    client.post(f"/imports/sets/{record_set.pk}/package/", {"package": package.pk})
    client.post(f"/imports/sets/{record_set.pk}/compare/")
    job = work(Job.objects.latest("pk"))
    assert {name: content.decode("utf-8-sig").splitlines()[1:] for name, content in files_of(job).items()} == {
        "records-with-no-title.csv": [f"Mills,1777537X,{Record.objects.get(label='Mills').uuid}"],
        "titles-with-no-record.csv": ["Weirs,0028-0836,,"],
    }
    title, record = (
        package.holdings.get(publication_title="Locks").get_absolute_url(),
        Record.objects.get(label="Locks").get_absolute_url(),
    )
    assert (f'href="{record}"' in client.get(title).text, f'href="{title}"' in client.get(record).text) == (True, True)
    assert [each.label for each in client.get(record_set.get_absolute_url()).context["page"]] == ["Locks", "Mills"]


def test_the_commands(kbapp, workers, tmp_path):
    (whole := tmp_path / "whole.mrc").write_bytes(marc(books(*range(1, 21))))
    (cut := tmp_path / "cut.mrc").write_bytes(marc(books(1)))
    kbapp("import_marc", whole, "--record-set", "Springer")
    held = kbapp("import_marc", cut, "--record-set", "Springer", "--complete", "--json")
    assert (held.returncode, held.json["status"]) == (1, "waiting")
    assert kbapp("decide", held.json["job"], "approve", "--json").json["counts"]["deleted"] == 19
    withdrawn = kbapp("withdraw_record_set", "Springer", "--json").json
    assert withdrawn["counts"] == {"deleted": 1, "updated": 0, "unchanged": 0}
    assert kbapp("undo_import", withdrawn["job"], "--json").json["counts"] == {"restored": 1, "skipped": 0}


def test_a_file_loaded_once_without_its_sets_name_is_still_the_sets():
    run_import(books(1), record_set="Springer")
    [moved] = books(1)
    moved.fields[-1] = "856", "40\x1fuhttps://a.example/moved"
    run_import([moved])
    assert (live_records()[0][-2:], size()) == (["245 10$aBook 1", "856 40$uhttps://a.example/moved"], 1)


def test_an_approval_does_not_outlive_a_stop(work, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_RECORDS", 4)
    job = submit_import(books(*range(1, 8)), record_set="Springer", complete=True, approve=True)
    with monkeypatch.context() as patch:
        patch.setattr(log, "write", lambda *given, real=log.write: (real(*given), cancel(job)))
        assert work(job).total == 4
    run_import(books(*range(1, 31)), record_set="Springer", complete=True)
    assert (work(run_again(job, None)).status, size()) == ("waiting", 30)


def test_an_undo_leaves_the_claims_of_jobs_that_stand():
    [book] = books(1)
    book.fields.append(("650", " 0\x1faKings."))
    run_import([authority("sh1", "150   $aKings"), book])
    change = run_import([authority("sh1", "150   $aRulers")])
    first, second = (run_import([book], record_set="Springer") for _ in range(2))
    sizes = [(run_undo(job).counts.get("restored"), size()) for job in (change, first, second)]
    assert sizes == [(2, 1), (None, 1), (1, 0)]


def test_an_undo_does_not_leave_a_record_with_no_supplier(work):
    run_import(books(1), record_set="Springer")
    job = run_import(books(1), record_set="JSTOR")
    work(submit(WithdrawRecordSet, {"record_set": "Springer"}, None))
    assert (run_undo(job).counts, size(), size("JSTOR")) == ({"skipped": 1}, 0, 1)


def test_a_sets_size_and_pages_follow_records_that_a_person_deletes_and_restores(client_for, api_for, admin):
    run_import(books(*range(1, 54)), record_set="Springer")
    run_import(books(53, 54, site="b"), record_set="Wiley")
    client, springer = client_for(admin), RecordSet.objects.get(name="Springer")

    def sizes():
        return [each["records"] for each in api_for(admin).get("/api/record-sets").json()["items"]]

    for label in ("Book 2", "Book 53"):
        saving.operate(Record.objects.get(label=label), "delete", admin)
    first = client.get(springer.get_absolute_url()).context["page"]
    last = client.get(springer.get_absolute_url(), {"after": first.after}).context["page"]
    assert [each.label for each in [*first, *last]] == [f"Book {n}" for n in range(1, 53) if n != 2]
    assert (sizes(), str(first.total)) == ([51, 1], "51")

    history.restore(shared := Record.objects.get(label="Book 53"), shared.version - 1, admin)
    assert sizes() == [52, 2]
