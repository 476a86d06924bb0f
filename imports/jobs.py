from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.db.models import QuerySet
from django.db.models.expressions import RawSQL
from django.http import HttpRequest
from django.urls import reverse

from catalog.edits import compacting, corrections, reading
from catalog.edits.editor import Editor
from catalog.edits.jobs import UndoEdit
from catalog.edits.kinds import EditingJob
from catalog.edits.models import LogEntry, Outcome
from catalog.edits.patterns import FieldPattern
from catalog.marc import rejects
from catalog.marc.reading import ENCODINGS, RecordError, parse, unpack
from catalog.models import Record
from imports import loading, originals
from imports.loading import ImportParams, profile_of
from imports.models import RecordSet
from imports.record_sets import jobs as _set_jobs  # noqa: F401 (registers their kinds)
from imports.record_sets import loading as set_loading
from jobs.kinds import register
from jobs.models import Job
from jobs.run import Run

# An archive of this size may unpack to ten times as much, which still takes only seconds.
SMALL_FILE_BYTES = 2**20
_IS_LOADED = "outcome IN ('created', 'updated', 'unchanged', 'deleted')"
_LOADED = f"SELECT record_id FROM {compacting.records_met('ARRAY[%s::int8]', _IS_LOADED)} AS entry"


@register
class ImportMarc(EditingJob[ImportParams]):
    name = "import_marc"
    label = "MARC import"
    outcomes = ("created", "updated", "unchanged", "deleted", "skipped", "ambiguous", "failed")
    error_outcomes = ("ambiguous", "failed")
    noun, undo_kind = "import", "undo_import"
    detail_template = "imports/job.html"

    def describe(self, params: ImportParams) -> str:
        start = "Dry run of " if params["dry_run"] else ""
        into = (
            f" {'as all of' if params.get('complete') else 'into'} {params['record_set']}"
            if params.get("record_set")
            else ""
        )
        return f"{start}{params['file']}{into} with {params['profile']['name']}"

    def exclusive_key(self, params: ImportParams) -> str:
        is_real = params.get("record_set") and not params["dry_run"]
        return set_loading.exclusive_key(params["record_set"]) if is_real else ""

    def is_large(self, params: ImportParams) -> bool:
        return params["size"] > SMALL_FILE_BYTES

    def parameters(self, params: ImportParams) -> dict[str, Any]:
        profile = profile_of(params)
        return {
            "File": params["file"],
            "Job profile": profile.name,
            "Match profile": profile.match.name,
            "Action profile": profile.action.name,
            "Record set": params.get("record_set"),
            "Complete file": params.get("complete") or None,
            "Encoding": ENCODINGS[params["encoding"]],
            "Repair double encoding": params["repair_double_encoding"],
        }

    def protections(self, params: ImportParams) -> Sequence[FieldPattern]:
        return profile_of(params).action.protections

    def run(self, run: Run[ImportParams]) -> None:
        loading.build_indexes(run)  # First, so that a dry run does not roll them back.
        super().run(run)

    def change(self, editor: Editor, params: ImportParams) -> None:
        (set_loading.load if params.get("record_set") or "supplied" in params else loading.load)(editor, params)
        corrections.follow_changed_authorities(editor, write_identifiers=profile_of(params).action.write_identifiers)

    def save_downloads(self, run: Run[ImportParams]) -> None:
        super().save_downloads(run)
        originals.save(run)

    def summary(self, job: Job) -> dict[str, int]:
        names = ["withdrawn"] if job.params.get("record_set") else []
        return {name: job.result.get(name, 0) for name in (*names, *job.result.keys() & {"without_match_keys"})}

    def real_runs_of(self, dry_run: Job) -> QuerySet[Job]:
        """The real imports of a dry run's file, with any profile."""
        return Job.objects.filter(params__upload=dry_run.params["upload"], params__dry_run=False)

    def undo_params(self, job: Job) -> dict[str, Any]:
        return super().undo_params(job) | {"file": job.params["file"]}

    def detail_context(self, job: Job, request: HttpRequest) -> dict[str, Any]:
        name = job.params.get("record_set")
        record_set = RecordSet.objects.named(name).first() if name else None
        return super().detail_context(job, request) | {"profile": profile_of(job.params), "record_set": record_set}

    def annotate(self, job: Job, rows: Sequence[reading.Row]) -> None:
        super().annotate(job, rows)
        originals.add_excerpts(job, rows)

    def entry_context(self, job: Job, entry: LogEntry) -> dict[str, Any]:
        if not entry.original:
            return {}
        context: dict[str, Any] = {"original_url": reverse("imports:original", args=[job.pk, entry.position])}
        [frame] = unpack(bytes(entry.original))
        if entry.outcome != Outcome.FAILED:
            with suppress(RecordError):
                record = parse(frame, job.params["encoding"], job.params["repair_double_encoding"]).record
                return context | {"incoming": record}
        context["unreadable"] = rejects.as_text(frame)
        return context

    def logged_records(self, job: Job) -> QuerySet[Record]:
        """The stored records that the file's records stand for, changed or not."""
        if job.params["dry_run"]:
            return Record.objects.none()
        return Record.objects.filter(id__in=RawSQL(_LOADED, [job.pk] * _LOADED.count("%s")))


@register
class UndoImport(UndoEdit):
    name = "undo_import"
    label = "Undo of a MARC import"
