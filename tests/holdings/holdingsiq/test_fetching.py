"""Live search, and fetching packages with their details."""

import pytest

from holdings.effective import EFFECTIVE
from holdings.holdingsiq import calling
from holdings.holdingsiq.client import catalogue
from holdings.holdingsiq.client.errors import BadRequestError
from holdings.holdingsiq.jobs import FetchDetails
from holdings.holdingsiq.simulator import Fault
from holdings.models import Holding, HoldingDetails, Package
from jobs.models import Job
from tests.holdings.holdingsiq.support import at_vendor, held, one_turn, requests_like, sync, versions

PARTLY_SELECTED = "11-2001"  # places 8 to 10, of which 9 is not selected
UNSELECTED = "10-2008"  # places 44 to 51


@pytest.fixture
def fetch(loaded, work):
    return lambda *packages: work(FetchDetails.start(loaded, list(packages), None))


def details_of(number):
    found = HoldingDetails.objects.filter(holding__package__number=number).order_by("holding__key")
    return list(found.values_list("holding__key", "holding__held", "subjects", "contributors", "proxy"))


def expected_details(simulator, places):
    titles = {place: simulator.vendor.title_at(place) for place in places}
    return sorted(
        (
            str(title.id),
            simulator.vendor.is_selected(place),
            title.subject,
            title.author and f"{title.author} (Author)",
            "EZProxy",
        )
        for place, title in titles.items()
    )


def test_a_fetch_adds_details_and_unselected_titles_and_leaves_held_rows_alone(simulator, loaded, fetch):
    job = fetch(PARTLY_SELECTED, UNSELECTED)
    assert (job.status, job.counts) == ("successful", {"fetched": 11, "not_found": 0})
    assert details_of("2001") == expected_details(simulator, range(8, 11))
    assert details_of("2008") == expected_details(simulator, range(44, 52))
    assert held(loaded) == at_vendor(simulator)
    package = Package.objects.get(number="2008")
    assert (package.selected, package.content_type, package.proxy, package.provider.token_value) == (
        False,
        "Aggregated Full Text",
        "EZProxy",
        "lib",
    )


def test_an_unselected_title_looks_as_it_will_once_a_snapshot_lists_it(simulator, loaded, fetch):
    shown = (
        "publication_title",
        "resource_type",
        "title_url",
        "issn_online",
        "isbn_print",
        "managed_coverage",
        "managed_embargo",
    )
    titles = Holding.objects.filter(package__number="2008").order_by("key").values(*shown)
    fetch(UNSELECTED)
    fetched = list(titles.all())
    for place in range(44, 52):
        simulator.vendor.select(place)
    assert sync(loaded).counts["added"] == 8
    assert list(titles.all()) == fetched


@pytest.mark.parametrize("full", [False, True])
def test_a_sync_erases_neither_details_nor_unselected_packages(simulator, loaded, fetch, full):
    fetch(PARTLY_SELECTED, UNSELECTED)
    simulator.vendor.move_url(8)
    simulator.vendor.select(9)
    assert sync(loaded, full=full).counts == {"added": 1, "updated": 1, "removed": 0, "unchanged": 39}
    assert details_of("2001") == expected_details(simulator, range(8, 11))
    assert details_of("2008") == expected_details(simulator, range(44, 52))
    assert not Holding.objects.filter(withdrawn=True).exists()


def test_a_title_that_the_list_skips_is_not_withdrawn(simulator, fetch, monkeypatch):
    fetch(UNSELECTED)
    package_titles = catalogue.package_titles

    def with_one_title_twice(*arguments):
        total, titles = package_titles(*arguments)
        return total, [titles[1], *titles[1:]]

    monkeypatch.setattr(catalogue, "package_titles", with_one_title_twice)
    job = fetch(UNSELECTED)
    assert "counts 8 titles in Aldermoor Criminology Essentials but listed 7" in job.result["notes"][0]
    assert (job.counts["fetched"], Holding.objects.filter(withdrawn=True).count()) == (8, 0)


