"""For apps that keep their own data about a job's changes. Both are sent inside the undo's transaction."""

from django.dispatch import Signal

# With `versions`: by record id, the version that it has gone back to, or 0 if it was removed.
records_restored = Signal()
# With `job_id`, once all of that job's records have been seen to. A receiver answers with entries for the log.
job_undone = Signal()
