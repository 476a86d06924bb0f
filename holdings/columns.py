"""The columns of a source row, which are those of KBART Phase II."""

from typing import Any

# In a title list's order, each with what pages call it.
COLUMN_LABELS = {
    "publication_title": "Title",
    "print_identifier": "Print ISSN or ISBN",
    "online_identifier": "Online ISSN or ISBN",
    "date_first_issue_online": "Coverage begins",
    "num_first_vol_online": "First volume",
    "num_first_issue_online": "First issue",
    "date_last_issue_online": "Coverage ends",
    "num_last_vol_online": "Last volume",
    "num_last_issue_online": "Last issue",
    "title_url": "URL",
    "first_author": "Author",
    "title_id": "Title id",
    "embargo_info": "Embargo",
    "coverage_depth": "Coverage depth",
    "notes": "Notes",
    "publisher_name": "Publisher",
    "publication_type": "Publication type",
    "date_monograph_published_print": "Published in print",
    "date_monograph_published_online": "Published online",
    "monograph_volume": "Volume",
    "monograph_edition": "Edition",
    "first_editor": "Editor",
    "parent_publication_title_id": "Parent title id",
    "preceding_publication_title_id": "Preceding title id",
    "access_type": "Access type",
}
KBART_COLUMNS = tuple(COLUMN_LABELS)

# Separators inside one exported cell: between records, and between plain values.
RECORD_SEPARATOR = " | "
VALUE_SEPARATOR = ", "
# Stands for a value that has not been asked of the vendor.
NOT_FETCHED = "[not fetched]"


def by_column(rows: list[dict[str, Any]]) -> dict[str, list[str]]:
    """The cells of a holding's source rows under the name of each column, the extra ones included."""
    flat = [(row["extra"] or {}) | {name: row[name] for name in KBART_COLUMNS} for row in rows]
    names = dict.fromkeys([*KBART_COLUMNS, *(name for row in flat for name in row)])
    return {name: [row.get(name, "") for row in flat] for name in names}
