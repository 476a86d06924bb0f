"""The first rows of a table of records, for the page to show before the export."""

import time

from catalog.search import choosing
from catalog.search.choosing import Choice
from catalog.search.lists.resolving import Resolver
from exports.marc import columns
from exports.marc.forms import ExportForm
from exports.marc.profiles import rewriter

ROWS = 5
# A query that needs a scan is given this long to find them.
SECONDS = 2


def preview_of(form: ExportForm) -> dict[str, object]:
    """Of a valid form. An ID file is not sent until the export starts, so other records stand in for its own."""
    given = form.cleaned_data
    is_sample = given["source"] == "ids" and not given["ids"]
    if given["source"] == "ids" and given["ids"]:
        resolver = Resolver(given["record_type"], given["id_kind"], given["include_deleted"])
        found, _ = resolver.resolve([line.strip() for line in form.pasted_lines()[: 4 * ROWS]], "")
        ids = list(dict.fromkeys(filter(None, found.tolist())))
    else:
        sample: Choice = {"source": "all", "record_type": given["record_type"], "include_deleted": False}
        ids = _first(sample if is_sample else form.choice(None))
    blocks = columns.blocks(ids[:ROWS], given["columns"], rewriter(form.rules()))
    return {"headings": columns.headings(given["columns"]), "rows": next(blocks, []), "is_sample": is_sample}


def _first(choice: Choice) -> list[int]:
    ids: list[int] = []
    deadline = time.monotonic() + SECONDS
    for batch in choosing.found_by(choice):
        ids += batch[:ROWS].tolist()
        if len(ids) >= ROWS or time.monotonic() > deadline:
            break
    return ids
