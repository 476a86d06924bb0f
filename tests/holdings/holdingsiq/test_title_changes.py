from django.utils import timezone

from holdings.history.jobs import ExportTitleChanges
from holdings.history.selection import History
from holdings.holdingsiq.models import Renaming
from holdings.models import Package
from tests.holdings.holdingsiq.support import sync
from tests.support import files_of


def test_a_renamed_package_is_in_title_changes_and_its_download(simulator, loaded, client_for, staff, work):
    old = simulator.vendor.package(0).name
    simulator.vendor.rename_package(0)
    job, package, client = sync(loaded), Package.objects.get(number="2000"), client_for(staff)

    other = Package.objects.get(number="2001")
    queries = [{}, {"package": package.pk}, {"package": other.pk}, {"kind": "withdrawn"}]
    assert [f'"Was">{old}<' in client.get("/title-changes/", each).text for each in queries] == [
        True,
        True,
        False,
        False,
    ]
    [data] = files_of(work(ExportTitleChanges.start(History(job=job.pk), None))).values()
    when = f"{timezone.localtime(Renaming.objects.get().renamed_at):%Y-%m-%d %H:%M}"
    assert data.decode().splitlines()[1:] == [
        f"{job.pk},{when},Renamed,{package.provider},{package},,,,,package_name,{old},{package}"
    ]
