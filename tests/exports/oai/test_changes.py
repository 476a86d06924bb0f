"""Whatever happens to the records, a harvester that asks from its last response's date ends with the right ones."""

import random
import threading
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.db.models import F
from django.test import Client
from django.utils import timezone

from catalog.marc.suppression import with_suppression
from catalog.models import Record
from catalog.search.models import SavedSearch
from changes.journal import KEPT_FOR, tidy_the_journal
from changes.models import JournalEntry
from common.bulk import execute
from exports.marc.models import ExportProfile
from exports.oai import catching_up
from exports.oai.models import Feed
from holdings.annotating import customise
from holdings.models import ProxyPattern
from holdings.versions import change_package
from imports.models import RecordSet, Supply
from tests.catalog import records
from tests.exports.marc.support import bib
from tests.exports.oai.support import OAI, Harvester, ask, edit_feed, error_of, make_feed, path_of, texts, title_of
from tests.holdings.factories import holding, journal, make_package
from tests.imports.support import run_import, run_undo

pytestmark = pytest.mark.usefixtures("db")


@contextmanager
def elsewhere(manager, action=lambda: None):
    """Another connection enters `manager` and acts, and leaves it only when this block ends."""
    has_acted, may_end = threading.Event(), threading.Event()

    def run():
        with manager:
            action()
            has_acted.set()
            may_end.wait()
        connection.close()

    (thread := threading.Thread(target=run)).start()
    try:
        assert has_acted.wait(60)
        yield
    finally:
        may_end.set()
        thread.join()


def test_a_record_that_is_deleted_undone_suppressed_or_out_of_the_query_is_deleted_for_good_until_it_returns():
    ids = records.create(*(bib(name, name) for name in ("Deleted", "Suppressed", "Left", "Stays", "Hidden")))
    job = run_import([bib("u", "Undone")])
    harvester = Harvester(feed := make_feed(query="not 245$a = Hidden"))
    assert harvester.titles() == ["Deleted", "Left", "Stays", "Suppressed", "Undone"]
    held = {title_of(record): identifier for identifier, record in harvester.copy.items()}
    assert harvester.harvest() == []

    records.update(ids[0], bib(0, "Deleted", status="d"))
    records.update(ids[1], with_suppression(bib(1, "Suppressed"), True))
    records.update(ids[2], bib(2, "Hidden"))
    run_undo(job)

    gone = [(held[name], None) for name in ("Deleted", "Suppressed", "Left", "Undone")]
    assert harvester.harvest() == gone == Harvester(feed).harvest()[1:]
    for identifier, _ in gone:
        root = ask(feed, "GetRecord", identifier=identifier, metadataPrefix="oai_dc")
        assert (root.find(f".//{OAI}header").get("status"), texts(root, "title")) == ("deleted", [])
    never = f"oai:kbapp.localhost:{Record.objects.get(pk=ids[4]).uuid}"
    assert error_of(ask(feed, "GetRecord", identifier=never, metadataPrefix="oai_dc")) == "idDoesNotExist"
    records.update(ids[1], bib(1, "Shown"))
    assert (harvester.titles(), title_of(harvester.copy[held["Suppressed"]])) == (["Shown", "Stays"], "Shown")


def test_a_change_that_commits_after_a_harvest_is_in_the_next():
    [pk] = records.create(bib(1, "Early"))
    harvester = Harvester(feed := make_feed())

    with elsewhere(transaction.atomic(), lambda: records.update(pk, bib(1, "Late"))):
        Feed.objects.update(clock=F("clock") + timedelta(minutes=5))  # The transaction takes that long.
        assert harvester.titles() == ["Early"]

    assert Record.objects.get().saved_at.isoformat() < harvester.since["from"]
    assert harvester.titles() == ["Late"]
    assert feed.harvests.count() == 2


def test_nothing_is_missed_while_the_clock_is_behind_an_earlier_response(settings):
    settings.OAI_PAGE_SIZE = 1
    first, _ = records.create(bib(1, "A"), bib(2, "B"))
    harvester = Harvester(feed := make_feed())
    Feed.objects.update(clock=F("clock") + timedelta(hours=1))

    harvester.page()
    records.update(first, bib(1, "A2"))
    ask(feed, "Identify")
    assert harvester.titles() == ["A2", "B"]
    records.update(first, bib(1, "A3"))
    assert harvester.titles() == ["A3", "B"]


