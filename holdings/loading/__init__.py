"""The one way in for holdings, shared by KBART loads and HoldingsIQ syncs.

load = Load(job.pk)
load.stage(rows)                      # any number of times, each in its own transaction
with transaction.atomic():
    comparison = load.compare(Scope())
    load.publish(comparison)          # or don't, and nothing has changed
load.discard()
"""

from holdings.loading.comparing import Comparison, PackageCounts, Scope
from holdings.loading.load import Load
from holdings.loading.packages import PackageName, package_named
from holdings.loading.staging import SourceRow
from holdings.loading.stored import stored_rows

__all__ = [
    "Comparison",
    "Load",
    "PackageCounts",
    "PackageName",
    "Scope",
    "SourceRow",
    "package_named",
    "stored_rows",
]