def test_a_package_unselected_only_between_two_syncs_stays_selected(simulator, loaded, fetch):
    for place in (8, 10):
        simulator.vendor.unselect(place)
    fetch(PARTLY_SELECTED)
    for place in (8, 10):
        simulator.vendor.select(place)
    assert sync(loaded).counts["unchanged"] == 40
    assert Package.objects.get(number="2001").selected


def test_a_title_that_a_sync_brings_in_is_no_longer_hidden(simulator, loaded, fetch, monkeypatch):
    monkeypatch.setattr("holdings.holdingsiq.simulator.lookups.VISIBLE", {"isHidden": True, "reason": "Hidden by EP"})
    fetch(UNSELECTED)
    simulator.vendor.select(44)
    sync(loaded)
    titles = Holding.objects.filter(package__number="2008").order_by("-held")
    assert list(titles.values_list(EFFECTIVE["hidden"], flat=True)) == [False] + [True] * 7


def test_a_lost_title_has_not_returned_because_a_fetch_lists_it(simulator, loaded, fetch, client_for, staff):
    client, lost = client_for(staff), "/title-changes/?kind=withdrawn"
    simulator.vendor.unselect(8)
    sync(loaded)
    fetch(PARTLY_SELECTED)
    assert "Since returned" not in client.get(lost).text
    simulator.vendor.select(8)
    sync(loaded)
    assert "Since returned" in client.get(lost).text


def test_fetching_the_same_again_raises_no_version(fetch):
    fetch(UNSELECTED)
    before = versions()
    assert fetch(UNSELECTED).status == "successful"
    assert versions() == before


def test_a_title_that_has_gone_is_reported(simulator, fetch):
    simulator.faults.append(Fault("404", "/titles/100010$"))
    job = fetch(PARTLY_SELECTED)
    assert (job.status, job.counts, job.result["missing"]) == (
        "completed_with_errors",
        {"fetched": 2, "not_found": 1},
        ["11-2001-100010"],
    )


def test_an_unknown_package_fails_with_the_vendors_reason(fetch):
    assert "Package not found" in fetch("11-9999").error


def test_a_long_fetch_leaves_quota_for_syncs_and_resumes_where_it_paused(simulator, connection, work, monkeypatch):
    monkeypatch.setattr("holdings.holdingsiq.client.catalogue.LARGEST_PAGE", 3)
    monkeypatch.setattr("holdings.holdingsiq.fetching.TITLES_IN_A_BATCH", 3)
    connection.note(daily_quota=7)
    job = FetchDetails.start(connection, [UNSELECTED], None)
    one_turn(job)
    assert (job.counts["fetched"], Package.objects.get().details_fetched_at) == (3, None)
    assert "kept for syncs" in job.stage
    connection.note(daily_quota=100)
    assert work(job).counts["fetched"] == 8
    assert len(requests_like(simulator, "GET /vendors/10/packages/2008/titles")) == 3 + 8


def test_the_search_page_shows_the_vendors_packages_and_fetches_one(simulator, loaded, client_for, librarian, work):
    client = client_for(librarian)
    assert (client.get("/holdingsiq/search/").status_code, simulator.requests) == (200, [])
    page = client.get("/holdingsiq/search/", {"connection": loaded.pk, "q": "aldermoor"})
    assert [(each.package_name, each.is_selected, bool(stored)) for each, _, stored in page.context["packages"]] == [
        ("Aldermoor Agriculture Collection", True, True),
        ("Aldermoor Criminology Essentials", False, False),
    ]
    client.post("/holdingsiq/fetch/", {"connection": loaded.pk, "provider": 10, "package": 2008})
    assert work(Job.objects.latest("pk")).counts["fetched"] == 8


def test_a_search_that_fails_says_why(simulator, loaded, client_for, librarian):
    simulator.switches.quota = 0
    page = client_for(librarian).get("/holdingsiq/search/", {"connection": loaded.pk})
    assert "request quota is spent" in page.text


