"""The list of title changes, over both KBART loads and syncs."""

import pytest
from django.core.files.base import ContentFile

from holdings.holdingsiq.simulator import Simulator
from holdings.kbart.forms import LoadOptionsForm
from holdings.models import Package
from jobs.models import Job, Schedule
from jobs.submit import submit
from tests.exports.eholdings.support import table
from tests.holdings.holdingsiq.support import connect, sync
from tests.holdings.kbart.lists import journal, title_list
from tests.support import files_of, work_off

JSON = "application/json"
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


def test_the_api_and_older_saved_exports_have_syncs_alone_unless_asked(lost_by_sync, api_for, staff):
    def lost(**query):
        found = api_for(staff).get("/api/sync-changes", {"kind": "withdrawn", **query}).json()
        return [change["title"] for change in found["items"]]

    assert (lost(), lost(by="loads"), lost(by="")) == ([lost_by_sync], ["Cell"], ["Cell", lost_by_sync])
    stored = {"connection": None, "job": None, "package": None, "days": 7, "kind": "withdrawn"}
    [content] = files_of(work_off(submit("export_sync_changes", stored, None))).values()
    assert [row[5] for row in table(content)[1:]] == [lost_by_sync]


def test_the_home_page_counts_titles_lost_either_way(lost_by_sync, client_for, librarian):
    assert "Loads and syncs withdrew 2 titles in the last 7 days." in client_for(librarian).get("/").text


def test_a_saved_list_says_what_a_later_load_changed(client_for, api_for, librarian):
    load(NATURE, CELL)
    client_for(librarian).post("/title-changes/export/?days=7")
    job, api = work_off(Job.objects.latest("pk")), api_for(librarian)
    assert job.description == "Titles added, changed and withdrawn by loads and syncs in the last 7 days"
    assert (
        api.post("/api/saved-exports", {"job": job.pk, "name": "Weekly", "cron": "0 6 * * 1"}, JSON).status_code == 201
    )

    update = load(journal("Nature", "0028-0836", date_last_issue_online="2020"), BRAIN)
    schedule = Schedule.objects.get()
    [content] = files_of(work_off(submit(schedule.kind, schedule.params, None))).values()
    assert [(row[2], row[5], *row[9:]) for row in table(content) if row[0] == str(update.pk)] == [
        ("Added", "Brain", "", "", ""),
        ("Changed", "Nature", "date_last_issue_online", "", "2020"),
        ("Withdrawn", "Cell", "", "", ""),
    ]
