from common.env import env

# A scheduled sync reuses a snapshot that no sync here has used, if it is at most this old. 0 never does.
HOLDINGSIQ_REUSE_MINUTES = env.int("KBAPP_HOLDINGSIQ_REUSE_MINUTES", 60)

# A sync that would withdraw more than this share of a connection's holdings waits for an admin.
HOLDINGSIQ_REVIEW_PERCENT = env.int("KBAPP_HOLDINGSIQ_REVIEW_PERCENT", 20)

# How long a sync waits for the vendor to build a snapshot or a delta.
HOLDINGSIQ_WAIT_MINUTES = env.int("KBAPP_HOLDINGSIQ_WAIT_MINUTES", 120)

# Rows in a page. The vendor allows 4,000, and finding out what its offsets mean takes a few.
HOLDINGSIQ_PAGE_SIZE = min(max(env.int("KBAPP_HOLDINGSIQ_PAGE_SIZE", 4000), 10), 4000)

# How long a job's request may go without an answer before it is tried again.
HOLDINGSIQ_TIMEOUT_SECONDS = env.float("KBAPP_HOLDINGSIQ_TIMEOUT_SECONDS", 60)
