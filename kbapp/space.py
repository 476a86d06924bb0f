"""What takes the space."""

from django.db.models import Sum
from ninja import Field, Schema

from common import bulk
from jobs.models import JobFile, Upload

OTHER = "Everything else in the database"
# By how the names of their tables begin. The longest match wins.
USES = {
    "MARC records": ("catalog_record", "instances_"),
    "Indexes for searching and matching": ("catalog_", "search_"),
    "Authority links": ("linking_",),
    "Earlier versions of records": ("catalog_recordversion",),
    "Logs of imports and edits": ("imports_logentry", "catalog_jobwrite", "edits_"),
    "Dry runs’ records": ("imports_draft",),
    "Suppliers’ copies": ("imports_supply",),
    "Titles and packages": ("holdings_", "holdingsiq_"),
    "History of titles": ("holdings_holdingchange", "holdings_packageload"),
    "Change streams and OAI-PMH feeds": ("changes_", "feeds_", "oai_"),
    "Jobs and the audit trail": ("jobs_", "accounts_auditentry"),
}
_TABLES = """
    SELECT relname::text, pg_total_relation_size(oid) FROM pg_class
    WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace
"""


class Use(Schema):
    name: str
    size: int = Field(description="Of tables, it includes their indexes and the free space within them.")


def in_database(total: int) -> list[Use]:
    starts = {start: name for name, its_starts in USES.items() for start in its_starts}
    sizes = dict.fromkeys(USES, 0)
    for table, size in bulk.fetch(_TABLES):
        if start := max(filter(table.startswith, starts), key=len, default=""):
            sizes[starts[start]] += size or 0  # It is null for a table that has just been dropped.
    sizes[OTHER] = max(total - sum(sizes.values()), 0)
    return [Use(name=name, size=size) for name, size in sizes.items()]


def in_files() -> list[Use]:
    kinds = {"Jobs’ files": JobFile.objects.all(), "Uploaded files": Upload.objects.all()}
    return [Use(name=name, **files.aggregate(size=Sum("size", default=0))) for name, files in kinds.items()]
