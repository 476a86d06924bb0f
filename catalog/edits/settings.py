import os

from common.env import env

# Processes that parse and index records for each large job that changes them. With 0, the worker does it alone.
IMPORT_PROCESSES = env.int("KBAPP_IMPORT_PROCESSES", min(os.cpu_count() or 1, 3))
