"""The fields of stored bibs that authority control must leave alone."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from catalog.edits.models import Edit, Outcome
from catalog.edits.patterns import FieldPattern, FieldTest, any_of
from catalog.sql import NUMBERS, numbers
from catalog.store.relations import VERSIONS
from common.bulk import fetch

# The job that last created or updated each bib, and is not undone. OFFSET 0 is an optimisation fence.
_LOADED_BY = f"""
    SELECT bib_id, job_id FROM unnest({NUMBERS}) AS bib_id, LATERAL (
        SELECT job_id FROM {VERSIONS} AS written JOIN edits_edit USING (job_id)
        WHERE record_id = bib_id AND undone_by IS NULL AND nature = '{Edit.Nature.CHANGE}' AND NOT deleted
          AND NOT EXISTS (
            SELECT FROM imports_logentry
            WHERE job_id = written.job_id AND record_id = bib_id AND new_version = written.version
              AND outcome || '' = '{Outcome.CORRECTED}'
            OFFSET 0
        )
        ORDER BY version DESC LIMIT 1
    ) AS latest
"""
_test_for = lru_cache(maxsize=64)(any_of)


@dataclass(frozen=True)
class Protection:
    """A test for protected fields that can be compared, and sent to another process."""

    patterns: tuple[FieldPattern, ...]

    @classmethod
    def of(cls, edit: Edit) -> "Protection":
        return cls(tuple(map(FieldPattern.model_validate, edit.protections)))

    def __call__(self, tag: str, content: str) -> bool:
        return _test_for(self.patterns)(tag, content)


def protections_of(edit: Edit, bib_ids: Collection[int]) -> dict[int, list[FieldTest]]:
    """By bib, the running job's own protections and those of the job that loaded the bib."""
    own: list[FieldTest] = [Protection.of(edit)] if edit.protections else []
    found = dict.fromkeys(bib_ids, own) if own else {}
    protecting = Edit.objects.exclude(protections=[])
    if protecting.exists():
        loaded_by = dict(fetch(_LOADED_BY, [numbers(bib_ids)], indexed=True))
        tests = {each.pk: Protection.of(each) for each in protecting.filter(pk__in=set(loaded_by.values()))}
        found |= {bib_id: [*own, tests[job_id]] for bib_id, job_id in loaded_by.items() if job_id in tests}
    return found
