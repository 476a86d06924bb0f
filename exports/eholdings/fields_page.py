"""The text of docs/fields.md."""

from collections.abc import Iterable

from exports.eholdings.fields import KBART_FIELDS, PACKAGE_FIELDS, TITLE_FIELDS, Field

_INTRODUCTION = """\
# Export fields

This page is made from `exports/eholdings/fields.py` by `./run document_fields`.

Headings and keys are FOLIO's. The keys are for [the command and the API](export-titles.md#from-a-script).
In a cell, several records (coverage ranges, contributors, subjects, notes, agreements) are separated by ` | `, and
plain values (tags, identifiers) by `, `.
"""


def _table(fields: Iterable[Field]) -> str:
    rows = [f"| {field.heading} | `{field.key}` | {field.about} |" for field in fields]
    return "\n".join(["| Heading | Key | Value |", "| --- | --- | --- |", *rows, ""])


def fields_page() -> str:
    additional = [field for field in (PACKAGE_FIELDS | TITLE_FIELDS).values() if field.additional]
    choices = ", ".join(dict.fromkeys(f"`{field.additional}`" for field in additional))
    sections = [
        _INTRODUCTION,
        "## Package fields\n",
        _table(field for field in PACKAGE_FIELDS.values() if not field.additional),
        "## Title fields\n",
        _table(field for field in TITLE_FIELDS.values() if not field.additional),
        "## Additional fields\n",
        f"Each choice ({choices}) adds its column to the package's file and to the titles' file.\n"
        "[FOLIO's API](folio-scripts.md) takes the columns' own keys instead.\n",
        _table(additional),
        "## KBART columns\n",
        "The cells of the title list, as loaded. They go out only when chosen. A title with several rows has a\n"
        "value for each, in the same order in every column. Heading and key are the same.\n",
        "".join(f"- `{key}`\n" for key in KBART_FIELDS),
    ]
    return "\n".join(sections)
