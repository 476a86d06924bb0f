"""The columns of a source row, which are those of KBART Phase II."""

from typing import Any

KBART_COLUMNS = (
    "publication_title",
    "print_identifier",
    "online_identifier",
    "date_first_issue_online",
    "num_first_vol_online",
    "num_first_issue_online",
    "date_last_issue_online",
    "num_last_vol_online",
    "num_last_issue_online",
    "title_url",
    "first_author",
    "title_id",
    "embargo_info",
    "coverage_depth",
    "notes",
    "publisher_name",
    "publication_type",
    "date_monograph_published_print",
    "date_monograph_published_online",
    "monograph_volume",
    "monograph_edition",
    "first_editor",
    "parent_publication_title_id",
    "preceding_publication_title_id",
    "access_type",
)

# Separators inside one exported cell: between records, and between plain values.
RECORD_SEPARATOR = " | "
VALUE_SEPARATOR = ", "


def by_column(rows: list[dict[str, Any]]) -> dict[str, list[str]]:
    """The cells of a holding's source rows under the name of each column, the extra ones included."""
    flat = [(row["extra"] or {}) | {name: row[name] for name in KBART_COLUMNS} for row in rows]
    names = dict.fromkeys([*KBART_COLUMNS, *(name for row in flat for name in row)])
    return {name: [row.get(name, "") for row in flat] for name in names}
