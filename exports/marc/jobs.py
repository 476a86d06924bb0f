from collections.abc import Iterator
from itertools import chain
from typing import Any

from django.conf import settings
from django.http import HttpRequest

from accounts.roles import Role
from catalog.edits import rules
from catalog.marc.formats import FORMATS
from catalog.search import choosing
from catalog.search.models import NOUNS
from catalog.store.moments import Moment
from catalog.store.reading import Ids
from common.spreadsheet import write_csv
from common.xlsx import write_workbook
from exports.marc import columns, fetching, reports, selection
from exports.marc.forms import FORMAT_LABELS
from exports.marc.params import ExportParams
from exports.marc.profiles import rewriter, with_current_rules
from exports.marc.writing import OVERSIZE_SUFFIX, RecordWriter
from jobs.kinds import JobKind, Params, register
from jobs.models import Job
from jobs.run import Run, WaitForParts

SMALL_JOB_RECORDS = 20_000
SMALL_TABLE_RECORDS = 5_000


@register
class ExportMarc(JobKind[ExportParams]):
    """Its parameters come from `forms.ExportForm.params`."""

    name = "export_marc"
    label = "MARC export"
    role = Role.LIBRARIAN
    is_export = True
    parts_share_a_process = True
    outcomes = ("exported", "duplicate", "invalid", "not_found", "failed")
    error_outcomes = ("invalid", "not_found", "failed")
    detail_template = "marc_exports/job.html"

    def describe(self, params: ExportParams) -> str:
        return choosing.describe(params)

    def parameters(self, params: ExportParams) -> dict[str, Any]:
        left_out = params["dropped_tags"] + ["999 ff"] * params["drop_identifiers"]
        shown = {
            "Format": FORMAT_LABELS[params["format"]],
            "Columns": ", ".join(columns.headings(params.get("columns", []))),
            "Export profile": params["profile"],
            "Fields left out": ", ".join(left_out),
            **rules.numbered(params.get("rules", ())),
        }
        return choosing.parameters(params) | {label: value for label, value in shown.items() if value}

    def params_again(self, job: Job) -> Params:
        return dict(with_current_rules(job.params))

    def is_large(self, params: ExportParams) -> bool:
        return choosing.is_large(params, SMALL_TABLE_RECORDS if "columns" in params else SMALL_JOB_RECORDS)

    def run(self, run: Run[ExportParams]) -> None:
        if run.job.schedule_id and not run.checkpoint:
            with run.step() as step:
                run.params = with_current_rules(run.params)
                Job.objects.filter(pk=run.job.pk).update(params=run.params)
                step.checkpoint["has_current_rules"] = True
        if not run.checkpoint.get("all_selected"):
            selection.select(run)
            with run.step() as step:
                step.checkpoint["all_selected"] = True
        run.progress(total=run.checkpoint.get("selected", 0), stage="Writing the records")
        if not run.checkpoint.get("written"):
            last = run.checkpoint.get("part", 1)
            self._write(run, last, Moment(run.checkpoint.get("moment", 0)), numbered=last > 1)
        if run.job.counts["exported"] < run.checkpoint.get("selected", 0):
            raise WaitForParts
        reports.write_reports(run)
        reports.write_manifest(run)

    def run_part(self, run: Run[ExportParams]) -> None:
        if not run.checkpoint.get("written"):
            self._write(run, run.args["part"], Moment(run.args.get("moment", 0)), numbered=True)

    def _write(self, run: Run[ExportParams], part: int, moment: Moment, *, numbered: bool) -> None:
        params = run.params
        stem = f"{NOUNS[params['record_type']]}-{run.job.pk}" + (f"-{part:05}" if numbered else "")
        with run.step():  # A killed attempt may have split the part into more files than this one will.
            run.job.files.filter(name__startswith=stem).delete()
        write = self._write_table if "columns" in params else self._write_records
        written = write(run, stem, selection.of_part(run.job.pk, part), moment)
        with run.step() as step:
            step.count(exported=written)
            step.checkpoint["written"] = True

    def _write_records(self, run: Run[ExportParams], stem: str, record_ids: Ids, moment: Moment) -> int:
        written, rewrite = 0, rewriter(run.params)
        with RecordWriter(run.file, stem, FORMATS[run.params["format"]], settings.MARC_FILE_BYTES) as writer:
            for piece in fetching.pieces(record_ids, moment):
                writer.copy(piece, rewrite)
                written += piece.rows
                run.progress(done=written)
        return written

    def _write_table(self, run: Run[ExportParams], stem: str, record_ids: Ids, moment: Moment) -> int:
        params, headings = run.params, columns.headings(run.params["columns"])

        def blocks() -> Iterator[list[list[str]]]:
            rows = columns.blocks(map(int, record_ids), params["columns"], rewriter(params), moment)
            for number, block in enumerate(rows):
                run.progress(done=number * columns.BLOCK_ROWS)
                yield block

        with run.file(f"{stem}.{params['format']}") as file:
            if params["format"] == "xlsx":
                name = NOUNS[params["record_type"]].title()
                write_workbook(file.out, run.folder, name, headings, blocks(), lambda _: run.progress())
            else:
                write_csv(file.out, headings, chain.from_iterable(blocks()))
            file.rows = len(record_ids)
        return len(record_ids)

    def clean_up(self, job: Job) -> None:
        selection.forget(job.pk)

    def detail_context(self, job: Job, request: HttpRequest) -> dict[str, Any]:
        files = list(job.downloads)
        return {
            "side_files": [file for file in files if file.name.endswith(OVERSIZE_SUFFIX)],
            "report": next((file for file in files if file.name == reports.REPORT), None),
            "suppressed": next((file for file in files if file.name == reports.SUPPRESSED_REPORT), None),
        }
