"""What pages and the API both do to a connection."""

from django.db import transaction
from django.db.models import QuerySet

from accounts import audit
from accounts.models import User
from common.errors import InputError
from holdings.holdingsiq import calling
from holdings.holdingsiq.client import catalogue, reports
from holdings.holdingsiq.client.errors import AccessRefusedError, NotFoundError
from holdings.holdingsiq.forms import FetchForm, VendorSearchForm
from holdings.holdingsiq.jobs import FetchDetails
from holdings.holdingsiq.models import Connection
from holdings.models import Package
from jobs.models import Job

RESULTS_IN_A_PAGE = 25


def offers_deltas(connection: Connection) -> bool:
    """Test the connection, raising InputError if it does not work."""
    with calling.for_page(connection) as http:
        reports.check_credentials(http)
        try:
            reports.transactions(http)
        except (AccessRefusedError, NotFoundError):
            return False
    return True


@transaction.atomic
def remove(connection: Connection, user: User) -> None:
    """Forget the key and stop syncing. The holdings stay."""
    if job := connection.unfinished_jobs.first():
        raise InputError(f"{job} is still using this connection. Cancel it, or wait for it to end.")
    audit.record(user, "Removed connection", connection)
    if connection.schedule:
        connection.schedule.delete()
    connection.delete()


def search(form: VendorSearchForm) -> catalogue.Found[catalogue.Package] | catalogue.Found[catalogue.Title]:
    text, among, selection, page = (form.cleaned_data[name] for name in ("q", "among", "selection", "page"))
    with calling.for_page(form.cleaned_data["connection"]) as http:
        if among == form.PACKAGES:
            return catalogue.search_packages(http, text, selection, page, RESULTS_IN_A_PAGE)
        return catalogue.search_titles(http, text, among, selection, page, RESULTS_IN_A_PAGE)


def fetch(form: FetchForm, user: User) -> Job:
    given = form.cleaned_data
    return FetchDetails.start(given["connection"], [f"{given['provider']}-{given['package']}"], user)


def from_vendor(package_ids: list[int]) -> QuerySet[Package]:
    """Those of these packages that a connection supplies."""
    packages = Package.objects.filter(pk__in=package_ids, provider__source__connection__isnull=False)
    return packages.select_related("provider__source__connection", "fetched").order_by("sort_name")


def refresh_details(packages: list[Package], user: User) -> list[Job]:
    connections = Connection.objects.filter(source__in={package.provider.source_id for package in packages})
    return [
        FetchDetails.start(
            connection,
            [each.folio_id for each in packages if each.provider.source_id == connection.source_id],
            user,
        )
        for connection in connections
    ]
