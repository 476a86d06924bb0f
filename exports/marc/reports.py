"""The files that account for an export: what was left out, and what each file holds."""

import orjson
from django.db.models import QuerySet

from common.spreadsheet import CsvWriter, csv_blocks
from exports.marc.models import Problem
from exports.marc.params import ExportParams
from exports.marc.selection import SUPPRESSED
from jobs.run import Run

MANIFEST = "manifest.json"
REPORT = "not-exported.csv"
SUPPRESSED_REPORT = "suppressed.csv"
PROBLEMS_ON_PAGE = 20
BATCH_SIZE = 100_000


def write_reports(run: Run[ExportParams]) -> None:
    lines = Problem.objects.filter(job_id=run.job.pk).order_by("position")
    _write_report(run, lines.exclude(outcome=SUPPRESSED.outcome), REPORT, "problems")
    _write_report(run, lines.filter(outcome=SUPPRESSED.outcome), SUPPRESSED_REPORT, "suppressed")


def _write_report(run: Run[ExportParams], problems: QuerySet[Problem], name: str, result: str) -> None:
    first = list(problems.values("sheet", "line", "text", "outcome", "reason")[:PROBLEMS_ON_PAGE])
    if not first:
        return
    with run.file(name) as file:
        writer = CsvWriter(file.out)
        writer.write_row(["Line", "ID", "Outcome", "Reason", "Sheet or file"])
        file.rows = 0
        # By ranges, since a planner that knows nothing yet of these rows would sort them all.
        for start in range(0, run.job.total, BATCH_SIZE):
            run.progress(stage="Writing the report")
            batch = problems.filter(position__gte=start, position__lt=start + BATCH_SIZE)
            rows = batch.values_list("line", "text", "outcome", "reason", "sheet")
            with csv_blocks(*rows.query.sql_with_params()) as blocks:
                for lines in blocks:
                    writer.write_encoded(lines)
                    file.rows += len(lines)
    with run.step() as step:
        step.result[result] = first


def write_manifest(run: Run[ExportParams]) -> None:
    job = run.job
    files = sorted(job.files.exclude(name=MANIFEST), key=lambda file: file.name)
    manifest = {
        "job": job.pk,
        "description": job.description,
        "format": job.params["format"],
        "total": job.total,
        "counts": job.outcomes,
        "files": [{"name": file.name, "rows": file.rows, "bytes": file.size, "sha256": file.sha256} for file in files],
    }
    with run.file(MANIFEST) as file:
        file.out.write(orjson.dumps(manifest, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
