"""The list of title changes, over both KBART loads and syncs."""

import re

import pytest
from django.core.files.base import ContentFile
from playwright.sync_api import expect

from holdings import listing
from holdings.history.forms import HistoryForm
from holdings.history.jobs import ExportTitleChanges
from holdings.history.selection import History
from holdings.holdingsiq.models import Connection
from holdings.holdingsiq.simulator import Simulator
from holdings.kbart.forms import LoadOptionsForm
from holdings.models import Holding, HoldingChange, Package, PackageLoad
from jobs.models import Schedule
from jobs.submit import submit
from jobs.waiting import wait
from tests.exports.eholdings.support import table
from tests.exports.eholdings.test_picker import download
from tests.holdings.holdingsiq.support import connect, sync
from tests.holdings.kbart.lists import journal, title_list
from tests.support import files_of, work_off

NATURE, CELL, BRAIN = journal("Nature", "0028-0836"), journal("Cell", "0092-8674"), journal("Brain", "0006-8950")


def load(*lines, package="Journals"):
    form = LoadOptionsForm({"provider": "Example", "package": package})
    assert form.is_valid()
    return work_off(form.start(ContentFile(title_list(*lines).encode(), "list.txt"), None))


@pytest.fixture
def lost_by_sync(db):
    """One title is withdrawn by a sync, and then Cell by a load."""
    with Simulator(holdings=40) as simulator:
        connection = connect(simulator)
        sync(connection)
        simulator.vendor.unselect(2)
        sync(connection)
    load(NATURE, CELL)
    load(NATURE)
    return simulator.vendor.title_at(2).name


def test_the_page_has_both_and_can_be_narrowed(lost_by_sync, client_for, staff):
    def lost(**query):
        page = client_for(staff).get("/title-changes/", {"kind": "withdrawn", **query}).context["page"]
        return [change.holding.publication_title for change in page]

    assert (lost(), lost(by="loads"), lost(by="syncs")) == (["Cell", lost_by_sync], ["Cell"], [lost_by_sync])
    assert lost(package=Package.objects.get(name="Journals").pk) == ["Cell"]


@pytest.mark.parametrize("many", [3, 8, 5000])
def test_a_search_pages_through_every_change_once_in_both_directions(db, monkeypatch, many):
    monkeypatch.setattr(listing, "MANY", many)
    titles = [f"{word} {n}" for word in ("Annals", "Journal", "Zeitschrift") for n in range(6)]
    for package in "AB":
        load(*(journal(title, "") for title in titles), package=package)
    history = History(by="", q="journal")

    pages = [history.page({}, 2)]
    while pages[-1].after:
        pages.append(history.page({"after": pages[-1].after}, 2))

    found = [(change.package.name, change.holding.publication_title) for page in pages for change in page]
    assert found == [(package, f"Journal {n}") for package in "BA" for n in range(5, -1, -1)]
    assert [history.page({"before": page.before}, 2).rows for page in pages[1:]] == [page.rows for page in pages[:-1]]


@pytest.mark.parametrize("many", [0, 5000])
def test_changes_are_found_by_title_issn_or_package_name(lost_by_sync, client_for, api_for, staff, monkeypatch, many):
    monkeypatch.setattr(listing, "MANY", many)
    load(NATURE, BRAIN)

    def found(**query):
        page = client_for(staff).get("/title-changes/", query).context["page"]
        titles = [change.holding.publication_title for change in page]
        listed = api_for(staff).get("/api/sync-changes", {"by": "", "new_packages": False, **query}).json()["items"]
        job = work_off(ExportTitleChanges.start(HistoryForm(query).history(), None))
        [content] = files_of(job).values()
        assert [change["title"] for change in listed] == titles
        assert (sorted(row[5] for row in table(content)[1:]), job.total) == (sorted(titles), len(titles))
        return titles

    assert found(q="CEL") == found(q="00928674") == found(q="cell", package_name="journals") == ["Cell"]
    assert found(package_name="example journ") == ["Brain", "Cell"]
    assert found(q="nature") == found(q="cell", package_name="nonesuch") == found(q="%") == []
    assert found(package_name="%") == []


def test_the_csv_marks_a_lost_title_that_has_since_returned(db):
    for titles in ([NATURE, CELL, BRAIN], [NATURE, BRAIN], [NATURE, CELL]):
        load(*titles)

    [content] = files_of(work_off(ExportTitleChanges.start(HistoryForm({}).history(), None))).values()

    assert [(row[2], row[5], row[-1]) for row in table(content)[1:]] == [
        ("Withdrawn", "Cell", "Since returned"),
        ("Added", "Cell", ""),
        ("Withdrawn", "Brain", ""),
    ]


