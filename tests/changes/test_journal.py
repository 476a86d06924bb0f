"""Reading only what the journal names finds exactly what comparing every item would."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone

from catalog.marc.suppression import with_suppression
from catalog.models import Record
from catalog.search.models import SavedSearch
from changes import collection, journal, service
from changes.delivery import Delivery
from changes.models import Bookmark, JournalEntry, Stream
from changes.types import StreamConfig
from common.bulk import execute
from exports.feeds import items as kinds
from holdings import annotating
from holdings.models import Holding, Package, Tag
from holdings.versions import change_package, touch_holdings
from tests.catalog.records import bib, create, update
from tests.changes.support import by_comparing_all, collect, committed_late, deliver, pending
from tests.exports.oai.support import make_feed
from tests.holdings.factories import make_package
from tests.imports.support import run_import, run_undo
from tests.kbapp.installation import Installation

pytestmark = pytest.mark.usefixtures("db")


def follow(items, filter_=""):
    return Stream.objects.create(name=f"{items} {filter_}", items=items, filter=filter_).pk


def titles(count, name="Journals"):
    package = make_package(name, [f"Title {number}" for number in range(count)])
    return list(package.holdings.order_by("pk").values_list("pk", flat=True))


def book(number, note="plain"):
    return bib(f"001 {number}", "003 X", f"245 10$aBook {number}", f"500   $a{note}")


def by_pages(stream):
    after = 0
    while page := service.page_of_changes(stream, 2, after):
        service.consume_changes(page)
        after = page[-1].item_id


@pytest.mark.parametrize(
    "take", [deliver, by_pages, lambda each: service.collect_changes(each, service.consume_changes)]
)
@pytest.mark.parametrize("items", ["holdings", "bibs"])
def test_after_a_large_delivery_only_written_items_are_read(monkeypatch, take, items):
    monkeypatch.setattr(collection, "MOST_LISTED", 3)
    ids = titles(6) if items == "holdings" else create(*map(book, range(6)))
    take(stream := follow(items, "query=500 exists" if items == "bibs" else ""))

    with transaction.atomic():  # Behind the journal's back, so it shows only if the item is read.
        execute("SET LOCAL session_replication_role = replica")
        Holding.objects.filter(pk=ids[0]).update(own_version=9)
        Record.objects.filter(pk=ids[0]).update(version=9)
    touch_holdings([ids[1]]) if items == "holdings" else update(ids[1], book(1, "edited"))

    assert by_comparing_all(stream) == [(ids[0], "MODIFIED"), (ids[1], "MODIFIED")]
    assert pending(stream) == [(ids[1], "MODIFIED")]
    assert [change.item_id for change in service.preview_changes(stream, 5)[1]] == [ids[1]]
    assert [change.item_id for change in service.page_of_changes(stream, 5)] == [ids[1]]


class Library:
    """Random things that people and consumers do. Each public method is one."""

    def __init__(self, chance):
        self.chance, self.collected = chance, []
        self.titles, self.books = titles(4) + titles(3, "Books"), create(*map(book, range(6)))
        Tag.objects.create(name="Core")
        self.saved = SavedSearch.objects.create(name="Wanted", query='500$a = "red"')
        holdings, bibs = follow("holdings"), follow("bibs", f"saved={self.saved.pk}")
        self.views = [
            *(StreamConfig(holdings, each) for each in ("", "readable=true", "tag=Core")),
            *(StreamConfig(bibs, each) for each in (f"saved={self.saved.pk}", "q=book")),
        ]

    def tag(self, _):
        annotating.tag_holdings(self.chance.sample(self.titles, 2), **{self.chance.choice(["add", "remove"]): ["Core"]})

    def hide_title(self, _):
        holding = Holding.objects.get(pk=self.chance.choice(self.titles))
        annotating.customise(holding, hidden=self.chance.choice([True, False, None]))

    def change_package(self, _):
        values = self.chance.choice([{"hidden": True}, {"hidden": False}, {"name": str(self.chance.random())}])
        change_package(Package.objects.get(holdings=self.titles[-1]), **values)

    def reload(self, _):
        make_package("Journals", [f"Title {number}" for number in self.chance.sample(range(5), 3)])

    def edit_book(self, _):
        number = self.chance.randrange(6)
        record = book(number, self.chance.choice(["red", "blue"]))
        update(self.books[number], with_suppression(record, self.chance.random() < 0.2))

    def edit_search(self, _):
        self.saved.query = self.chance.choice(['500$a = "red"', 'not 500$a = "red" and title contains book'])
        self.saved.save()

    def dry_run(self, view):
        with transaction.atomic():
            self.edit_book(view)
            self.tag(view)
            deliver(view)
            transaction.set_rollback(True)

    def collect(self, view):
        self.collected.append(collect(view))

    def consume_earlier(self, _):
        changes = self.chance.choice(self.collected or [[]])
        service.consume_changes(self.chance.choice([changes, changes, changes[1:], changes[:1] * len(changes)]))

    def deliver(self, view):
        deliver(view)

    def deliver_slowly(self, view):
        with Delivery(view) as delivery:
            self.edit_book(view)
            self.hide_title(view)
            service.count_changes(view)
            delivery.consume()

    def deliver_before_a_commit(self, view):
        with committed_late(lambda: (self.edit_book(view), self.tag(view))):
            deliver(view)

    def reset(self, view):
        self.chance.choice([service.reset_stream, service.delete_markers])(view.stream_id)

    def tidy(self, _):
        if self.chance.random() < 0.5:
            JournalEntry.objects.update(noted_at=F("noted_at") - journal.KEPT_FOR)
        journal.tidy_the_journal()


@pytest.mark.parametrize("seed", range(3))
def test_whatever_happens_the_journal_finds_what_a_full_comparison_does(monkeypatch, seed):
    monkeypatch.setattr(collection, "MOST_LISTED", 2)
    monkeypatch.setattr(kinds, "MOST_TESTED", 5)  # So that the full comparison uses the query engine.
    library = Library(chance := random.Random(seed))
    actions = [action for name, action in vars(Library).items() if not name.startswith("_")]
    for action in chance.sample(actions * 4, 4 * len(actions)):
        action(library, chance.choice(library.views))
        view = chance.choice(library.views)
        assert pending(view) == by_comparing_all(view), action
    assert list(map(pending, library.views)) == list(map(by_comparing_all, library.views))


def test_a_write_that_commits_after_later_ones_were_delivered_is_not_missed():
    early, late = titles(2)
    deliver(stream := follow("holdings"))
    with committed_late(lambda: touch_holdings([late])):
        touch_holdings([early])
        assert pending(stream) == [(early, "MODIFIED")]
        deliver(stream)
        assert pending(stream) == []
    assert pending(stream) == [(late, "MODIFIED")]


def test_consumers_that_race_writers_end_up_to_date():
    ids, streams = titles(40), [follow("holdings"), follow("holdings", "readable=true")]

    def write(some):
        for pk in some:
            with transaction.atomic():
                touch_holdings([pk])
                execute("SELECT pg_sleep(%s)", [pk % 4 / 50])
        connection.close()

    def consume(stream):
        while not all(each.done() for each in writers):
            deliver(stream)
        connection.close()

    with ThreadPoolExecutor(5) as pool:
        writers = [pool.submit(write, ids[start::3]) for start in range(3)]
        for each in [*writers, *(pool.submit(consume, stream) for stream in streams)]:
            each.result()
    for stream in streams:
        deliver(stream)
        assert by_comparing_all(stream) == []


def test_a_record_joins_and_leaves_a_set_with_no_new_version():
    run_import([book(1)], record_set="Wanted")
    run_import([book(2)])
    deliver(stream := follow("bibs", "query=record_set %3D Wanted"))
    assert pending(stream) == []

    job = run_import([book(2)], record_set="Wanted")
    joined = Record.objects.get(label="Book 2")
    assert pending(stream) == [(joined.pk, "NEW")]
    deliver(stream)
    assert pending(stream) == []
    run_undo(job)

    assert pending(stream) == [(joined.pk, "DELETED")]
    assert Record.objects.get(pk=joined.pk).version == 1


def test_a_record_leaves_a_query_as_the_days_pass(monkeypatch):
    [record] = create(book(1))
    deliver(stream := follow("bibs", 'query=changed >%3D "1 day ago"'))
    assert pending(stream) == []
    later = timezone.now() + timedelta(days=3)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert pending(stream) == [(record, "DELETED")]


def test_a_term_that_the_journal_knows_nothing_of_compares_every_record():
    job = run_import([book(1)])
    deliver(stream := follow("bibs", f"query=job %3D {job.pk}"))
    assert pending(stream) == []
    execute("DELETE FROM imports_logentry")
    assert pending(stream) == [(Record.objects.get().pk, "DELETED")]


def test_tidying_leaves_one_bookmark_and_a_stream_that_was_left_behind_misses_nothing():
    first, second = titles(2)
    idle, busy = follow("holdings"), follow("holdings", "readable=true")
    for stream in (idle, busy):
        deliver(stream)
        pending(stream)
    touch_holdings([first])
    JournalEntry.objects.update(noted_at=F("noted_at") - journal.KEPT_FOR)
    deliver(busy)
    touch_holdings([second])

    journal.tidy_the_journal()

    assert sorted(Bookmark.objects.values_list("stream", flat=True)) == [idle, busy]
    assert sorted(JournalEntry.objects.values_list("topic", flat=True)) == ["", "holdings", f"markers {busy}"]
    assert (pending(idle), pending(busy)) == ([(first, "MODIFIED"), (second, "MODIFIED")], [(second, "MODIFIED")])


def test_a_restored_backup_goes_on_from_where_it_was(kbapp, tmp_path):
    listed, unseen, in_flight, afterwards, _ = titles(5)
    deliver(stream := follow("holdings"))
    touch_holdings([listed])
    pending(stream)
    touch_holdings([unseen])
    make_feed()
    with committed_late(lambda: touch_holdings([in_flight])):
        assert kbapp("backup", tmp_path / "backup.zip").returncode == 0

    (restored := Installation(tmp_path / "restored")).run("restore", tmp_path / "backup.zip")
    script = f"""
