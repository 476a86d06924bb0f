import random
from itertools import islice
from urllib.parse import urlencode

import pytest
from django.urls import reverse
from lxml import html

from accounts.models import AuditEntry
from catalog.edits import one_by_one
from catalog.edits.batch.forms import BatchForm
from catalog.edits.jobs import run_for_real
from catalog.models import Record
from jobs.models import Job
from jobs.submit import cancel, run_again
from jobs.waiting import wait
from tests.catalog.records import authority, bib, create, update
from tests.imports.support import live_records, log_of, run_import, run_undo, stored_bytes
from tests.support import work_off

DOUBLING = {"action": "replace", "field": "245", "find": "A", "text": "AA"}
GIFT = {"action": "add", "field": "590", "text": "Gift"}


def edit(query="", *rules, user=None, **data):
    form = BatchForm({"source": "search", "query": query, "rules": rules, **data})
    assert form.is_valid(), form.errors
    job = work_off(form.start(user))
    assert job.is_completed, job.error
    return job


def without_005():
    return [[line for line in lines if line[:3] != "005"] for lines in live_records()]


def test_a_dry_run_then_the_edit_which_sets_005_and_is_audited(cataloguer):
    create(bib("005 19990101000000.0", "245 10$aEmma"), bib("245 10$aDune", "590   $aGift"), bib("246 10$aOther"))
    before = stored_bytes()
    dry = edit("245 exists", GIFT, user=cataloguer, dry_run=True)
    assert (dry.counts, stored_bytes(), AuditEntry.objects.count()) == ({"updated": 1, "unchanged": 1}, before, 0)

    job = work_off(run_for_real(dry, cataloguer))
    assert without_005() == [["245 10$aEmma", "590   $aGift"], ["245 10$aDune", "590   $aGift"], ["246 10$aOther"]]
    assert [(each.parsed().first("005") or "")[:2] for each in Record.objects.order_by("id")] == ["20", "", ""]
    assert list(AuditEntry.objects.values_list("user", "action", "subject")) == [
        (cataloguer.pk, "Ran Batch edit", f"{job}: Bibs found by a search. Add 590 Gift")
    ]


def test_a_list_accounts_for_ids_that_name_nothing_and_records_that_fail(db):
    create(bib("001 a1", "245 10$aEmma", "246 10$aX"), bib("001 a2", "246 10$aY"))
    job = edit("", {"action": "remove", "field": "24X"}, source="ids", ids="a1\na9\na2\na2")
    assert [(each.outcome, each.reason) for each in log_of(job)] == [
        ("failed", "No record has this ID."),
        ("failed", "The record cannot do without a title (245)."),
        ("updated", ""),
    ]


@pytest.mark.parametrize("other", ["1", "5bf370e0-8cca-4d9c-82e4-5170ab2a0a39"])
def test_the_kind_of_id_that_is_chosen_picks_the_column(db, other):
    create(bib("035   $a(OCoLC)1", "245 10$aEmma"), bib("035   $a(OCoLC)64758", "245 10$aDune"))
    job = edit(operation="delete", source="ids", ids=f"ID,OCLC number\n{other},64758", id_kind="oclc")
    assert [(each.outcome, each.label) for each in log_of(job)] == [("deleted", "Dune")]


@pytest.mark.parametrize("ids", ["{}", "OCLC\n{}", 'Title,OCLC\nDune,"{}"'])
@pytest.mark.parametrize("number", ["64,758", "64 758", "64\xa0758"])
def test_a_number_with_thousands_separators_is_not_taken_for_several(db, ids, number):
    create(bib("035   $a(OCoLC)64", "245 10$aEmma"))
    [entry] = log_of(edit(operation="delete", source="ids", ids=ids.format(number)))
    assert (entry.outcome, entry.label, "one number or several" in entry.reason) == ("failed", number, True)


def test_an_empty_query_does_not_choose_everything(db):
    form = BatchForm({"source": "search", "query": " ", "record_type": "bib", "operation": "delete"})
    assert form.errors == {"query": ["Write a query, or choose a saved search."]}


def test_suppressing_and_deleting_and_their_reverses(db):
    sent = bib("001 1", "003 X", "245 10$aEmma")
    run_import([sent])

    def state(operation):
        # Neither tick may hide the records that the operation is for.
        ticks = {"include_deleted": operation == "unsuppress", "include_suppressed": operation == "restore"}
        counts = edit("245 exists", operation=operation, **ticks).counts
        return counts, *Record.objects.values_list("suppressed", "deleted").get()

    assert state("suppress") == ({"updated": 1}, True, False)
    sent.fields.append(("500", "  \x1faNew"))
    assert (run_import([sent]).counts, Record.objects.get().suppressed) == ({"updated": 1}, True)
    assert state("unsuppress") == ({"updated": 1}, False, False)
    assert state("delete") == ({"deleted": 1}, False, True)
    assert state("restore") == ({"updated": 1}, False, False)


def test_a_changed_heading_reaches_its_bibs_and_is_undone_with_them(db):
    create(authority("001 n1", "100 1 $aKirby, Jack,$d1917-"), bib("100 1 $aKirby, Jack,$d1917-", "245 10$aT"))
    before = stored_bytes()
    dates = {"action": "replace", "field": "100$d", "find": "1917-", "text": "1917-1994"}
    job = edit("100 exists", dates, record_type="authority")
    assert without_005()[1] == ["100 1 $aKirby, Jack,$d1917-1994.", "245 10$aT"]
    run_undo(job)
    assert stored_bytes() == before


