"""Expiry and pruning free space, and change the result of nothing that can still be done."""

import random
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.db import connection
from django.utils import timezone

from catalog.edits import compacting
from catalog.edits.jobs import start_undo
from catalog.edits.models import CompactEntries, Edit
from catalog.edits.pruning.jobs import Prune
from catalog.models import Record, RecordVersion
from catalog.search.terms import records_of_job
from changes import journal
from common.bulk import fetch
from common.errors import InputError
from imports.models import Supply
from jobs import kinds
from jobs.models import Job
from jobs.purging import purge
from jobs.submit import can_resume, cancel, run_again
from tests.catalog.edits.ageing import let_expire, let_pass, run_prune
from tests.catalog.linking.support import authority
from tests.catalog.records import bib, lines_of, update
from tests.holdings.kbart.lists import journal as serial
from tests.holdings.kbart.lists import title_list
from tests.imports.support import live_records, outcomes, profile, run_import, run_undo
from tests.imports.test_suppliers import edit, sent
from tests.kbapp.library import Script
from tests.support import empty_database, work_off

pytestmark = pytest.mark.usefixtures("db")


def books(note="First", count=3):
    return [bib(f"001 b{n}", "003 X", f"245 10$aBook {n}", f"500   $a{note}") for n in range(count)]


def row_counts():
    return {table: fetch(f"SELECT count(*) FROM {table}")[0][0] for table in connection.introspection.table_names()}


def pruned_versions():
    return sorted(RecordVersion.objects.filter(marc=b"").values_list("version", flat=True))


def test_unchanged_reloads_and_dry_runs_leave_only_their_jobs(admin, api_for, client_for):
    script = Script(api_for(admin))
    titles = title_list(serial("One", ""), serial("One", "")).encode()

    def load_all(**options):
        script.upload("kbart-loads", "list.txt", titles, provider="P", package="Q", **options)
        return run_import(books("Tried" if options else "First", 40), record_set="E-books", **options)

    load_all(), load_all()
    let_pass(journal.KEPT_FOR.days)
    let_expire()
    journal.tidy_the_journal()
    before = row_counts()
    reload, dry_run = load_all(), load_all(dry_run=True)
    purge()
    assert (len(outcomes(reload)), len(outcomes(dry_run))) == (40, 40)
    let_pass(journal.KEPT_FOR.days)
    let_expire()
    journal.tidy_the_journal()

    grown = {table: count - before[table] for table, count in row_counts().items() if count != before[table]}
    assert grown == {"jobs_job": 4, "jobs_part": 4, "edits_edit": 1, "accounts_auditentry": 2}
    assert [len(each.job_ids) for each in CompactEntries.objects.all()] == [2]
    assert records_of_job(reload.pk).count() == 40
    client, kbart = client_for(admin), Job.objects.filter(kind="load_kbart").order_by("pk")
    assert ["The same as line" in client.get(each.get_absolute_url()).text for each in kbart] == [True] + [False] * 3
    assert "40 unchanged or skipped records have expired" in client.get(reload.get_absolute_url()).text
    assert "log has expired" in client.get(dry_run.get_absolute_url()).text
    assert script.client.get(f"/api/imports/{reload.pk}/log").json()["total"] == 0
    assert script.client.get(f"/api/imports/{dry_run.pk}/log.csv").status_code == 400


def test_an_expired_log_keeps_what_changed_and_what_failed():
    run_import(books(count=2))
    job = run_import([*books(), b"00030nam a2200000   4500broken\x1d"])
    Job.objects.filter(pk=job.pk).update(status="failed")
    job.refresh_from_db()
    assert (can_resume(job), kinds.of(job).caution_before_again(job)) == (True, "")
    let_expire()
    job.refresh_from_db()
    assert (outcomes(job), can_resume(job)) == (["created", "failed"], False)
    assert "a second time" in kinds.of(job).caution_before_again(job)


