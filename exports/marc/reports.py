"""The files that account for an export: what was left out, and what each file holds."""

from collections.abc import Iterator
from typing import Any

import orjson

from common.spreadsheet import write_csv
from exports.marc.models import Problem
from jobs.run import Run

MANIFEST = "manifest.json"
REPORT = "not-exported.csv"
PROBLEMS_ON_PAGE = 20
BATCH_SIZE = 20_000


def write_report(run: Run) -> None:
    problems = Problem.objects.filter(job_id=run.job.pk).order_by("position")
    first = list(problems.values("sheet", "line", "text", "outcome", "reason")[:PROBLEMS_ON_PAGE])
    if not first:
        return

    def rows() -> Iterator[tuple[Any, ...]]:
        # By ranges: with LIMIT, a planner that knows nothing yet of these rows sorts all the rest for each batch.
        for start in range(0, run.job.total, BATCH_SIZE):
            run.progress(stage="Writing the report")
            batch = problems.filter(position__gte=start, position__lt=start + BATCH_SIZE)
            yield from batch.values_list("line", "text", "outcome", "reason", "sheet")

    with run.file(REPORT) as file:
        file.rows = write_csv(file.out, ["Line", "ID", "Outcome", "Reason", "Sheet or file"], rows())
    with run.step() as step:
        step.result["problems"] = first


def write_manifest(run: Run) -> None:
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
