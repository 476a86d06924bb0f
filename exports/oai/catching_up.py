"""Datestamps, and why no harvester misses a change.

A record's datestamp is not when it was saved, but when the feed learnt of that from its change stream. Stamps and
response dates are both taken from the feed's clock, under the feed's lock. So whatever a response could not see,
such as a transaction that had yet to commit, is later stamped at or after that response's date.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from itertools import chain

import numpy as np
from django.db import Error, OperationalError, connection, transaction
from django.db.models.functions import Now
from django.http import QueryDict

from catalog.search.models import SavedSearch
from catalog.sql import NUMBERS, numbers
from catalog.store.reading import Ids
from changes import journal
from changes.delivery import Delivery
from changes.types import ChangeType
from common import lock_timeout
from common.bulk import execute, fetch
from common.errors import InputError
from exports.oai import contents
from exports.oai.models import WHOLE_FEED, Entry, Feed
from exports.oai.sets import Set, emptied, ids_among, sets_of

# How long a request waits for another's catch-up. VuFind gives up on a request after 60.
WAIT_SECONDS = 20
# After more changes than this, it is quicker to work out each set afresh.
FEW_CHANGES = 5_000

_WRITE = "INSERT INTO oai_entry (feed_id, spec, stamp, item_id, version, deleted) SELECT %s, %s, %s, {}"
_OR_REPLACE = """
    ON CONFLICT (feed_id, item_id, spec) DO UPDATE
    SET stamp = excluded.stamp, version = excluded.version, deleted = excluded.deleted
"""
# OFFSET 0 is an optimisation fence: the table's statistics know nothing of the rows that were just written.
_STAMP_ITEMS = f"""
    UPDATE oai_entry SET stamp = %(stamp)s, version = found.version
    FROM (
        SELECT other.ctid, whole.version FROM unnest({NUMBERS.replace("%s", "%(ids)s")}) AS touched (id),
        LATERAL (
            SELECT version FROM oai_entry WHERE (feed_id, item_id, spec) = (%(feed)s, id, '{WHOLE_FEED}') OFFSET 0
        ) AS whole,
        LATERAL (
            SELECT ctid FROM oai_entry
            WHERE (feed_id, item_id) = (%(feed)s, id) AND (stamp, version) <> (%(stamp)s, whole.version) OFFSET 0
        ) AS other
    ) AS found
    WHERE oai_entry.ctid = found.ctid
"""


class BusyError(Exception):
    """The harvester should ask again shortly."""


def catch_up(feed_id: int, *, only_if_edited: bool = False) -> Feed:
    """The feed with all that has been committed stamped. Its `clock` is the date to answer with.

    A harvest's later pages need not look for changes, unless the feed, its search or its profile has been edited.
    """
    with _locked(feed_id):
        feed = Feed.objects.select_related("stream", "profile").get(pk=feed_id)
        [(now,)] = fetch("SELECT clock_timestamp()")
        feed.clock = max(now, feed.clock + timedelta.resolution)
        try:
            if only_if_edited and _bases(feed) == (feed.choice_basis, feed.contents_basis):
                feed.save(update_fields=["clock"])
            else:
                _take_changes(feed, now)
        except InputError as error:
            Feed.objects.filter(pk=feed_id).update(problem=str(error))
            raise
    return feed


def catch_up_feeds() -> None:
    """So that datestamps stay close to the time of a change, and a harvester seldom waits for a large backlog."""
    for pk in Feed.objects.exclude(secret_digest="").values_list("pk", flat=True):
        with suppress(InputError, BusyError, Feed.DoesNotExist):
            catch_up(pk)


def lock_until_commit(feed_id: int) -> None:
    _lock_call("pg_advisory_xact_lock", feed_id)


def _lock_call(function: str, feed_id: int) -> None:
    execute(f"SELECT {function}(hashtextextended(%s, 0))", [f"oai feed {feed_id}"])


@contextmanager
def _locked(feed_id: int) -> Iterator[None]:
    """A session lock, since changes are collected in one transaction and stamped in another."""
    try:
        with transaction.atomic():
            execute("SET LOCAL lock_timeout = %s", [f"{WAIT_SECONDS}s"])
            _lock_call("pg_advisory_lock", feed_id)
    except OperationalError as error:
        if lock_timeout.is_cause_of(error):
            raise BusyError from None
        raise
    try:
        yield
    finally:
        try:
            _lock_call("pg_advisory_unlock", feed_id)
        except Error:
            connection.close()  # Ending the session releases its advisory locks.


def _bases(feed: Feed) -> tuple[str, str]:
    """The feed's `choice_basis` and `contents_basis` as they would be now."""
    saved = QueryDict(feed.stream.filter).get("saved")
    return f"{feed.stream.filter} {SavedSearch.named(saved).query if saved else ''}", contents.basis(feed)