def test_a_record_that_changes_during_a_harvest_goes_out_as_it_now_is(settings):
    settings.OAI_PAGE_SIZE = 1
    ids = records.create(*(bib(name, name) for name in "ABCD"))
    harvester = Harvester(make_feed())
    harvester.page()

    records.update(ids[0], bib(0, "A2"))
    records.update(ids[1], with_suppression(bib(1, "Secret"), True))

    assert [record and title_of(record) for _, record in harvester.harvest()] == ["C", "D", "A2", None]


def test_an_edit_of_its_profile_search_or_query_shows_at_once_even_within_a_harvest(settings):
    settings.OAI_PAGE_SIZE = 1
    records.create(*(bib(name, name, "590   $aLocal") for name in "ABC"))
    profile = ExportProfile.objects.create(name="Public")
    search = SavedSearch.objects.create(name="Chosen", query="245 exists")
    harvester = Harvester(feed := make_feed(profile="public", saved="Chosen"))
    assert harvester.page()[0][1].values("590", "a") == ["Local"]

    ExportProfile.objects.filter(pk=profile.pk).update(dropped_tags="59X")
    assert harvester.page()[0][1].values("590", "a") == []
    SavedSearch.objects.filter(pk=search.pk).update(query="not 245$a = C")

    assert [record and title_of(record) for _, record in harvester.harvest()] == ["B", None]
    assert [record.contents("590") for record in harvester.copy.values()] == [[], []]
    edit_feed(feed, query="not 245$a = A")
    assert harvester.titles() == ["B", "C"]
    assert [record.values("590", "a") for record in harvester.copy.values()] == [["Local"], ["Local"]]


def test_record_sets_are_sets_that_a_record_can_join_and_leave_without_changing():
    books = [bib(name, name, f"035   $a(X){name}") for name in "AB"]
    run_import(books)
    run_import([bib("h", "Hidden")], record_set="Not in the feed")
    search = SavedSearch.objects.create(name="By query", query="245 exists")
    feed = make_feed(query="not 245$a = Hidden", sets=["By query"])
    joining = run_import([bib("C", "C")], record_set="E-books")
    SavedSearch.objects.update(query='record_set = "E-books"')
    specs = [f"search-{search.pk}", f"record-set-{RecordSet.objects.get(name='E-books').pk}"]
    harvesters = [Harvester(feed, set=spec) for spec in specs]
    assert texts(ask(feed, "ListSets"), "setSpec") == specs
    assert [each.titles() for each in harvesters] == [["C"], ["C"]]

    joining = run_import(books[:1], record_set="E-books")
    assert Record.objects.get(label="A").version == 1
    assert [each.titles() for each in harvesters] == [["A", "C"], ["A", "C"]]
    whole = ask(feed, "ListIdentifiers", metadataPrefix="marc21")
    assert [texts(header, "setSpec") for header in whole.iter(f"{OAI}header")] == [[], sorted(specs), sorted(specs)]

    run_undo(joining)
    assert [each.titles() for each in harvesters] == [["C"], ["C"]]
    edit_feed(feed, record_sets=False)
    assert [each.titles() for each in harvesters] == [[], []]
    assert Harvester(feed).titles() == ["A", "B", "C", "Hidden"]


@pytest.mark.parametrize("way", ["by the journal", "too many for it", "after it was pruned"])
def test_sets_read_only_the_records_that_the_journal_names(way, monkeypatch):
    books = [bib(name, name, f"035   $a(X){name}") for name in "ABC"]
    run_import(books)
    run_import(books[:1], record_set="E-books")
    search = SavedSearch.objects.create(name="By query", query='record_set = "E-books"')
    feed = make_feed(sets=["By query"])
    specs = [f"search-{search.pk}", f"record-set-{RecordSet.objects.get(name='E-books').pk}"]
    harvesters = [Harvester(feed, set=spec) for spec in specs]
    assert [each.titles() for each in harvesters] == [["A"], ["A"]]

    run_import(books[1:2], record_set="E-books")
    with transaction.atomic():  # Behind the journal's back, so it shows only if the whole set is read.
        execute("SET LOCAL session_replication_role = replica")
        Supply.objects.filter(record_id=Record.objects.get(label="A").pk).update(live=False)
    if way == "too many for it":
        monkeypatch.setattr(catching_up, "FEW_CHANGES", 0)
    elif way == "after it was pruned":
        JournalEntry.objects.update(noted_at=F("noted_at") - KEPT_FOR)
        tidy_the_journal()

    assert [each.titles() for each in harvesters] == [["A", "B"] if way == "by the journal" else ["B"]] * 2


