import io
import threading

import pytest
from django.db import connection, transaction
from django.db.models import F
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from changes import service
from changes.collectors import CsvCollector, MemoryCollector
from changes.delivery import Delivery
from changes.models import Stream
from changes.types import StreamConfig
from holdings.models import Package, Provider


@pytest.fixture
def stream(db):
    return Stream.objects.create(name="Index", items="packages").pk


def add(name):
    provider, _ = Provider.objects.get_or_create(name="Provider", number="1")
    return Package.objects.create(provider=provider, number=name, name=name, sort_name=name).pk


def edit(item, **values):
    Package.objects.filter(pk=item).update(version=F("version") + 1, **values)


def collect(stream):
    service.collect_changes(stream, collector := MemoryCollector())
    return collector.changes


def pending(stream):
    return sorted((change.label.removesuffix(" (Provider)"), change.type) for change in collect(stream))


def catch_up(stream):
    service.consume_changes(collect(stream))


def test_new_modified_and_deleted(stream):
    a, b, _ = add("a"), add("b"), add("c")
    assert pending(stream) == pending(stream) == [("a", "NEW"), ("b", "NEW"), ("c", "NEW")]
    catch_up(stream)
    edit(a)
    edit(b, withdrawn=True)
    edit(add("never seen"), withdrawn=True)
    assert pending(stream) == [("a", "MODIFIED"), ("b", "DELETED")]
    assert service.count_changes(stream) == {"NEW": 0, "MODIFIED": 1, "DELETED": 1}
    catch_up(stream)
    assert pending(stream) == []


def test_single_items(stream):
    a, b, c = add("a"), add("b"), add("c")
    assert service.change_for_item(stream, a)[:6] == (stream, a, "packages", 1, "NEW", "a (Provider)")
    catch_up(stream)
    edit(a)
    edit(b, withdrawn=True)
    existing = [service.change_for_item(stream, item) for item in (a, b, c, 0)]
    removed = [service.change_for_removed_item(stream, item) for item in (a, b, c, 0)]
    assert [change and change.type for change in existing] == ["MODIFIED", None, None, None]
    assert [change and change.type for change in removed] == [None, "DELETED", None, None]
    assert [change.item_id for change in service.changes_for_removed_items(stream)] == [b]


def test_batches_and_the_csv_collector(stream):
    items = [add(name) for name in ("=a", "b", "c")]
    service.collect_changes(stream, (batches := []).append, batch_size=2)
    assert list(map(len, batches)) == [2, 1]
    service.collect_changes(stream, CsvCollector(out := io.BytesIO()))
    collection = batches[0][0].collection + 1
    heading, *rows = out.getvalue().decode("utf-8-sig").splitlines()
    assert heading == "Stream,Item,Kind,Version,Change,Label,Collection"
    assert sorted(rows) == sorted(
        f"{stream},{item},packages,1,NEW,{label} (Provider),{collection}"
        for item, label in zip(items, ("'=a", "b", "c"), strict=True)
    )


def test_pages_find_changes_however_far_apart(stream):
    items = [add(str(number)) for number in range(60)]
    catch_up(stream)
    changed = [items[number] for number in (0, 1, 2, 30, 59)]
    for item in changed:
        edit(item, withdrawn=item == items[30])
    pages = [service.page_of_changes(stream, 2, after) for after in (0, changed[1], changed[3], changed[4])]
    assert [[change.item_id for change in page] for page in pages] == [changed[:2], changed[2:4], changed[4:], []]
    counts, first = service.preview_changes(stream, 4)
    assert counts == {"NEW": 0, "MODIFIED": 4, "DELETED": 1}
    assert [change[:-1] for change in first] == [change[:-1] for change in pages[0] + pages[1]]


def test_edit_between_collect_and_consume_is_not_missed(stream):
    item = add("a")
    changes = collect(stream)
    edit(item)
    service.consume_changes(changes)
    assert pending(stream) == [("a", "MODIFIED")]


def test_stale_and_repeated_changes_do_no_harm(stream):
    add("a")
    outside = StreamConfig(stream, "q=other")
    history = []
    for view in (stream, outside, stream):  # it leaves and returns with the same version
        history += collect(view)
        service.consume_changes(history[-1:])
    assert [change.type for change in history] == ["NEW", "DELETED", "NEW"]
    for changes in (history[1:2], history[::-1], history * 2):
        service.consume_changes(changes)
        assert (pending(stream), pending(outside)) == ([], [("a", "DELETED")])