def test_the_notice_says_when_details_were_fetched_and_offers_a_refresh(loaded, client_for, librarian, work):
    client, url = client_for(librarian), f"/holdingsiq/details/?packages={Package.objects.get(number='2001').pk}"
    assert "not been fetched" in client.get(url).text
    client.post(url)
    assert "<progress" in client.post(url).text
    assert Job.objects.filter(kind="fetch_details").count() == 1
    work()
    text = client.get(url).text
    assert "were last fetched" in text
    assert "Refresh details" in text
    of_all = client.get("/exports/eholdings/", {"all_packages": "1"}).text
    assert f"not been fetched</strong> from EBSCO for {Package.objects.count() - 1} package" in of_all


@pytest.fixture
def window_of_six(simulator, monkeypatch):
    simulator.switches.title_window = 6
    monkeypatch.setattr(catalogue, "WINDOW", 6)
    monkeypatch.setattr(catalogue, "LARGEST_PAGE", 3)


def test_the_pages_of_a_title_list_fill_the_vendors_window_exactly(simulator, loaded):
    last = catalogue.WINDOW // catalogue.LARGEST_PAGE
    assert last * catalogue.LARGEST_PAGE == simulator.switches.title_window == 9_999
    with calling.for_page(loaded) as http:
        assert catalogue.package_titles(http, 10, 2008, last) == (8, [])
        with pytest.raises(BadRequestError):
            catalogue.package_titles(http, 10, 2008, last + 1)


def test_past_the_window_synced_titles_get_their_details_and_the_rest_are_said_to_be_missing(
    simulator, loaded, fetch, window_of_six, client_for, staff
):
    simulator.vendor.select(51)
    sync(loaded)
    job = fetch(UNSELECTED)
    assert (job.status, job.counts) == ("completed_with_errors", {"fetched": 7, "not_found": 0, "not_listed": 1})
    assert details_of("2008") == expected_details(simulator, [*range(44, 50), 51])
    assert job.result["notes"] == [
        "HoldingsIQ counts 8 titles in Aldermoor Criminology Essentials but listed 6, so none was withdrawn. "
        "Its title lists end at 6. Missing here: 1. A sync brings in those that are selected and not hidden."
    ]
    assert "1 title was missing" in client_for(staff).get(Package.objects.get(number="2008").get_absolute_url()).text


@pytest.mark.parametrize("window", [0, 4, 6], ids=["no list", "narrower than known", "as known"])
def test_a_short_list_withdraws_nothing(simulator, fetch, request, window):
    fetch(UNSELECTED)
    request.getfixturevalue("window_of_six")
    simulator.switches.title_window = window
    job = fetch(UNSELECTED)
    assert (job.status, job.counts["fetched"], Holding.objects.filter(withdrawn=True).count()) == ("successful", 8, 0)
    assert ("offset is out of range" in job.result["notes"][0]) == (window < 6)


def test_a_v2_package_is_read_like_a_v1_one(simulator, fetch, monkeypatch):
    monkeypatch.setattr("holdings.holdingsiq.simulator.lookups.VISIBLE", {"isHidden": True, "reason": "Hidden by EP"})
    simulator.switches.package_shape = "v2"
    fetch(UNSELECTED)
    package = Package.objects.get(number="2008")
    assert (package.hidden, package.hidden_reason, package.content_type, package.provider.token_name) == (
        True,
        "Hidden by EP",
        "Aggregated Full Text",
        "[[site]]",
    )


@pytest.mark.parametrize(("category", "hidden"), [("PF", True), ("FTF", True), ("MARC", False)])
def test_a_v2_package_is_hidden_if_readers_cannot_find_it(category, hidden):
    visibility = [{"category": each, "hidden": each == category} for each in ("PF", "FTF", "MARC")]
    assert catalogue.Package.model_validate({"visibility": visibility}).visibility_data.is_hidden == hidden
