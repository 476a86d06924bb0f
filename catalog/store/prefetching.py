"""Reading the pages that a write will need, on another connection and ahead of it.

An update touches a dozen pages all over the tables and their indexes. Once those outgrow memory, the one process that
holds the catalogue's lock would spend a third of its time waiting for them, one by one.
"""

from collections.abc import Collection, Iterable

from catalog.sql import NUMBERS, TEXTS, numbers, texts
from catalog.store import lookups, rows
from catalog.store.preparation import Prepared
from common.bulk import fetch

_OUTGROWS_MEMORY = """
    SELECT sum(pg_total_relation_size(name)) > pg_size_bytes(current_setting('effective_cache_size'))
    FROM unnest('{catalog_record, catalog_heading, catalog_searchentry, catalog_matchkey}'::regclass[]) AS name
"""
# Each subquery reads one index. A row comparison is the only condition that the index by type alone can answer.
_OF_RECORDS = f"""
    SELECT count((SELECT id FROM catalog_record WHERE uuid = old.uuid)),
           count((SELECT id FROM catalog_record WHERE source_uuid = old.source_uuid)),
           count((SELECT deleted FROM catalog_searchentry WHERE record_id = old.id)),
           count((
               SELECT record_id FROM catalog_searchentry WHERE (record_type, record_id) >= (old.record_type, old.id)
               ORDER BY record_type, record_id LIMIT 1
           ))
    FROM catalog_record AS old WHERE id = ANY({NUMBERS})
"""
_OF_NEW_HEADINGS = f"""
    SELECT count((SELECT record_id FROM catalog_heading WHERE key = new.key LIMIT 1)) FROM (
        SELECT unnest({TEXTS}) COLLATE "C" EXCEPT SELECT key FROM catalog_heading WHERE record_id = ANY({NUMBERS})
    ) AS new (key)
"""


def is_worthwhile() -> bool:
    """While the catalogue fits in memory, prefetching would only take a core from the work."""
    return bool(fetch(_OUTGROWS_MEMORY)[0][0])


def prefetch(replaced: Iterable[int], coming: Collection[Prepared]) -> None:
    """For a write that will probably replace these records, and store this content."""
    ids, keys = numbers(replaced), (key for each in coming for key in rows.heading_keys(each.heading_rows))
    fetch(_OF_RECORDS, [ids], indexed=True)
    fetch(_OF_NEW_HEADINGS, [texts(keys), ids], indexed=True)
    lookups.find_digests(each.digest for each in coming)
