import threading
from contextlib import contextmanager

from django.db import connection, transaction

from changes import service
from changes.collection import collecting
from changes.collectors import MemoryCollector
from changes.delivery import Delivery
from common.bulk import fetch


def collect(stream):
    service.collect_changes(stream, collector := MemoryCollector())
    return collector.changes


def pending(stream):
    return sorted((change.item_id, change.type) for change in collect(stream))


def by_comparing_all(stream):
    """What is pending, found without the journal."""
    with collecting(stream) as collection:
        return fetch(f"SELECT item_id, type FROM ({collection.changes_among(None)}) AS change ORDER BY 1")


def deliver(stream):
    with Delivery(stream) as delivery:
        delivery.consume()


@contextmanager
def committed_late(write):
    """`write` is done on another connection before the block, and committed after it."""
    written, may_commit, errors = threading.Event(), threading.Event(), []

    def slow_writer():
        try:
            with transaction.atomic():
                write()
                written.set()
                may_commit.wait(60)
        except Exception as error:
            errors.append(error)
        finally:
            written.set()
            connection.close()

    (writer := threading.Thread(target=slow_writer)).start()
    written.wait(60)
    try:
        yield
    finally:
        may_commit.set()
        writer.join()
    assert not errors