def test_the_api_and_older_saved_exports_have_syncs_alone_unless_asked(lost_by_sync, api_for, staff):
    def lost(**query):
        found = api_for(staff).get("/api/sync-changes", {"kind": "withdrawn", **query}).json()
        return [change["title"] for change in found["items"]]

    assert (lost(), lost(by="loads"), lost(by="")) == ([lost_by_sync], ["Cell"], ["Cell", lost_by_sync])
    stored = {"connection": None, "job": None, "package": None, "days": 7, "kind": "withdrawn"}
    [content] = files_of(work_off(submit("export_sync_changes", stored, None))).values()
    assert [row[5] for row in table(content)[1:]] == [lost_by_sync]


def test_differences_are_shown_in_a_librarians_words():
    old = {"Shelf": "A", "embargo_info": " | P1Y", "date_last_issue_online": "1999 | "}
    new = {"Shelf": "", "embargo_info": "R2Y;P30D", "date_last_issue_online": "1999 | 2020"}
    assert HoldingChange(old=old, new=new).differences() == [
        ("Coverage ends", "1999 | Present", "1999 | 2020"),
        ("Embargo", "None | 1 Year", "on all but the latest 2 Years; 30 Days"),
        ("Shelf", "A", ""),
    ]


def test_the_home_page_counts_titles_lost_either_way(lost_by_sync, client_for, librarian):
    assert (
        "Loads and syncs withdrew 2 titles in the last 7 days that have not returned."
        in client_for(librarian).get("/").text
    )


def test_a_title_that_returned_is_not_lost(db, client_for, librarian):
    for titles in ([NATURE, CELL, BRAIN], [NATURE], [NATURE, CELL, BRAIN], [NATURE, CELL]):
        last = load(*titles)
    client = client_for(librarian)

    def history_of(holding):
        return re.findall(
            r'<strong>(\w+)</strong> <span class="muted">on 2', client.get(holding.get_absolute_url()).text
        )

    [link] = re.findall(r'withdrew 1 title in .*? href="(.*?)"', client.get("/").text)
    page = client.get(link.replace("&amp;", "&")).context["page"]
    assert ([(each.job_id, str(each.holding)) for each in page], page.total.number) == ([(last.pk, "Brain")], 1)
    assert {str(each): history_of(each) for each in Holding.objects.all()} == {
        "Nature": [],
        "Cell": ["Returned", "Withdrawn"],
        "Brain": ["Withdrawn", "Returned", "Withdrawn"],
    }


def test_a_saved_report_of_a_removed_connection_fails(lost_by_sync):
    saved = {"connection": Connection.objects.get().pk, "days": 7}
    assert work_off(submit("export_sync_changes", saved, None)).status == "successful"
    Connection.objects.get().delete()
    job = work_off(submit("export_sync_changes", saved, None))
    assert (job.status, job.downloads) == ("failed", [])
    assert job.error.startswith("This report is of a connection that has been removed.")


def test_new_packages_are_left_out_unless_asked_for(db, client_for, staff):
    def titles(**query):
        page = client_for(staff).get("/title-changes/", query).context["page"]
        assert page.total.number == len(page.rows)
        return [change.holding.publication_title for change in page]

    first = load(NATURE)
    update, other = load(NATURE, CELL), load(BRAIN, package="Other")
    assert (titles(), titles(new_packages="on")) == (["Cell"], ["Brain", "Cell", "Nature"])
    assert titles(job=first.pk) == ["Nature"]
    for model in (PackageLoad, HoldingChange):  # As when one sync does both.
        model.objects.filter(job_id=other.pk).update(job_id=update.pk)
    assert titles() == ["Cell"]


def test_the_download_and_the_weekly_list_take_the_filters_that_are_applied(site, librarian):
    load(NATURE, CELL)
    load(journal("Nature", "0028-0836", date_last_issue_online="2020"), BRAIN)
    page = site.sign_in(librarian)
    site.go("Vendor changes")
    expect(page.locator("tbody tr")).to_have_count(3)
    site.check_accessibility()

    page.get_by_label("Change", exact=True).select_option("Withdrawn")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_label("Change", exact=True).select_option("Added")
    page.get_by_role("button", name="Download as CSV").click()
    _, data = download(page, page.get_by_role("link", name=re.compile("_titlechanges.csv")))
    assert [(row[2], row[5]) for row in table(data)[1:]] == [("Withdrawn", "Cell")]

    page.get_by_role("link", name="Clear").click()
    expect(page.locator("tbody tr")).to_have_count(3)
    page.get_by_label("Change", exact=True).select_option("Added")
    page.get_by_role("button", name="Schedule weekly").click()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Every Monday at 06:00")).to_be_visible()
    schedule = Schedule.objects.get()
    assert schedule.params["days"] == 7
    [content] = files_of(wait(submit(schedule.kind, schedule.params, None))).values()
    assert [(row[2], row[5], *row[9:]) for row in table(content)[1:]] == [
        ("Added", "Brain", "", "", ""),
        ("Changed", "Nature", "date_last_issue_online", "", "2020"),
        ("Withdrawn", "Cell", "", "", ""),
    ]
