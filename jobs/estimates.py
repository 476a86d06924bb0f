"""How long a job will take, judged by earlier ones."""

from math import log

from jobs.models import COMPLETED, Job

# Until there is a job to judge by.
ASSUMED_ROWS_A_SECOND = 20_000


def seconds(job: Job, rows: int, like: tuple[str, ...] = ()) -> float:
    """Scale the time of the recent job nearest in size, among those that share the parameters named in `like`."""
    same = {f"params__{name}": job.params[name] for name in like}
    recent = Job.objects.filter(kind=job.kind, status__in=COMPLETED, **same).only("counts", "started_at", "ended_at")
    runs = [
        (each.total, (each.ended_at - each.started_at).total_seconds())
        for each in recent.order_by("-pk")[:50]
        if each.total and each.started_at and each.ended_at
    ]
    if not runs:
        return rows / ASSUMED_ROWS_A_SECOND
    size, took = min(runs, key=lambda run: abs(log(run[0] / max(rows, 1))))
    # Much of a small job's time is a fixed cost, which does not grow with the rows.
    fixed = min(0.2, 0.9 * min(took for _, took in runs))
    return fixed + (took - fixed) * rows / size