def _take_changes(feed: Feed, now: datetime) -> None:
    """Stamp what has changed with the feed's clock."""
    choice, contents_basis = _bases(feed)
    with Delivery(feed.stream_id) as delivery, transaction.atomic():
        execute("SET LOCAL jit = off")
        restamped = contents_basis != feed.contents_basis and feed.entries.update(stamp=feed.clock)
        if count := sum(delivery.counts.values()):
            _write(feed, WHOLE_FEED, f"item_id, version, type = '{ChangeType.DELETED}' FROM {delivery.table}")
            delivery.consume()
        have_sets_changed = _update_sets(feed, has_changes=bool(count))
        if restamped or count or have_sets_changed:
            # `from` is inclusive, so a response dated in the stamp's own second would bring these changes twice.
            feed.clock = max(feed.clock, now.replace(microsecond=0) + timedelta(seconds=1))
        feed.choice_basis, feed.contents_basis, feed.problem = choice, contents_basis, ""
        feed.save(
            update_fields=["clock", "choice_basis", "contents_basis", "set_bases", "sets_change_number", "problem"]
        )


def _write(feed: Feed, spec: str, rows: str, *params: object) -> None:
    # Filling an empty list takes half the time with no conflicts to look for.
    on_conflict = _OR_REPLACE if feed.entries.filter(spec=spec).exists() else ""
    execute(_WRITE.format(rows) + on_conflict, [feed.pk, spec, feed.clock, *params])


def _update_sets(feed: Feed, *, has_changes: bool) -> bool:
    """Bring the sets into step with the entries of the whole feed. Returns whether that may have stamped any."""
    since, feed.sets_change_number = feed.sets_change_number, journal.change_number()
    sets = sets_of(feed)
    sets += map(emptied, feed.set_bases.keys() - {each.spec for each in sets})
    if not sets:
        return False
    stamped = feed.entries.filter(spec=WHOLE_FEED, stamp=feed.clock)
    changed = ids_among(stamped if has_changes else stamped.none(), "item_id", None)
    topics = sorted({topic for each in sets for topic in each.topics or ()})
    written = journal.written_since(since, topics, FEW_CHANGES)
    candidates = np.union1d(changed, np.fromiter(chain(*(written or {}).values()), np.int64))
    afresh = [
        each
        for each in sets
        if each.basis != feed.set_bases.get(each.spec)
        or each.topics is None
        or (each.topics and written is None)
        or len(changed) > FEW_CHANGES
    ]
    touched = [changed]
    if afresh:
        touched += _compare(feed, afresh, None)
    if len(candidates) and (others := [each for each in sets if each not in afresh]):
        touched += _compare(feed, others, candidates)
    items = np.unique(np.concatenate(touched))
    if len(items):
        execute(_STAMP_ITEMS, {"feed": feed.pk, "stamp": feed.clock, "ids": numbers(items.tolist())})
    feed.set_bases = {each.spec: each.basis for each in sets}
    return bool(len(items))


def _compare(feed: Feed, sets: list[Set], among: Ids | None) -> Iterator[Ids]:
    """Write the entries of the items that have joined or left each set, and yield their ids."""
    live = Entry.objects.filter(feed=feed, deleted=False)
    in_feed = ids_among(live.filter(spec=WHOLE_FEED), "item_id", among)
    for each in sets:
        members = each.members(among)
        wanted = np.unique(members[np.isin(members, in_feed)])
        had = ids_among(live.filter(spec=each.spec), "item_id", among)
        for ids, deleted in ((np.setdiff1d(wanted, had), False), (np.setdiff1d(had, wanted), True)):
            if len(ids):
                _write(feed, each.spec, f"id, 0, %s FROM unnest({NUMBERS}) AS id", deleted, numbers(ids.tolist()))
                yield ids


def after_restore() -> int:
    """Harvesters may hold later versions than the backup's, so every entry is stamped again. Counts the feeds."""
    return Feed.objects.update(contents_basis="", restored_at=Now())
