from changes.models import Stream
from jobs.models import JobFile, Schedule


def test_a_saved_export_of_changes_delivers_once_until_its_stream_is_reset(export_job, client_for, librarian, work):
    client = client_for(librarian)
    form = f"/feeds/saved/from-job/{export_job().pk}/"
    assert 'name="name" value="Journals"' in client.get(form).text
    saved = client.post(form, {"name": "Weekly list", "only_changes": "on"}).url
    stream = f"/feeds/streams/{Stream.objects.get().pk}/"

    for outcome in ("These changes are marked as delivered", "Nothing has changed since the last delivery"):
        job = client.post(f"{saved}run/").url
        work()
        assert outcome in client.get(job).text
    assert JobFile.objects.filter(name__contains="_Weekly-list_changes_").count() == 1

    assert "The next export will send everything again." in client.post(f"{stream}reset/", follow=True).text
    assert "2 modified" in client.get(f"{stream}pending/").text


def test_creating_exporting_and_deleting_a_stream(package, client_for, librarian, work):
    client = client_for(librarian)
    url = client.post("/feeds/streams/new/", {"name": "<b>Index</b>", "items": "packages"}).url
    assert "already a stream" in client.post("/feeds/streams/new/", {"name": "<B>INDEX</B>", "items": "bibs"}).text
    assert "<h1>&lt;b&gt;Index&lt;/b&gt;</h1>" in client.get(url).text
    assert [len(client.get("/feeds/", {"q": q}).context["consumers"]) for q in ("índex hand", "other")] == [1, 0]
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


def test_the_home_page_counts_a_consumer_whose_last_run_failed(export_job, client_for, librarian, staff):
    client = client_for(librarian)
    saved = client.post(f"/feeds/saved/from-job/{export_job().pk}/", {"name": "Weekly list"}).url
    client.post(f"{saved}run/")
    assert client_for(staff).get("/").context["leaving"].troubles == 0

    Schedule.objects.get().jobs.update(status="failed")
    assert [line.text for line in client_for(staff).get("/").context["leaving"].lines] == ["1 in trouble"]