@pytest.mark.parametrize("again", ["", profile(on_match="skip")], ids=["unchanged", "skipped"])
def test_an_expired_reload_still_keeps_its_records_until_it_is_undone(again):
    first, second, third = run_import(books()), run_import(books(), again), run_import(books(), again)
    let_expire()
    left = []
    for job in (third, first, second):
        run_undo(job)
        left.append(len(live_records()))
    assert left == [3, 3, 0]


def test_pruning_keeps_the_suppliers_copy_the_local_edit_and_a_later_jobs_undo():
    old = [run_import([sent("A", f"500   $aNote {n}")]) for n in range(3)]
    for n in range(3):
        edit(lambda lines, n=n: [*lines, f"700 1 $aLocal {n}"])
    let_pass(2)
    recent = run_import([sent("A", "500   $aNote 3")])
    job = run_prune()
    assert (pruned_versions(), job.result["jobs"], job.result["log_entries"]) == ([1, 2, 4, 5], 3, 3)
    assert list(records_of_job(old[0].pk)) == list(Record.objects.all())
    run_undo(recent)
    run_import([sent("A", "500   $aNote 4")])
    assert live_records()[0][4:] == ["500   $aNote 4", *(f"700 1 $aLocal {n}" for n in range(3))]


def test_pruning_drops_a_suppliers_superseded_copies():
    for n in range(4):
        run_import([sent("A", f"856 40$uhttps://a.example/{n}"), sent("B", f"856 40$uhttps://b.example/{n}")])
    let_pass(2)
    run_prune()
    assert sorted(Supply.objects.values_list("agency", "is_current")) == [("A", True), ("B", True)]


def test_a_pruned_jobs_protections_still_hold():
    protecting = profile(protections=[{"tag": "650"}])
    run_import([authority("sh1", "150   $aCats"), bib("001 b", "245 10$aT", "650  0$aCats.")], protecting)
    let_pass(2)
    run_prune()
    assert run_import([authority("sh1", "150   $aFelines")]).result["not_corrected"] == 1


def story(seed, prunes):
    """Three suppliers, an authority, a librarian and undos. Gives the catalogue after each turn."""
    pick, jobs, states, erased = random.Random(seed), [], [], 0
    run_import([authority("sh1", "150   $aTopic 0")])
    for turn in range(24):
        chance, supplier = pick.random(), pick.choice("AAABC")
        if turn % 4 == 3:
            let_pass(31)
            jobs = [job for job in jobs if job.turn > turn - 4]
            if prunes:
                purge()
                erased += run_prune(days_ago=40).result["versions"]
        if chance < 0.25 and jobs:
            run_undo(jobs.pop(pick.randrange(len(jobs))))
        elif chance < 0.45 and (live := Record.objects.live().filter(record_type="bib").order_by("id")):
            edited = bib(*lines_of((record := pick.choice(live)).marc), f"700 1 $aLocal {turn}")
            update(record.id, edited)
        else:
            lines = f"500   $aNote {pick.randrange(2)}", f"856 40$uhttps://{supplier}.example/{pick.randrange(2)}"
            file = [
                sent(supplier, *lines, "650  0$aTopic 0.", number=1, status=pick.choice("nnnnd")),
                sent("A", lines[0], number=2),
                *[authority("sh1", f"150   $aTopic {turn}")] * (chance > 0.85),
            ]
            jobs.append(run_import(file, **({"record_set": "C"} if supplier == "C" else {})))
            jobs[-1].turn = turn
        states.append(live_records())
    return states, erased


@pytest.mark.parametrize("seed", range(2))
def test_a_library_that_prunes_has_the_same_records_as_one_that_does_not(seed, settings):
    settings.IMPORT_PROCESSES = 0
    expected, _ = story(seed, prunes=False)
    empty_database()
    states, erased = story(seed, prunes=True)
    assert states == expected
    assert erased


