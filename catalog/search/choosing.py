"""Which records a job works on: those of a search or query, of an ID list, of another job, or all of them.

A job's parameters extend `Choice`, which `forms.ChoiceForm` makes. It then takes the records in ascending order:

    for ids in choosing.batches(run, run.checkpoint.get("after", 0), on_refusal=log_them):
        ...  # and step.checkpoint["after"] = ids.item(-1)
"""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, NotRequired, TypedDict

import numpy as np
from django.conf import settings
from django.db.models import QuerySet
from numpy.typing import NDArray

from catalog.forms import search_for, search_summary
from catalog.models import JobWrite, Record
from catalog.search.lists import id_lists
from catalog.search.lists.resolving import ID_KINDS, Refusal, Resolver
from catalog.search.models import NOUNS
from catalog.search.results import ID_BATCH, NeedsScan, batches_of
from catalog.search.terms import NOT_SUPPRESSED, KeepsLog, records_of_job
from catalog.store.reading import Ids
from jobs import kinds
from jobs.models import Job
from jobs.run import JobError, Run

DUPLICATE = Refusal("duplicate", "An earlier line names the same record.")
PREVIEW_SECONDS = 2
# The size of a line that holds a UUID.
_LINE_BYTES = 37
_LOADED = ("created", "updated", "unchanged", "deleted")


class Choice(TypedDict):
    source: str  # a key of `forms.SOURCES`
    record_type: str  # "" takes both
    # A search has a status of its own, and an ID list always gets the suppressed records that it names.
    include_deleted: bool
    include_suppressed: NotRequired[bool]
    # Each source has its own of these.
    upload: NotRequired[int]
    upload_name: NotRequired[str]
    upload_size: NotRequired[int]
    id_kind: NotRequired[str]
    search: NotRequired[dict[str, str]]  # a search page's query string, with any `query` and `saved`
    import_job: NotRequired[int]


def describe(choice: Choice) -> str:
    noun = NOUNS[choice["record_type"]]
    match choice["source"]:
        case "ids":
            return f"{noun.capitalize()} from {choice['upload_name']}"
        case "search":
            return f"{noun.capitalize()} found by a search"
        case "import":
            return f"{noun.capitalize()} of job {choice['import_job']}"
    return f"All {noun}"


def parameters(choice: Choice) -> dict[str, Any]:
    """For the job's page."""
    shown = {
        "Search": search_summary(choice.get("search", {})),
        "Kind of ID": choice.get("id_kind") and ID_KINDS[choice["id_kind"]],
        "Deleted records": choice["include_deleted"] and "Included",
        "Suppressed records": choice.get("include_suppressed") and "Included",
    }
    return {label: value for label, value in shown.items() if value}


def is_large(choice: Choice, most: int) -> bool:
    """Whether it may have more records than this, or be slow to find them."""
    if choice["source"] == "ids":
        return choice["upload_size"] > most * _LINE_BYTES
    if choice["source"] == "import":
        return _matching(choice)[most:].exists()
    if choice["source"] == "search" and not (results := search_for(choice["record_type"], choice["search"])).query:
        return results.words.records()[most:].exists()
    if not Record.objects.filter(id__gt=most).exists():
        return False
    try:  # In a large catalogue "all" is slow even if few records are of the chosen type.
        return choice["source"] == "all" or len(results.quick_ids()) > most
    except NeedsScan:
        return True


def has_records(job_id: int) -> bool:
    """Every job's page asks, so this goes by an import's counts and not its log."""
    job = Job.objects.filter(pk=job_id).first()
    if job and isinstance(kinds.of(job), KeepsLog):
        return not job.params["dry_run"] and any(job.counts.get(outcome) for outcome in _LOADED)
    return JobWrite.objects.filter(job_id=job_id).exists()


class Listed(NamedTuple):
    """A batch of an ID list, with the record that each ID names or else 0."""

    lines: id_lists.Lines
    position: int  # of its first ID in the list
    record_ids: Ids
    # Whether the ID is the first to name a record. The reasons of the others are under their indexes.
    is_new: NDArray[np.bool_]
    refused: Mapping[int, Refusal]