def test_a_record_that_a_person_saves_while_the_job_reads_ahead_keeps_both_changes(db, monkeypatch):
    [record_id] = create(bib("245 10$aEmma"))
    pages = one_by_one._pages

    def with_a_save(*arguments):
        yield from pages(*arguments)
        update(record_id, bib("245 10$aEmma, a novel"))

    monkeypatch.setattr(one_by_one, "_pages", with_a_save)
    edit("245 exists", GIFT)
    assert without_005() == [["245 10$aEmma, a novel", "590   $aGift"]]


@pytest.mark.parametrize(("ids", "failed"), [("a0\na9\na1\na2", {"failed": 1}), ("a0\na1\na2", {})])
def test_a_cancelled_edit_resumes_and_changes_and_logs_nothing_twice(db, monkeypatch, ids, failed):
    create(*(bib(f"001 a{number}", "245 10$aA") for number in range(3)))
    renumbering = {"action": "prefix", "field": "001", "text": "x"}
    form = BatchForm({"source": "ids", "ids": ids, "rules": [DOUBLING, renumbering]})
    assert form.is_valid()
    job, pages = form.start(None), one_by_one._pages

    def cancelled_after_one(*arguments):
        yield from islice(pages(*arguments), 2)
        cancel(job)

    monkeypatch.setattr(one_by_one, "PAGE_SIZE", 1)
    with monkeypatch.context() as first_run:
        first_run.setattr(one_by_one, "_pages", cancelled_after_one)
        job = work_off(job)
    assert (job.status, job.counts["updated"] < 3) == ("cancelled", True)
    assert work_off(run_again(job, None)).counts == {**failed, "updated": 3}
    assert [lines[-1] for lines in live_records()] == ["245 10$aAA"] * 3


RULES = [
    GIFT,
    {"action": "remove", "field": "650", "find": "*1"},
    {"action": "move", "field": "650", "to": "690"},
    {"action": "replace_regex", "field": "XXX", "find": r"(\d)", "text": "é$1"},
    {"action": "set", "field": "LDR/05", "text": "d", "when": '245 contains "7"'},
    {"action": "copy", "field": "001", "to": "035$a"},
]


@pytest.mark.parametrize(("seed", "size"), [(1, 30), (2, 30), (4, 2100)])
def test_undo_restores_the_bytes_whatever_was_done_and_in_whichever_order(db, seed, size):
    chance = random.Random(seed)
    create(*(bib(f"001 {n}", f"245 10$aTitle {n}", f"650  0$aTopic {chance.randrange(4)}") for n in range(size)))
    before = stored_bytes()
    jobs = [edit(f'245 contains "{chance.randrange(1, 3)}"', *chance.sample(RULES, 3)) for _ in range(2)]
    jobs.append(edit("001 exists", operation=chance.choice(["delete", "suppress"])))
    assert all(job.counts.keys() & {"updated", "deleted"} for job in jobs)
    for job in chance.sample(jobs, len(jobs)):
        run_undo(job)
    assert stored_bytes() == before


def test_the_commands_and_the_api(kbapp, workers, api_for, cataloguer):
    create(bib("245 10$aEmma", "856 40$uhttp://old/1"))
    before, api = stored_bytes(), api_for(cataloguer)
    done = kbapp("edit_marc", "--query", "856 exists", "--replace", "856$u", "old", "new", "--json").json
    assert done["counts"] == {"updated": 1, "unchanged": 0, "deleted": 0, "failed": 0}
    assert without_005() == [["245 10$aEmma", "856 40$uhttp://new/1"]]
    assert kbapp("undo_edit", done["job"], "--json").json["counts"] == {"restored": 1, "skipped": 0}
    assert stored_bytes() == before

    assert api.post("/api/saved-rules", {"name": "Gifts", "rules": [GIFT]}, "application/json").status_code == 201
    started = api.post("/api/edits", {"query": "856 exists", "rules_name": "gifts"}, "application/json")
    assert wait(Job.objects.get(pk=started.json()["id"])).counts == {"updated": 1}
    assert api.post("/api/edits", {"rules": [GIFT], "record_type": "bib"}, "application/json").status_code == 400


@pytest.mark.parametrize("choice", [{"query": "001 = a1"}, {"search": "q=Emma", "record_type": "bib"}])
def test_trying_an_edit_again_chooses_the_same_records(choice, client_for, cataloguer):
    create(bib("001 a1", "245 10$aEmma"), bib("001 a2", "245 10$aDune"))
    client, first = client_for(cataloguer), edit(rules=[GIFT], dry_run=True, **choice)
    [form] = html.fromstring(client.get(f"{reverse('batch:start')}?job={first.pk}").text).xpath("//main//form")
    empty = [(name, "") for name in form.xpath("input[not(@value)]/@name")]  # A browser sends these, and lxml does not.
    client.post(form.action, urlencode(empty + form.form_values()), "application/x-www-form-urlencoded")
    again = work_off(Job.objects.latest("pk"))
    assert (again != first, again.params["search"], again.counts) == (True, first.params["search"], {"updated": 1})


def test_a_sets_deleted_records_stay_deleted_through_a_reload_until_they_are_restored(db):
    sent = [bib(f"001 {number}", "003 X", f"245 10$aBook {number}") for number in range(2)]
    run_import(sent, record_set="E-books")
    edit("001 = 1", operation="delete")
    reload = run_import(sent, record_set="E-books", complete=True)
    assert ([each.outcome for each in log_of(reload)], len(live_records())) == (["unchanged", "skipped"], 1)

    assert edit('record_set = "E-books"', operation="restore").counts == {"updated": 1}
    sent[1].fields.append(("500", "  \x1faNew"))
    assert run_import(sent, record_set="E-books").counts == {"unchanged": 1, "updated": 1}
