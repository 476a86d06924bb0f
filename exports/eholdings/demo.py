"""A finished export, so that the Export manager has files to download."""

from accounts.models import User
from exports.eholdings.fields import PACKAGE_FIELDS, TITLE_FIELDS
from exports.eholdings.jobs import ExportHoldings
from exports.eholdings.selection import Selection
from holdings.models import Package
from jobs.submit import submit
from jobs.waiting import wait


def load(admin: User) -> None:
    package = Package.objects.earliest("pk")
    selection = Selection("csv", [package.pk], package_fields=list(PACKAGE_FIELDS), title_fields=list(TITLE_FIELDS))
    wait(submit(ExportHoldings, selection.params(), admin))