def test_an_unfinished_export_keeps_the_versions_that_it_began_with():
    run_import(books("First", 1)), run_import(books("Second", 1))
    export = Job.objects.create(kind="export_marc", status="in_progress")
    run_import(books("Third", 1))
    let_pass(2)
    run_prune()
    assert pruned_versions() == [1]
    export.delete()
    run_prune()
    assert pruned_versions() == [1, 2]


def test_a_cancelled_pruning_leaves_the_later_jobs_whole_and_can_be_run_again():
    jobs = [run_import(books(f"Note {n}")) for n in range(3)]
    let_pass(2)
    pruning = Prune.start(timezone.localdate(), None)

    def compact(*arguments, real=compacting.compact):
        cancel(pruning)
        return real(*arguments)

    with patch.object(compacting, "compact", compact):
        assert work_off(pruning).status == "cancelled"
    assert [Edit.objects.get(pk=job.pk).pruned_by for job in jobs] == [pruning.pk, None, None]
    run_undo(jobs[2])
    assert live_records() == [lines_of(each) for each in books("Note 1")]
    assert work_off(run_again(pruning, None)).result["jobs"] == 2


def test_an_undo_that_waited_behind_a_pruning_is_refused():
    job = run_import(books())
    let_pass(2)
    Prune.start(timezone.localdate(), None)
    undo = work_off(start_undo(job, None))
    assert (undo.status, "can no longer be undone" in undo.error, len(live_records())) == ("failed", True, 3)
    with pytest.raises(InputError, match="can no longer be undone"):
        start_undo(Job.objects.get(pk=job.pk), None)


def test_page_command_and_api_name_the_same_jobs_first(admin, client_for, api_for, kbapp):
    old = [run_import(books(f"Note {n}")) for n in range(2)]
    run_import(books("Tried"), dry_run=True)
    let_pass(2)
    run_import(books("Recent"))
    client, api, today = client_for(admin), api_for(admin), timezone.localdate()

    assert list(client.get(f"/status/prune/?prune-before={today}").context["page"]) == old[::-1]
    assert [each["id"] for each in api.get(f"/api/pruning/jobs?before={today}").json()["items"]] == [
        old[1].pk,
        old[0].pk,
    ]
    told = kbapp("prune", "--before", today)
    listed = [line.split(",")[0].strip() for line in told.stderr.splitlines() if line.startswith("  ")]
    assert (told.returncode, listed, pruned_versions()) == (1, [*map(str, old)], [])
    assert api.post("/api/pruning", {"before": today + timedelta(days=1)}, "application/json").status_code == 422

    done = kbapp("prune", "--before", today, "--yes", "--json").json
    assert (done["jobs"], done["log_entries"], done["versions"]) == (2, 6, 3)
    page = client.get(old[1].get_absolute_url()).text
    assert ("can no longer be undone" in page, "preview-undo" in page) == (True, False)
    record = Record.objects.earliest("id")
    assert client.get(f"/catalog/records/{record.id}/versions/").text.count("has been pruned") == 2
    versions = api.get(f"/api/records/{record.id}/versions").json()["items"]
    assert [(each["is_pruned"], bool(each["diff"])) for each in versions] == [
        (False, True),
        (False, False),
        (True, False),
    ]
    assert api.post(f"/api/records/{record.id}/versions/1/restore").status_code == 400


def test_system_status_accounts_for_all_of_the_space(admin, api_for):
    def status():
        found = api_for(admin).get("/api/status").json()
        sizes = {each["name"]: each["size"] for each in found["space"]}
        assert sum(sizes.values()) == found["database_size"] + found["files_size"]
        return sizes

    before = status()
    job = run_import(books())
    assert status()["Uploaded files"] - before["Uploaded files"] == job.params["size"]
    [(versions,)] = fetch("SELECT pg_total_relation_size('catalog_recordversion')")
    assert status()["Earlier versions of records"] == versions
