from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TypedDict

from accounts.models import User
from accounts.roles import Role
from catalog import store
from catalog.instances import folio, saving
from catalog.instances.json_lines import Entry, entries
from catalog.instances.models import LoadNote
from catalog.marc.record import plain_text
from common.errors import InputError
from common.spreadsheet import write_csv
from jobs.kinds import JobKind, Params, register
from jobs.models import Job, Upload
from jobs.run import JobError, Run
from jobs.submit import submit

BATCH_SIZE = 500
BATCH_CHARACTERS = 5_000_000
MOST_TYPE_NAMES = 100_000


class LoadParams(TypedDict):
    upload: int
    file: str
    size: int


@register
class LoadInstances(JobKind[LoadParams]):
    name = "load_instances"
    role = Role.CATALOGUER
    label = "Non-MARC bib load"
    write_queue = store.WRITE_QUEUE
    outcomes = (saving.CREATED, saving.UPDATED, saving.UNCHANGED, saving.SKIPPED, saving.FAILED)
    error_outcomes = (saving.FAILED,)

    def describe(self, params: LoadParams) -> str:
        return f"Load non-MARC bibs from {params['file']}"

    def parameters(self, params: LoadParams) -> Params:
        return {"File": params["file"]}

    def is_large(self, params: LoadParams) -> bool:
        return params["size"] > 1_000_000

    def run(self, run: Run[LoadParams]) -> None:
        path = run.open_upload(run.params["upload"])
        total, type_names = _survey(run, path)
        converter = folio.Converter(type_names)
        done = run.checkpoint.get("done", 0)
        instances = (entry for entry in entries(path) if not folio.is_type_name(entry.value))
        with run.all_or_nothing():
            for batch in _batches(islice(instances, done, None)):
                run.progress(done, total, "Saving bibs")
                done += len(batch)
                with run.step() as step:
                    step.count(**_load(batch, converter, run.job.pk))
                    step.checkpoint["done"], step.irreversible = done, True
            _report(run)

    def caution_before_again(self, job: Job) -> str:
        return "The file's bibs would replace any that have been edited since it was loaded." * job.is_completed

    def clean_up(self, job: Job) -> None:
        LoadNote.objects.filter(job_id=job.pk).delete()


def start_load(upload: Upload, user: User | None) -> Job:
    return submit(LoadInstances, LoadParams(upload=upload.pk, file=upload.name, size=upload.size), user)


def _survey(run: Run[LoadParams], path: Path) -> tuple[int, dict[str, str]]:
    """Read the whole file first, so that a refused file changes nothing."""
    total, type_names = 0, dict[str, str]()
    for entry in entries(path):
        run.progress(stage="Reading the file")
        if folio.is_type_name(entry.value) and len(type_names) < MOST_TYPE_NAMES:
            type_names[entry.value["id"].lower()[:36]] = entry.value["name"][:200]
        total += not folio.is_type_name(entry.value)
    if not total:
        raise JobError("The file holds no records.")
    return total, type_names


def _report(run: Run[LoadParams]) -> None:
    notes = LoadNote.objects.filter(job_id=run.job.pk).order_by("id")
    if notes.exists():
        with run.file("report.csv") as report:
            rows = notes.values_list("line", "title", "outcome", "reason").iterator()
            report.rows = write_csv(report.out, ["Line", "Title", "Outcome", "Reason"], rows)


def _batches(remaining: Iterator[Entry]) -> Iterator[list[Entry]]:
    batch, size = [], 0
    for entry in remaining:
        batch.append(entry)
        size += entry.size
        if len(batch) == BATCH_SIZE or size > BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _load(batch: list[Entry], converter: folio.Converter, job_id: int) -> Counter[str]:
    converted = [_convert(entry, converter) for entry in batch]
    saved = iter(saving.save([draft for draft, _ in converted if draft], job_id))
    counts, notes = Counter[str](), []
    for entry, (draft, reasons) in zip(batch, converted, strict=True):
        outcome = next(saved) if draft else saving.FAILED
        counts[outcome] += 1
        if reason := (draft and saving.REASONS.get(outcome)) or plain_text(" ".join(reasons)):
            notes.append(LoadNote(job_id=job_id, line=entry.line, title=_title(entry), outcome=outcome, reason=reason))
    LoadNote.objects.bulk_create(notes)
    return counts


def _convert(entry: Entry, converter: folio.Converter) -> tuple[saving.Draft | None, list[str]]:
    """The instance and its warnings, or None and why."""
    try:
        return (None, [entry.problem]) if entry.problem else converter.convert(entry.value)
    except InputError as error:
        return None, [str(error)]


def _title(entry: Entry) -> str:
    return plain_text(str(entry.value.get("title") or ""))[:200] if isinstance(entry.value, dict) else ""
