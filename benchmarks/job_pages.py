"""The home page and the Export manager, over years of jobs."""

from datetime import timedelta

from django.utils import timezone

from benchmarks.harness import SMALL, Bench, benchmark
from benchmarks.holdings_data import load, vocabulary
from benchmarks.pages import Groups, after, report_idle
from common import bulk
from jobs.models import Job, Status


@benchmark
def export_manager(bench: Bench) -> None:
    for count in (bench.part(10) // 10, bench.part(10)):
        report_idle(bench, count, groups(bench, count))


def groups(bench: Bench, count: int) -> Groups:
    oldest = _old_jobs(bench, count)
    day, deep = timezone.localdate(oldest.created_at), after(Job.objects.filter(pk__lt=oldest.pk + 9), "-id")
    queries = ["", deep, f"q={oldest.pk}", "q=xylophone", "status=failed", "type=Tagging", "files=yes"]
    queries += ["user=admin", f"since={day}&until={day}", f"until={day}&status=cancelled"]
    lists = [f"{path}?{query}" for path in ("/jobs/", "/api/jobs") for query in queries]
    return {
        "Export manager": [*lists, oldest.get_absolute_url(), f"/api/jobs/{oldest.pk}"],
        "Home, status, audit trail and profiles": ["/", "/status/", "/accounts/audit/", "/profiles/"],
    }


def _old_jobs(bench: Bench, count: int) -> Job:
    """Copy a real job until there are this many, one for each half hour, of which one in fifty failed."""
    real, now, admin = load(bench, SMALL).job, timezone.now(), bench.admin
    old = Job.objects.filter(description__startswith="Old ")

    def old_job(age: int) -> Job:
        return Job(
            description=f"Old {vocabulary()[age % 5000]} Collection",
            status=Status.SUCCESSFUL if age % 50 else Status.FAILED,
            created_by=admin,
            **{name: getattr(real, name) for name in ("kind", "params", "counts", "result")},
            **dict.fromkeys(("created_at", "started_at", "ended_at"), now - timedelta(minutes=30 * age)),
        )

    for ages in bulk.batched(range(count, old.count(), -1), 5000):
        Job.objects.bulk_create(map(old_job, ages))
    bulk.execute("ANALYZE jobs_job")  # As years of running would have.
    return old.earliest("created_at")
