import logging
from contextvars import ContextVar

current_job: ContextVar[int | None] = ContextVar("current_job", default=None)


class AddJobId(logging.Filter):
    """Puts the running job's id on every log line, whichever module writes it."""

    def filter(self, record: logging.LogRecord) -> bool:
        job = current_job.get()
        record.job = f" job={job}" if job else ""
        return True
