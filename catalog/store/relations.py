"""What SQL outside the store may read of its tables, with the columns that it promises.

Each is a subquery, which PostgreSQL flattens into the query around it: `SELECT label FROM {RECORDS} AS record`.
"""

from catalog.keys import ANSWERS_WANTED

RECORDS = """(
    SELECT id, record_type, uuid, source_uuid, label,
           version, marc, digest, deleted, suppressed, undone, generated, job_id
    FROM catalog_record
)"""
# Current and superseded. A pruned one has an empty `marc`.
VERSIONS = """(
    SELECT record_id, version, marc, digest, deleted, suppressed, undone, job_id, saved_at FROM catalog_recordversion
    UNION ALL SELECT id, version, marc, digest, deleted, suppressed, undone, job_id, saved_at FROM catalog_record
)"""
# The 1XX, 4XX and 5XX of live authorities.
HEADINGS = "(SELECT key, tag, content, vocabulary, doubtful, record_id FROM catalog_heading)"
SEARCH_ENTRIES = """(
    SELECT record_id, record_type, deleted, heading_type, source_file, thesaurus, doubtful, words
    FROM catalog_searchentry
)"""
JOB_WRITES = "(SELECT job_id, unnest(record_ids) AS record_id FROM catalog_jobwrite)"
# To be joined LATERAL to a column named `wanted`, which has keys as `keys.filed_as` gives them.
HOLDERS_OF_WANTED = f"(SELECT record_id FROM catalog_matchkey WHERE {ANSWERS_WANTED} OFFSET 0)"
