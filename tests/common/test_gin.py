import pytest
from django.db import transaction

from common import gin
from common.bulk import execute, fetch
from tests.support import eventually

INDEX = "linking_usage_headings"


@pytest.fixture(autouse=True)
def small_steps(db, monkeypatch):
    monkeypatch.setattr(gin, "MERGE_EVERY", 2)
    monkeypatch.setattr(gin, "LOCK_TIMEOUT", "10ms")


def add(*ids):
    execute("INSERT INTO linking_usage SELECT id, ARRAY[id] FROM unnest(%s::int8[]) AS id", [list(ids)])
    return len(ids)


def pending_pages():
    return fetch("SELECT gin_clean_pending_list(%s::regclass)", [INDEX])[0][0]


def test_uncommitted_entries_are_merged_meanwhile_and_the_rest_at_the_end():
    with transaction.atomic():
        with gin.Merger(INDEX) as merger:
            merger.added(add(1, 2))
            eventually(merger._merging.done)
            assert pending_pages() == 0
            merger.added(add(3))
        assert pending_pages() == 0
        add(4)
        assert pending_pages() == 1


def test_a_merge_that_would_wait_for_the_load_is_left_to_the_end():
    with transaction.atomic():
        execute(f"REINDEX INDEX {INDEX}")
        with gin.Merger(INDEX) as merger:
            merger.added(add(1, 2))
        assert pending_pages() == 0
