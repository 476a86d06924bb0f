"""The first rows of a table of records, for the page to show before the export."""

from catalog.search.choosing import Choice, first_ids
from exports.marc import columns
from exports.marc.forms import ExportForm
from exports.marc.profiles import rewriter

ROWS = 5


def preview_of(form: ExportForm) -> dict[str, object]:
    """Of a valid form. An ID file is not sent until the export starts, so other records stand in for its own."""
    given = form.cleaned_data
    is_sample = given["source"] == "ids" and not given["ids"]
    sample: Choice = {"source": "all", "record_type": given["record_type"], "include_deleted": False}
    ids = first_ids(sample, ROWS) if is_sample else form.first_ids(ROWS)
    blocks = columns.blocks(ids, given["columns"], rewriter(form.rules()))
    return {"headings": columns.headings(given["columns"]), "rows": next(blocks, []), "is_sample": is_sample}