def test_each_change_is_consumed_in_its_own_stream(stream):
    others = [Stream.objects.create(name=name, items="packages").pk for name in "xy"]
    add("a")
    service.consume_changes(collect(stream) + collect(others[0]))
    assert [pending(each) for each in (stream, *others)] == [[], [], [("a", "NEW")]]


def test_reset_and_deleting_markers(stream):
    _, b = add("a"), add("b")
    catch_up(stream)
    edit(b, withdrawn=True)
    add("c")
    stale = collect(stream)
    service.consume_changes(stale)

    service.reset_stream(stream)
    service.consume_changes(stale)
    assert pending(stream) == [("a", "MODIFIED"), ("b", "DELETED"), ("c", "MODIFIED")]
    catch_up(stream)
    assert pending(stream) == []

    service.delete_markers(stream)
    service.consume_changes(stale)
    assert pending(stream) == [("a", "NEW"), ("c", "NEW")]


def test_transaction_that_commits_late_is_not_missed(stream):
    early, late = add("early"), add("late")
    catch_up(stream)
    written, may_commit = threading.Event(), threading.Event()

    def slow_writer():
        with transaction.atomic():
            edit(late)
            written.set()
            may_commit.wait(60)
        connection.close()

    writer = threading.Thread(target=slow_writer)
    writer.start()
    written.wait(60)
    edit(early)
    changes = collect(stream)
    service.consume_changes(changes)
    may_commit.set()
    writer.join()
    assert ([change.item_id for change in changes], pending(stream)) == ([early], [("late", "MODIFIED")])


class Consumer:
    """Keeps a copy of the items, and a journal of what it has applied and may not have consumed."""

    def __init__(self, filter_):
        self.stream = Stream.objects.create(name=f"Copy {filter_}", items="packages", filter=filter_).pk
        self.copy = {}
        self.journal = []

    def collect(self, _):
        changes = collect(self.stream)
        for change in changes:
            if change.type == "DELETED":
                self.copy.pop(change.item_id, None)
            else:
                self.copy[change.item_id] = change.version
        self.journal += changes

    def consume_some(self, step):
        service.consume_changes(self.journal[::-1][step::2])

    def crash_while_consuming(self, _):
        with Delivery(self.stream) as delivery, transaction.atomic():
            delivery.consume()
            transaction.set_rollback(True)

    def reset(self, _):
        service.reset_stream(self.stream)

    def start_afresh(self, _):
        service.delete_markers(self.stream)
        self.copy = {}


EDITS = [{}, {"withdrawn": True}, {"withdrawn": False}, {"selected": True}, {"selected": False}]
ACTIONS = [
    Consumer.collect,
    Consumer.collect,
    Consumer.consume_some,
    Consumer.crash_while_consuming,
    Consumer.reset,
    Consumer.start_afresh,
]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(st.sampled_from(EDITS + ACTIONS), st.integers(0, 1), st.integers(0, 2)), min_size=10, max_size=40
    )
)
def test_any_interleaving_leaves_consumers_with_the_current_data(db, steps):
    Stream.objects.all().delete()
    items = list(Package.objects.order_by("pk").values_list("pk", flat=True)) or [add(name) for name in "abc"]
    Package.objects.update(version=1, withdrawn=False, selected=True)
    model = {item: {"version": 1, "withdrawn": False, "selected": True} for item in items}
    consumers = [Consumer(""), Consumer("selected=true")]
    for action, which, number in steps:
        if callable(action):
            action(consumers[which], number)
        else:
            edit(items[number], **action)
            model[items[number]] |= action | {"version": model[items[number]]["version"] + 1}

    for consumer, is_filtered in zip(consumers, (False, True), strict=True):
        for _ in range(2):
            service.consume_changes(consumer.journal)
            consumer.collect(None)
        for change in consumer.journal[::-1]:  # by now each is stale or a repeat
            service.consume_changes([change])
        assert pending(consumer.stream) == []
        assert consumer.copy == {
            item: state["version"]
            for item, state in model.items()
            if not state["withdrawn"] and (state["selected"] or not is_filtered)
        }
