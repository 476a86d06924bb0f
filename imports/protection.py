"""The fields of stored bibs that authority control must leave alone."""

from collections.abc import Collection
from dataclasses import dataclass

from catalog.sql import NUMBERS, numbers
from common.bulk import fetch
from imports.models import Outcome
from imports.profiles.merging import protector
from imports.profiles.specs import ActionSpec, JobSpec
from jobs.models import Job

# The import that last created or updated each bib. Corrections, undos and restored versions do not count.
_LOADED_BY = f"""
    SELECT bib_id, job_id FROM unnest({NUMBERS}) AS bib_id, LATERAL (
        SELECT job_id FROM (
            SELECT job_id, version FROM catalog_record WHERE id = bib_id
            UNION ALL SELECT job_id, version FROM catalog_recordversion WHERE record_id = bib_id
        ) AS written
        WHERE EXISTS (
            SELECT FROM imports_logentry
            WHERE job_id = written.job_id AND record_id = bib_id AND new_version = written.version
              AND outcome || '' IN ('{Outcome.CREATED}', '{Outcome.UPDATED}')
            OFFSET 0
        ) AND job_id <> ALL({NUMBERS})
        ORDER BY version DESC LIMIT 1
    ) AS latest
"""


@dataclass(frozen=True)
class Protection:
    """A profile's test for protected fields, in a form that can be compared, and sent to another process."""

    action: ActionSpec

    def __call__(self, tag: str, content: str) -> bool:
        return bool(self.action.protections) and protector(self.action)(tag, content)


def protections_of(bib_ids: Collection[int]) -> dict[int, Protection]:
    """A bib keeps the protections of the import that last created or updated it, unless that was undone."""
    protecting = Job.objects.filter(kind="import_marc", params__profile__action__protections__0__isnull=False)
    if not protecting.exists():
        return {}
    undone = Job.objects.filter(kind="undo_import").values_list("params__job", flat=True)
    loaded_by = dict(fetch(_LOADED_BY, [numbers(bib_ids), numbers(undone)], indexed=True))
    profiles = protecting.filter(pk__in=set(loaded_by.values())).values_list("pk", "params__profile")
    tests = {job_id: Protection(JobSpec.model_validate(profile).action) for job_id, profile in profiles}
    return {bib_id: tests[job_id] for bib_id, job_id in loaded_by.items() if job_id in tests}
