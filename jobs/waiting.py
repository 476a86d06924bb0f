import time
from collections.abc import Callable

from jobs.models import Job


def wait(job: Job, watch: Callable[[Job], object] = id) -> Job:
    """Wait until the job has ended or needs a decision, showing it to `watch` at each look."""
    pause = 0.01
    job.refresh_from_db()
    while job.is_active:
        watch(job)
        time.sleep(pause)
        pause = min(pause * 1.2, 0.2)
        job.refresh_from_db()
    return job
