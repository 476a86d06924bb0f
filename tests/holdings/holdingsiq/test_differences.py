"""Where the library's settings differ from EBSCO's."""

import csv
import io
from importlib import import_module

import pytest

from common.bulk import execute
from holdings.annotating import customise
from holdings.holdingsiq import differences
from holdings.holdingsiq.jobs import FetchDetails
from holdings.holdingsiq.models import FetchedPackage
from holdings.models import AccessStatusType, Holding, Package
from holdings.versions import change_package
from jobs.models import Job
from tests.holdings.holdingsiq.support import sync
from tests.support import files_of

BADGE = "Differs from EBSCO"


@pytest.fixture
def package(loaded):
    return Package.objects.get(number="2001")


@pytest.fixture
def holding(package):
    return Holding.objects.get(package=package, key="100008")


def settings_that_differ():
    return [row[4:] for row in differences.report_rows()]


def test_the_report_has_each_setting_that_differs_and_no_other(loaded, package, holding, work, api_for, librarian):
    change_package(package, proxy="local", hidden=True)
    customise(holding, selected=True, hidden=True, proxy="EZProxy", coverage_statement="=Special issues")
    work(FetchDetails.start(loaded, [package.folio_id], None))

    started = api_for(librarian).post("/api/exports/ebsco-differences", {}, "application/json")

    [data] = files_of(work(Job.objects.get(pk=started.json()["id"]))).values()
    names, title = [package.provider.name, package.name, "11-2001"], [holding.publication_title, "100008"]
    assert list(csv.reader(io.StringIO(data.decode("utf-8-sig")))) == [
        ["Provider", "Package", "Package Id", "Title", "Title Id", "Setting", "Here", "At EBSCO"],
        [*names, "", "", "Hidden", "Yes", "No"],
        [*names, "", "", "Proxy", "local", "EZProxy"],
        [*names, *title, "Hidden", "Yes", "No"],
        [*names, *title, "Coverage statement", "'=Special issues", "None"],
    ]


def test_what_only_a_fetch_can_tell_is_listed_until_it_is_known_to_agree(loaded, package, holding, work):
    change_package(package, proxy="EZProxy")
    customise(holding, proxy="EZProxy")
    assert settings_that_differ() == [(key, "Proxy", "EZProxy", "[not fetched]") for key in ("", "100008")]
    work(FetchDetails.start(loaded, [package.folio_id], None))
    assert (settings_that_differ(), differences.titles().count()) == ([], 0)


def test_a_selection_stops_differing_once_ebsco_has_it_too(simulator, loaded, work):
    work(FetchDetails.start(loaded, ["10-2008"], None))
    package = Package.objects.get(number="2008")
    change_package(package, selected=True)
    customise(holding := package.holdings.get(key=simulator.vendor.title_at(44).id), selected=True)
    assert settings_that_differ() == [(key, "Selected", "Yes", "No") for key in ("", holding.key)]
    simulator.vendor.select(44)
    sync(loaded)
    assert settings_that_differ() == []


def test_the_package_has_a_badge_that_leads_to_the_report(package, holding, client_for, staff):
    client = client_for(staff)
    assert BADGE not in client.get(package.get_absolute_url()).text
    customise(holding, selected=False)
    assert BADGE in client.get(package.get_absolute_url()).text
    for package_id, expected in ((package.pk, [holding]), ("", [holding]), (Package.objects.get(number="2000").pk, [])):
        page = client.get("/holdingsiq/differences/", {"package": package_id})
        assert page.context["rows"] == [(package, each, ("Selected", "No", "Yes")) for each in expected]


def test_an_upgrade_keeps_what_earlier_fetches_learnt(loaded, package, work):
    work(FetchDetails.start(loaded, [package.folio_id], None))
    change_package(package, content_type="Print")
    FetchedPackage.objects.all().delete()
    execute(import_module("holdings.holdingsiq.migrations.0002_fetched_packages_and_renamings")._EARLIER_FETCHES)
    change_package(package, proxy="local")
    assert settings_that_differ() == [("", "Proxy", "local", "EZProxy"), ("", "Content type", "Print", "[not fetched]")]


def test_a_fetch_does_not_call_the_librarys_own_proxy_inherited(loaded, package, work):
    change_package(package, proxy="local")
    work(FetchDetails.start(loaded, [package.folio_id], None))
    package.refresh_from_db()
    assert (package.proxy, package.proxy_inherited) == ("local", False)


@pytest.mark.parametrize(("is_fetched", "proxy"), [(False, ""), (True, "EZProxy")])
def test_following_the_vendor_again_restores_its_values(loaded, package, work, api_for, librarian, is_fetched, proxy):
    if is_fetched:
        work(FetchDetails.start(loaded, [package.folio_id], None))
    trial = AccessStatusType.objects.create(name="Trial")
    change_package(package, selected=False, hidden=True, proxy="local", access_status=trial)

    api_for(librarian).patch(f"/api/packages/{package.pk}", {"follow_vendor": True}, "application/json")
    sync(loaded)

    stored = Package.objects.values_list("selected", "hidden", "proxy", "access_status", "edited_fields")
    assert stored.get(pk=package.pk) == (True, False, proxy, trial.pk, [])


def test_embargoes_that_differ_are_in_words(holding):
    Holding.objects.filter(pk=holding.pk).update(managed_embargo="R2Y")
    customise(holding, custom_embargo="1 Years")
    assert settings_that_differ() == [("100008", "Embargo", "1 Year", "on all but the latest 2 Years")]
