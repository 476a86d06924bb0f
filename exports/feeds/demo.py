"""A stream for a discovery index, and a package's changes delivered to a folder each week."""

from django.db import transaction

from accounts.models import User
from changes.models import Stream
from common.api import valid
from exports.eholdings.jobs import ExportHoldings
from exports.eholdings.selection import Selection
from exports.feeds import items, saved
from exports.feeds.destinations import outbox
from exports.feeds.destinations.forms import DestinationForm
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
    form = DestinationForm.with_changes({"url": "subject-librarians"}, schedule, admin)
    with transaction.atomic():
        sending = outbox.send_now(valid(form).save(), admin, after=saved.run_now(schedule, admin))
    wait(sending)
    # So that there is something pending.
    tag_holdings(package.holdings.values_list("pk", flat=True)[:3], add=["Reading list"])
