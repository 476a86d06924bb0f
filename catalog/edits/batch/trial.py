"""Trying rules on a few stored records as they are typed."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from django.http import QueryDict

from catalog.diffs import FieldChange, diff_records
from catalog.edits.rules import Rule, compiled
from catalog.marc.errors import RecordError
from catalog.models import Record
from catalog.search.forms import ChoiceForm

MOST_TRIED = 200
SHOWN = 3
SECONDS = 1


class Result(NamedTuple):
    record: Record
    changes: list[FieldChange]
    # Why the rules fail on it.
    reason: str = ""


class Trial(NamedTuple):
    tried: int
    results: list[Result]


def try_rules(rules: tuple[Rule, ...], records: Iterable[Record]) -> Trial:
    """It stops at the first few that the rules change or fail on."""
    apply, deadline = compiled(rules), time.monotonic() + SECONDS
    tried, results = 0, []
    for record in records:
        tried += 1
        try:
            if (new := apply(old := record.parsed())) is not old:
                results.append(Result(record, diff_records(old, new)))
        except RecordError as error:
            results.append(Result(record, [], str(error)))
        if len(results) == SHOWN or time.monotonic() > deadline:
            break
    return Trial(tried, results)


def sample_for(data: QueryDict) -> Iterable[Record]:
    """The first of the records that the form around the rules has chosen so far, or else the newest."""
    form, records = ChoiceForm(data), Record.objects.existing()
    if not form.is_valid():
        return records.live().order_by("-id")[:MOST_TRIED]
    return records.filter(id__in=form.first_ids(MOST_TRIED)).order_by("id")
