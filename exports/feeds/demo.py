"""A stream for a discovery index, and a weekly export of one package's changes."""

from accounts.models import User
from changes.models import Stream
from exports.eholdings.jobs import ExportHoldings
from exports.eholdings.selection import Selection
from exports.feeds import items, saved
from holdings.annotating import tag_holdings
from holdings.models import Package
from jobs.models import Schedule
from jobs.waiting import wait


def load(admin: User) -> None:
    Stream.objects.create(name="Discovery index", items=items.Records.name)
    package = Package.objects.filter(provider__source=None, title_count__gt=0).earliest("pk")
    fields = ["titleName", "ISSNPrint", "ISSNOnline", "managedCoverage", "url", "titleTags"]
    export = saved.Export(ExportHoldings.name, dict(Selection("csv", [package.pk], title_fields=fields).params()))
    schedule = Schedule(name="Weekly list for subject librarians", cron="0 6 * * 1", owner=admin)
    saved.save(schedule, export, admin, only_changes=True)
    wait(saved.run_now(schedule, admin))
    # So that the streams page has something pending.
    tag_holdings(package.holdings.values_list("pk", flat=True)[:3], add=["Reading list"])
