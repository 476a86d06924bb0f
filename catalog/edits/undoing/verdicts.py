"""Which version an undo takes one record back to. Nothing here reads the database.

A record's *base* is its latest version that somebody still wants: one by a person or by a job that is not undone, or
one that such a job confirmed. Corrections never make a base, since they can be worked out again. The record goes back
to just before the first undone version above its base. So undoing jobs in any order ends in the same place.
"""

from collections.abc import Container, Mapping, Sequence

from msgspec import Struct

from catalog.store.lookups import Stamp

# In a claim, in place of a version: a job matched the record and left it alone, and would otherwise have created it.
EXISTENCE = 0


class Jobs(Struct):
    # The job to undo, and those that go with it.
    own: Container[int | None]
    # Those, and the jobs that were undone before.
    undone: Container[int | None]
    undos: Container[int | None]
    # Their corrections cannot be worked out again, so they make a base like any change.
    divisions: Container[int | None]


class Verdict(Struct, gc=False):
    # The version to restore: 0 to remove the record, or None to leave it.
    target: int | None = None
    # Why some of the job's own versions stay.
    spared_because: str = ""


def judge(versions: Sequence[Stamp], jobs: Jobs, claims: Mapping[int, int], corrections: Container[int]) -> Verdict:
    """`claims` gives the job that confirmed each version, and `corrections` the versions that are corrections."""
    base, claimant = 0, None
    for version in reversed(versions):
        claimant = claimant or claims.get(version.number)
        if version.number in corrections and not (version.job_id in jobs.divisions and _stands(version, jobs)):
            continue
        if version.undone or claimant or _stands(version, jobs):
            base = version.number
            break
    above = versions[base:]
    is_removed = not base or versions[base - 1].undone
    if not (is_removed or _has_own(above, jobs)) and _has_own(versions[:base], jobs):
        return Verdict(spared_because=_why(versions[base - 1], jobs, claimant))
    first = next((each.number for each in above if each.job_id in jobs.undone), None)
    if first is None:
        return Verdict()
    if not is_removed or first > base + 1:
        return Verdict(first - 1)
    return Verdict(first, _has_it_too(claims[EXISTENCE])) if EXISTENCE in claims else Verdict(0)


def _has_own(versions: Sequence[Stamp], jobs: Jobs) -> bool:
    return any(each.job_id in jobs.own for each in versions)


def _stands(version: Stamp, jobs: Jobs) -> bool:
    return version.job_id not in jobs.undone and version.job_id not in jobs.undos


def _why(base: Stamp, jobs: Jobs, claimant: int | None) -> str:
    if claimant and not _stands(base, jobs):
        return _has_it_too(claimant)
    return f"It has been changed since, last by {f'job {base.job_id}' if base.job_id else 'a person'}."


def _has_it_too(job_id: int) -> str:
    return f"Job {job_id} had this record too, and has not been undone."
