from common.env import env

# A MARC export is made in parts of this many records, each by whichever worker is free.
MARC_PART_RECORDS = env.int("KBAPP_MARC_PART_RECORDS", 100_000)
# A part that would pass this size continues in another file.
MARC_FILE_BYTES = env.int("KBAPP_MARC_FILE_MB", 1024) * 1024**2
# The longest ID list that an export accepts.
MARC_MAX_IDS = env.int("KBAPP_MARC_MAX_IDS", 50_000_000)
