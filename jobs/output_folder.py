"""Copies a job's files into a command's --output folder, which other commands may be writing to as well."""

import filecmp
from pathlib import Path
from uuid import uuid4

from django.db import transaction

from common import bulk
from common.env import STARTED_AT
from jobs import keeping, storage
from jobs.models import Job, JobFile


def copy(job: Job, folder: Path) -> list[Path]:
    drafts = {file: folder / f".{uuid4().hex}.part" for file in job.downloads}
    try:
        for file, draft in drafts.items():
            with draft.open("wb") as out:
                out.writelines(storage.backend().chunks(file.key))
        with transaction.atomic():
            bulk.advisory_lock("output folders")
            targets = _targets(job, folder, drafts)
            keeping.note_downloaded(drafts)
            return [draft.replace(target) for draft, target in zip(drafts.values(), targets, strict=True)]
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _targets(job: Job, folder: Path, drafts: dict[JobFile, Path]) -> list[Path]:
    targets = [folder / file.name for file in drafts]
    if not any(_is_taken(folder / file.name, file, draft) for file, draft in drafts.items()):
        return targets
    if all(map(_is_dated, drafts)):
        return [target.with_stem(f"{target.stem}_job_{job.pk}") for target in targets]
    # These keep their names, by which a manifest may list them.
    (folder := folder / f"job_{job.pk}").mkdir(exist_ok=True)
    return [folder / file.name for file in drafts]


def _is_taken(target: Path, file: JobFile, draft: Path) -> bool:
    """Whether the target must not be overwritten: it is newer than this command, or dated and different."""
    if not target.exists():
        return False
    if target.stat().st_mtime >= STARTED_AT:
        return True
    return _is_dated(file) and not filecmp.cmp(target, draft, shallow=False)


def _is_dated(file: JobFile) -> bool:
    return file.short_name != file.name
