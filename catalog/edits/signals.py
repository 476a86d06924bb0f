"""For apps that keep their own data about a job's changes. Each is sent inside the sender's transaction."""

from django.dispatch import Signal

# With `versions`: by record id, the version that it has gone back to, or 0 if it was removed.
records_restored = Signal()
# With `job_id`, once all of that job's records have been seen to. A receiver answers with entries for the log.
job_undone = Signal()
# With `pasts`, a `pruning.versions.Past` by record id. A receiver answers with the ids and versions that it needs.
versions_pruning = Signal()