def test_a_set_follows_the_days_a_jobs_log_and_a_late_commit(monkeypatch):
    job = run_import([bib("A", "A")], record_set="E-books")
    queries = {"Recent": 'changed >= "1 day ago"', "Loaded": f"job = {job.pk}"}
    specs = [f"search-{SavedSearch.objects.create(name=name, query=query).pk}" for name, query in queries.items()]
    specs.append(f"record-set-{RecordSet.objects.get().pk}")
    feed = make_feed(sets=[*queries])
    harvesters = [Harvester(feed, set=spec) for spec in specs]
    with elsewhere(transaction.atomic(), lambda: Supply.objects.update(live=False)):
        assert [each.titles() for each in harvesters] == [["A"]] * 3

    later = timezone.now() + timedelta(days=3)
    monkeypatch.setattr(timezone, "now", lambda: later)
    execute("DELETE FROM imports_logentry")

    assert [each.titles() for each in harvesters] == [[]] * 3


@pytest.mark.parametrize(("seed", "few"), [(1, 5000), (2, 2)])
def test_harvesters_of_a_feed_and_of_its_set_keep_up_with_random_changes(seed, few, settings, monkeypatch):
    settings.OAI_PAGE_SIZE, chance = 2, random.Random(seed)
    monkeypatch.setattr(catching_up, "FEW_CHANGES", few)
    SavedSearch.objects.create(name="Set", query="245$a contains red")
    feed = make_feed(query="not 245$a contains out", sets=["Set"])
    whole, part = Harvester(feed), Harvester(feed, set=f"search-{SavedSearch.objects.get().pk}")
    shown, colour = dict.fromkeys(records.create(*(bib(n, "out") for n in range(8))), "out"), "red"

    for step in range(30):
        for pk in chance.sample(sorted(shown), chance.randrange(4)):
            title, status = f"{chance.choice(['red', 'blue', 'red out'])} {step} {pk}", chance.choice("nnnd")
            records.update(pk, bib(pk, title, status=status))
            shown[pk] = title if status == "n" else "out"
        if chance.random() < 0.15:
            SavedSearch.objects.update(query=f"245$a contains {(colour := chance.choice(['red', 'blue']))}")
        harvester = chance.choice([whole, part])
        harvester.page()
        if step % 6 == 5:
            harvester.harvest()
            expected = [each for each in shown.values() if "out" not in each and (harvester is whole or colour in each)]
            assert harvester.titles() == sorted(expected)


def test_titles_go_out_as_readers_get_them():
    package = make_package(
        "Journals", [journal(name, title_url=f"https://{name}.example/") for name in ("cell", "gut")]
    )
    ProxyPattern.objects.create(name="ez", pattern="https://proxy.example/?url={targetURL}")
    change_package(package, proxy="ez")
    make_package("Other", ["Nature"])
    harvester = Harvester(feed := make_feed(items="holdings", filter=f"package={package.pk}"))
    assert harvester.titles() == ["cell.", "gut."]

    customise(holding(package, "gut"), hidden=True)
    edit_feed(feed, filter=f"package={package.pk}", proxied=True)

    assert harvester.titles() == ["cell."]
    [(identifier, record)] = harvester.copy.items()
    assert identifier == f"oai:kbapp.localhost:{record.first('001')}"
    assert record.values("856", "u") == ["https://proxy.example/?url=https://cell.example/"]
    assert "cell." in texts(ask(feed, "GetRecord", identifier=identifier, metadataPrefix="marc21"), "subfield")


def test_a_request_that_waits_too_long_for_a_catch_up_is_asked_to_come_back(monkeypatch):
    monkeypatch.setattr(catching_up, "WAIT_SECONDS", 0.05)
    feed = make_feed()

    with elsewhere(transaction.atomic(), lambda: catching_up.lock_until_commit(feed.pk)):
        response = Client().get(path_of(feed), {"verb": "Identify"})

    assert (response.status_code, response["Retry-After"]) == (503, "10")
    assert texts(ask(feed, "Identify"), "repositoryName") == ["Discovery"]