from changes.models import Bookmark
from exports.oai.models import Feed
from holdings.versions import touch_holdings
from tests.changes.support import deliver, pending
print(Bookmark.objects.exists(), bool(Feed.objects.get().restored_at), *dict(pending({stream})))
deliver({stream})
pending({stream})
touch_holdings([{afterwards}])
print(*dict(pending({stream})))
"""
    printed = restored.run("shell", "--no-imports", "-c", script).stdout
    assert printed == f"True True {listed} {unseen}\n{afterwards}\n"


def test_the_api_checks_single_items(api_for, librarian):
    kept, gone = titles(2)
    deliver(stream := follow("holdings"))
    make_package("Journals", ["Title 0"])
    touch_holdings([kept])
    api, url = api_for(librarian), f"/api/streams/{stream}"

    def checked():
        paths = [f"{url}/{kind}/{pk}" for kind in ("items", "removed-items") for pk in (kept, gone, 10**30)]
        return [api.get(path).json()["change"] for path in paths]

    changes = checked()
    assert [change and change["type"] for change in changes] == ["MODIFIED", None, None, None, "DELETED", None]
    api.post(f"{url}/consume", {"items": [*filter(None, changes)]}, "application/json")
    assert checked() == [None] * 6
    assert api.get(f"/api/streams/{stream + 1}/items/{kept}").status_code == 404
