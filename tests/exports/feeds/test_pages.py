from playwright.sync_api import expect

from changes.models import Stream
from jobs.models import Schedule


def test_saving_an_export_of_changes_and_following_its_stream(export_job, site, librarian):
    job = export_job()
    page = site.sign_in(librarian)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(job.get_absolute_url())
    page.get_by_role("link", name="Save or schedule").click()
    page.get_by_label("Name").fill("Weekly list")
    page.get_by_label("Repeat").select_option("weekly")
    page.get_by_label("Only changes since the last run").check()
    site.check_accessibility()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Every Monday at 06:00")).to_be_visible()
    site.check_accessibility()

    page.get_by_role("link", name="See what is pending").click()
    expect(page.get_by_role("cell", name="Nature (Journals)")).to_be_visible()
    site.check_accessibility()
    page.get_by_role("link", name="Saved exports").click()
    site.check_accessibility()
    page.get_by_role("button", name="Run now").click()
    expect(page.get_by_text("These changes are marked as delivered")).to_be_visible()
    page.get_by_role("button", name="Run again").click()
    expect(page.get_by_text("Nothing has changed since the last delivery")).to_be_visible()

    page.get_by_role("link", name="Open the stream").click()
    page.get_by_role("button", name="Reset").click()
    expect(page.get_by_text("The next export will send everything again.")).to_be_visible()
    page.goto("/feeds/streams/")
    expect(page.get_by_text("2 modified")).to_be_visible()
    site.check_accessibility()


def test_creating_exporting_and_deleting_a_stream(package, client_for, librarian, work):
    client = client_for(librarian)
    url = client.post("/feeds/streams/new/", {"name": "<b>Index</b>", "items": "packages"}).url
    assert "already a stream" in client.post("/feeds/streams/new/", {"name": "<B>INDEX</B>", "items": "bibs"}).text
    assert "<h1>&lt;b&gt;Index&lt;/b&gt;</h1>" in client.get(url).text
    client.post(f"{url}export/", {"format": "csv"})
    work()
    assert "Up to date" in client.get(f"{url}pending/").text
    client.post(f"{url}reset/", {"as_new": ""})
    assert "1 new" in client.get(f"{url}pending/").text
    client.post(f"{url}delete/")
    assert not Stream.objects.exists()


def test_pausing_and_deleting_a_saved_export(export_job, client_for, librarian):
    client = client_for(librarian)
    times = {"name": "Hourly", "repeat": "hourly"}
    url = client.post(f"/feeds/saved/from-job/{export_job().pk}/", times).url
    assert Schedule.objects.get().next_run_at
    client.post(f"{url}edit/", times | {"paused": "on"})
    assert Schedule.objects.get().next_run_at is None
    client.post(f"{url}delete/")
    assert not Schedule.objects.exists()
