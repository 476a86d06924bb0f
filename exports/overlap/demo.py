"""An overlap report, so that the Export manager has one to open."""

from accounts.models import User
from exports.overlap.forms import OverlapParams
from exports.overlap.jobs import ExportOverlap
from holdings.models import Package
from jobs.submit import submit
from jobs.waiting import wait


def load(admin: User) -> None:
    package = Package.objects.filter(provider__source=None).earliest("pk")
    wait(submit(ExportOverlap, OverlapParams(package=package.pk, kept=[]), admin))