def batches(run: Run[Any], after: int = 0, on_refusal: Callable[[Listed], None] = lambda _: None) -> Iterator[Ids]:
    """The chosen ids above `after`. No batch is empty, and one may have 100,000.

    An ID list is read whole before the first batch, and `on_refusal` is given each part of it that has IDs which name
    no record. A job that resumes is not told again, since its own changes may have made good IDs stop matching.
    """
    choice: Choice = run.params
    if choice["source"] == "ids":
        seen = Seen()
        for listed in read_list(run, seen, id_lists.PassedOver()):
            if listed.refused and not after:
                on_refusal(listed)
        found = seen.batches(after)
    else:
        found = _found_by(choice, after)
    for ids in found:
        run.progress()
        if len(ids):
            yield ids


def first_ids(choice: Choice, most: int) -> list[int]:
    """For a preview, of a choice that is no ID list. A scan is cut short, so there may be fewer."""
    ids, deadline = list[int](), time.monotonic() + PREVIEW_SECONDS
    for batch in _found_by(choice):
        ids += batch[: most - len(ids)].tolist()
        if len(ids) == most or time.monotonic() > deadline:
            break
    return ids


def _found_by(choice: Choice, after: int = 0) -> Iterator[Ids]:
    """A batch may be empty."""
    if choice["source"] == "search":
        return search_for(choice["record_type"], choice["search"]).batches(after)
    return batches_of(_matching(choice), after)


def _matching(choice: Choice) -> QuerySet[Record]:
    records = records_of_job(choice["import_job"]) if choice["source"] == "import" else Record.objects.all()
    records = records.filter(undone=False) if choice["include_deleted"] else records.filter(deleted=False)
    if not choice.get("include_suppressed"):
        records = records.filter(NOT_SUPPRESSED)
    return records.filter(record_type=choice["record_type"]) if choice["record_type"] else records


def read_list(run: Run[Any], seen: "Seen", passed_over: id_lists.PassedOver, skip: int = 0) -> Iterator[Listed]:
    """The job's ID list in its own order, after the first `skip` IDs, whose records `seen` must have."""
    choice: Choice = run.params
    resolver = Resolver(choice["record_type"], choice["id_kind"], choice["include_deleted"])
    position = skip
    for batch in id_lists.read(run.open_upload(choice["upload"]), passed_over, skip, choice["id_kind"]):
        first, position = position, position + len(batch.ids)
        if position > settings.MARC_MAX_IDS:
            raise JobError(f"The list has more than {settings.MARC_MAX_IDS:,} IDs, which is the limit.")
        expected = int(position / batch.fraction_read) if batch.fraction_read else position
        run.progress(total=expected, stage="Looking up the IDs")
        record_ids, refused = resolver.resolve(batch.ids, batch.kind)
        is_new = seen.add(record_ids)
        refused = {index: refused.get(index, DUPLICATE) for index in np.flatnonzero(~is_new).tolist()}
        yield Listed(batch, first, record_ids, is_new, refused)
    if not position:
        raise JobError("The list has no IDs.")


class Seen:
    """The records that a list has named so far, at one bit each, since it may name tens of millions."""

    def __init__(self) -> None:
        self._bits = np.ones(1, np.uint8)  # 0 stands for no record, so it is never new.

    def add(self, record_ids: Ids) -> NDArray[np.bool_]:
        """Says of each whether this is the first time that it is named."""
        places, bits = record_ids >> 3, (1 << (record_ids & 7)).astype(np.uint8)
        if (lacking := places.max(initial=0) + 1 - len(self._bits)) > 0:
            self._bits = np.pad(self._bits, (0, lacking))
        is_new: NDArray[np.bool_] = self._bits[places] & bits == 0
        if not np.diff(np.sort(record_ids[is_new])).all():  # Much quicker than finding the repeats.
            is_new[np.setdiff1d(np.arange(len(is_new)), np.unique(record_ids, return_index=True)[1])] = False
        np.bitwise_or.at(self._bits, places, bits)
        return is_new

    def batches(self, after: int) -> Iterator[Ids]:
        for start in range(0, len(self._bits), ID_BATCH // 8):
            ids = np.flatnonzero(np.unpackbits(self._bits[start : start + ID_BATCH // 8], bitorder="little"))
            yield ids[ids + start * 8 > after] + start * 8
