"""The journal of writes, which says where to look for changes. The markers alone say what has changed.

A writer adds an entry in its own transaction, by `note` or by the trigger function `changes_note`. Entries get their
change number only after they have committed, from whoever asks next. So no entry can ever appear below a number that
a reader has seen, however late it commits, and writers never wait for each other. Numbers are ordinary data, which a
backup keeps.
"""

from collections.abc import Iterable, Sequence
from datetime import timedelta

import orjson
from django.db import connection, transaction
from django.db.models import Exists, OuterRef, Q, Sum
from django.db.models.functions import Now

from changes.models import UNNUMBERED, Bookmark, JournalEntry
from common.bulk import execute, fetch

# A stream that nobody looks at for this long compares every item once.
KEPT_FOR = timedelta(days=100)
# The topic of the tombstone that replaces pruned entries.
PRUNED = ""

_LOCK = "SELECT pg_advisory_xact_lock(hashtext('changes journal'))"
_LATEST = f"SELECT coalesce(max(number), 0) FROM changes_journalentry WHERE number < {UNNUMBERED}"
_PRUNE = f"""
    WITH gone AS (
        DELETE FROM changes_journalentry WHERE number <= (
            SELECT max(number + 0) FROM changes_journalentry WHERE noted_at < now() - %s AND number < {UNNUMBERED}
        ) RETURNING number
    )
    INSERT INTO changes_journalentry (topic, number, size, item_ids)
    SELECT %s, max(number), 0, '{{}}' FROM gone HAVING count(*) > 0
"""


def array_literal(numbers: Iterable[int]) -> str:
    """For `%s::bigint[]`. It is several times quicker than adapting each element."""
    return "{" + orjson.dumps([*numbers])[1:-1].decode() + "}"


def markers_topic(stream_id: int) -> str:
    return f"markers {stream_id}"


def note(topic: str, item_ids: Sequence[int], earlier_versions: Sequence[int]) -> None:
    execute(
        """INSERT INTO changes_journalentry (topic, size, item_ids, earlier_versions)
           VALUES (%s, %s, %s::bigint[], %s::integer[])""",
        (topic, len(item_ids), array_literal(item_ids), array_literal(earlier_versions)),
    )


def change_number() -> int:
    """The latest change number. Every write that has this or a lower one has committed."""
    # A caller's transaction would hold the lock until it ended, so it gets an older number, which is still safe.
    if not connection.in_atomic_block and JournalEntry.objects.filter(number=UNNUMBERED).exists():
        with transaction.atomic():
            execute(_LOCK)
            execute(f"UPDATE changes_journalentry SET number = ({_LATEST}) + 1 WHERE number = {UNNUMBERED}")
    return int(fetch(_LATEST)[0][0])


def written_since(
    number: int, topics: Sequence[str], most: int, but_collection: int | None = None
) -> dict[str, list[int]] | None:
    """The ids under each topic, or None if they are more than `most` or the journal does not reach back that far."""
    entries = JournalEntry.objects.filter(number__gt=number, topic__in=[*topics, PRUNED])
    if but_collection:
        entries = entries.exclude(collection=but_collection)
    if entries.aggregate(ids=Sum("size", default=0))["ids"] > most:
        return None
    written: dict[str, list[int]] = {}
    for topic, ids in fetch(*entries.values_list("topic", "item_ids").query.sql_with_params()):
        written.setdefault(topic, []).extend(ids)
    return None if PRUNED in written else written


def tidy_the_journal() -> None:
    change_number()
    with transaction.atomic():
        execute(_LOCK)
        execute(_PRUNE, (KEPT_FOR, PRUNED))
    later = Bookmark.objects.filter(stream=OuterRef("stream"), scope=OuterRef("scope"), pk__gt=OuterRef("pk"))
    Bookmark.objects.filter(Exists(later.exclude(item_ids=None)) | Q(made_at__lt=Now() - KEPT_FOR)).delete()
