import os

from common.env import env

# Workers that take any job. Two more are kept for small jobs.
WORKERS = max(env.int("KBAPP_WORKERS", min(os.cpu_count() or 1, 4)), 1)
# A job whose worker has been silent for this long is taken up again.
JOB_LEASE_SECONDS = env.float("KBAPP_JOB_LEASE_SECONDS", 20)
# Job files and uploads are purged after this many days.
KEEP_FILES_DAYS = env.float("KBAPP_KEEP_FILES_DAYS", 30)
# Unfinished jobs that one user may have.
MAX_JOBS_PER_USER = env.int("KBAPP_MAX_JOBS_PER_USER", 100)
MAX_UPLOAD_BYTES = env.int("KBAPP_MAX_UPLOAD_MB", 20 * 1024) * 1024**2
