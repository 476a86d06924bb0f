from datetime import timedelta

from django.utils import timezone
from lxml import html

from accounts.models import User
from common import slots
from holdings.holdingsiq.simulator import Simulator
from imports.sources.models import Source
from jobs.models import Job, Schedule
from jobs.submit import run_again, submit
from kbapp import status
from tests.holdings.holdingsiq.support import connect
from tests.imports.sources import support as sources
from tests.jobs.sample import Sample, Writer
from tests.kbapp.library import Script


def links_under(heading, client):
    return html.fromstring(client.get("/").text).xpath(f"//section[h2='{heading}']//a/text()")


def test_each_role_sees_what_is_running_and_what_it_should_see_to(
    work, client_for, staff, librarian, admin, monkeypatch
):
    nightly = submit(Sample, {"description": "Nightly", "then": "refuse"}, None, by_scheduler=True)
    own = submit(Sample, {"description": "Own", "then": "refuse"}, librarian)
    command = submit(Sample, {"description": "Command", "then": "refuse"}, None)
    asking = submit(Sample, {"description": "Asking", "ask": "Really?"}, admin)
    work()
    submit(Sample, {"description": "Queued"}, admin)
    User.objects.create(username="newcomer")
    monkeypatch.setattr(status, "LITTLE_DISK", 0)

    for user, jobs, warnings in [
        (staff, [nightly], []),
        (librarian, [asking, own, nightly], []),
        (admin, [asking, command, nightly], ["1 user is waiting for a role."]),
    ]:
        client = client_for(user)
        assert links_under("Needs attention", client) == [*(f"{job}: {job.description}" for job in jobs), *warnings]
        assert links_under("Running now", client) == ["Queued"]


def test_work_that_keeps_failing_shows_once_until_it_succeeds(work, client_for, librarian):
    def run(description, then):
        return work(submit(Sample, {"description": description, "then": then}, librarian))

    run("Broken", "succeed")
    *_, broken = (run(description, "refuse") for description in ("Mended", "Broken", "Broken"))
    run("Mended", "succeed")

    assert links_under("Needs attention", client_for(librarian)) == [f"{broken}: Broken"]


def test_a_failure_goes_once_the_same_work_is_done_in_another_way(db, client_for, librarian):
    def job(status, description, **fields):
        fields = {"params": {"file": description}, "created_by": librarian, "ended_at": timezone.now(), **fields}
        return Job.objects.create(kind="sample", status=status, description=description, **fields)

    nightly, weekly = (Schedule.objects.create(name=name, kind="sample") for name in ("Nightly", "Weekly"))
    job("failed", "Sync", schedule=nightly)
    job("successful", "Sync")
    job("failed", "cut-short.txt into Journals", exclusive_key="journals")
    job("successful", "whole.txt into Journals", exclusive_key="journals")
    unloaded = job("failed", "books.txt into Books", exclusive_key="books")
    job("successful", "Dry run of books.txt", exclusive_key="books", params={"dry_run": True})
    undelivered = job("failed", "Wiley", schedule=weekly)
    job("successful", "Wiley", params={"format": "xlsx"})

    assert links_under("Needs attention", client_for(librarian)) == [
        f"{undelivered}: Weekly",
        f"{unloaded}: books.txt into Books",
    ]


def test_a_failure_is_dismissed_for_one_person_until_it_happens_again(work, client_for, staff, admin):
    def fail():
        return work(submit(Sample, {"description": "Nightly", "then": "refuse"}, None, by_scheduler=True))

    _, last = fail(), fail()
    browser = client_for(staff)
    [address] = html.fromstring(browser.get("/").text).xpath("//form[starts-with(button, 'Dismiss')]/@action")
    browser.post(address)

    assert links_under("Needs attention", browser) == []
    assert links_under("Needs attention", client_for(admin)) == [f"{last}: Nightly"]
    again = fail()
    assert links_under("Needs attention", browser) == [f"{again}: Nightly"]


def test_a_dismissed_failure_comes_back_if_the_job_is_resumed_and_fails_again(work, client_for, admin):
    job, browser = work(submit(Writer, {"description": "Load", "then": "refuse"}, admin)), client_for(admin)
    browser.post(f"/failures/{job.pk}/dismiss/")
    assert links_under("Needs attention", browser) == []

    work(run_again(job, admin, only_resume=True))

    assert links_under("Needs attention", browser) == [f"{job}: Load"]


def test_the_demos_tour_sends_each_role_only_where_it_may_go(client_for, staff, librarian, admin, monkeypatch):
    monkeypatch.setitem(slots.templates, "home_tour", ["kbapp/tour.html"])
    for user, count in ((staff, 5), (librarian, 8), (admin, 13)):
        client = client_for(user)
        links = html.fromstring(client.get("/").text).xpath("//details//a/@href")
        assert [client.get(link).status_code for link in links] == [200] * count


def test_an_admin_is_warned_of_a_full_disk(client_for, admin, monkeypatch):
    monkeypatch.setattr(status, "LITTLE_DISK", 2**60)

    [warning] = links_under("Needs attention", client_for(admin))

    assert warning.startswith("The server's disk has only")


def test_a_script_reads_the_status(api_for, admin):
    submit(Sample, {"large": True}, None)

    found = api_for(admin).get("/api/status").json()

    assert found["queues"] == {"small": {"running": 0, "waiting": 0}, "large": {"running": 0, "waiting": 1}}
    assert (found["redis_is_up"], found["last_backup_at"], found["time_zone"]) == (True, None, "America/New_York")


def test_the_home_page_says_whether_everything_is_arriving_and_leaving(client_for, api_for, admin, staff):
    def said():
        cards = html.fromstring(client_for(staff).get("/").text).xpath("//*[contains(@class, 'traffic')]/section")
        return [card.xpath(".//*[contains(@class, 'badge')]/text() | .//dd/text()") for card in cards]

    assert said() == [[], []]
    source = sources.add("inbox")
    Script(api_for(admin)).send("streams", name="Discovery", items="holdings")
    assert said() == [["All is well", "1 not checked yet"], ["All is well", "1 in order"]]

    Source.objects.update(problem="The folder is gone.")
    Schedule.objects.filter(pk=source.schedule_id).update(next_run_at=timezone.now() - timedelta(hours=1))
    with Simulator(holdings=20) as simulator:
        connection = connect(simulator)
    Job.objects.create(kind="sync_holdings", params={"connection": connection.pk}, status="failed")
    assert said()[0] == [
        "3 in trouble",
        "1 is overdue. The scheduler may have stopped.",
        "1 failing",
        "The last sync failed. Not loaded yet.",
    ]


def test_a_refusal_leads_back_to_the_page_before_it_if_that_is_ours(client_for, staff):
    def back(referrer):
        response = client_for(staff).get("/nowhere/", headers={"Host": "testserver", "Referer": referrer})
        return html.fromstring(response.text).xpath("//a[. = 'Go back']/@href")

    assert back("http://testserver/jobs/?q=a") == ["http://testserver/jobs/?q=a"]
    assert back("http://elsewhere.example/") == back("") == []
