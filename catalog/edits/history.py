"""What authority control and the library have done to records, read from their versions and the logs."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile

from django.db.models import Exists, OuterRef

from catalog import linking
from catalog.edits.models import Edit, LogEntry, Outcome
from catalog.marc import stored
from catalog.marc.record import Field, Record
from catalog.sql import NUMBERS, numbers
from catalog.store import lookups
from common.bulk import fetch
from jobs.models import Job

BATCH_EDIT = "edit_marc"


def correcting_jobs(job_ids: Iterable[int | None]) -> set[int]:
    """Those of these jobs that corrected any bib."""
    corrected = LogEntry.objects.filter(job_id=OuterRef("pk"), outcome=Outcome.CORRECTED)
    return set(Edit.objects.filter(Exists(corrected), pk__in=set(job_ids)).values_list("pk", flat=True))


def corrections_in(histories: dict[int, list[lookups.Stamp]]) -> dict[int, set[int]]:
    """By bib, the versions that only corrected its headings."""
    ids = correcting_jobs(each.job_id for versions in histories.values() for each in versions)
    pairs = {(each.job_id, key) for key, versions in histories.items() for each in versions if each.job_id in ids}
    if not pairs:
        return {}
    statement = f"""
        SELECT wanted.record_id, new_version FROM unnest({NUMBERS}, {NUMBERS}) AS wanted (job_id, record_id), LATERAL (
            SELECT new_version, outcome FROM imports_logentry
            WHERE job_id = wanted.job_id AND record_id = wanted.record_id AND new_version IS NOT NULL OFFSET 0
        ) AS entry
        WHERE outcome = '{Outcome.CORRECTED}'
    """
    found = defaultdict[int, set[int]](set)
    for bib_id, version in fetch(
        statement, [numbers(job or 0 for job, _ in pairs), numbers(key for _, key in pairs)], indexed=True
    ):
        found[bib_id].add(version)
    return found


def corrected_fields(bib_ids: Iterable[int]) -> dict[int, dict[Field, Field]]:
    """By bib, what corrections have made of each field. A division is a librarian's own edit, and is left out."""
    histories = lookups.histories(bib_ids)
    corrections = corrections_in(histories)
    jobs = {each.job_id for bib_id in corrections for each in histories[bib_id]}
    divisions = set(Edit.objects.filter(pk__in=jobs, nature=Edit.Nature.DIVISION).values_list("pk", flat=True))
    steps = sorted(
        (bib_id, number)
        for bib_id, its_own in corrections.items()
        for number in its_own
        if histories[bib_id][number - 1].job_id not in divisions
    )
    latest = {bib_id: histories[bib_id][-1].number for bib_id in corrections}
    wanted = {(bib_id, n) for bib_id, number in steps for n in (number - 1, number, latest[bib_id])}
    contents = lookups.version_contents(wanted)
    pairings = defaultdict[int, list[dict[Field, Field]]](list)
    for bib_id, number in steps:
        pairings[bib_id].append(paired_fields(*(stored.decode(contents[bib_id, n]) for n in (number - 1, number))))
    return {key: _present_forms(each, stored.decode(contents[key, latest[key]])) for key, each in pairings.items()}


def _present_forms(pairings: list[dict[Field, Field]], bib: Record) -> dict[Field, Field]:
    """Of the forms that successive corrections gave each field, the last that the bib has. Later ones were undone."""
    forms: dict[Field, list[Field]] = {}
    for pairs in pairings:
        forms = {old: [old] for old in pairs} | forms
        for its in forms.values():
            its += {pairs[each] for each in its if each in pairs}
    return {old: next((each for each in reversed(its) if each in bib.fields), its[-1]) for old, its in forms.items()}


def paired_fields(before: Record, after: Record) -> dict[Field, Field]:
    """What a correction made of each field that it changed."""
    return {old: new for new, old in linking.earlier_fields(before.fields, after.fields).items() if old}


def deleted_by_library(record_ids: Iterable[int]) -> dict[int, bool]:
    """For each of these deleted records, whether a person or a batch edit deleted it, and not a supplier."""
    deleters = {
        record_id: [*takewhile(lambda version: version.deleted, reversed(versions))][-1].job_id
        for record_id, versions in lookups.histories(record_ids).items()
    }
    edits = Job.objects.filter(pk__in=set(deleters.values()), kind=BATCH_EDIT).values_list("pk", flat=True)
    local = {None, *edits}
    return {record_id: job_id in local for record_id, job_id in deleters.items()}
