"""Jobs on one package run in order, and follow it through a renaming."""

from concurrent.futures import ThreadPoolExecutor

from django.db import connection, transaction

from holdings.jobs import withdraw
from holdings.kbart import continuity
from holdings.loading import Load
from holdings.models import Package, Provider
from holdings.versions import change_package, change_provider
from jobs import dispatch, runner
from jobs.models import Job
from jobs.submit import run_again
from tests.holdings.kbart.lists import listed, numbered_titles, start_load


def rename():
    package = Package.objects.get()
    change_package(package, name="Renamed")
    change_provider(package.provider, name="New owner")


def elsewhere(action):
    def act():
        try:
            action()
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        pool.submit(act).result()


def packages():
    return list(Provider.objects.values_list("name", "packages__name", "packages__title_count"))


def test_renaming_during_a_load(load, monkeypatch):
    load(numbered_titles(1))
    settle = continuity.settle_keys
    monkeypatch.setattr(continuity, "settle_keys", lambda *arguments: (elsewhere(rename), settle(*arguments)))
    assert (load(numbered_titles(3)).status, packages()) == ("successful", [("New owner", "Renamed", 3)])


def test_run_again_after_a_renaming(load, work):
    first = load(numbered_titles(2))
    # As release 0.2.0 stored it.
    first.params = {key: first.params[key] for key in first.params.keys() - {"package_id", "encoding", "dry_run"}}
    first.save()
    rename()
    again = work(run_again(first, None))
    assert (again.description, packages()) == ("list.txt into Renamed (New owner)", [("New owner", "Renamed", 2)])


def test_load_queued_before_its_package_existed_keeps_its_place(work, admin):
    first, second = start_load(numbered_titles(1)), start_load(numbered_titles(3))
    runner.work(first.parts.get().pk)
    rename()
    withdrawal = withdraw(Package.objects.get(), admin)
    assert [part.job for part in dispatch.due()] == [second]
    assert (work(withdrawal).counts, packages()) == ({"withdrawn": 3}, [("New owner", "Renamed", 0)])


def test_run_again_on_an_older_list_asks_first(load, work, client_for, api_for, admin):
    older, client = load(numbered_titles(1)), client_for(admin)
    dry = load(numbered_titles(2), dry_run=True)
    newer = load(numbered_titles(3))
    load(numbered_titles(4), dry_run=True)
    caution = f"Journals has a newer title list: list.txt, in job {newer.pk} of"
    assert caution in client.post(f"/jobs/{older.pk}/run-again/").text
    assert caution in client.post(f"/kbart/jobs/{dry.pk}/again/").text
    assert caution in api_for(admin).post(f"/api/jobs/{older.pk}/run-again").text
    assert Job.objects.count() == 4
    assert client.post(f"/jobs/{newer.pk}/run-again/").status_code == 302
    client.post(f"/jobs/{older.pk}/run-again/", {"confirmed": "true"})
    work()
    assert listed() == ["Title 01"]


def test_load_frees_its_worker_while_another_creates_its_provider(work):
    job = start_load(numbered_titles(1))
    with transaction.atomic():
        assert Load(0).try_to_lock(("", "Example", "", "Books"))
        elsewhere(lambda: runner.work(job.parts.get().pk))
    assert (job.parts.get().state, listed()) == ("pending", [])
    assert (work(job).status, listed()) == ("successful", ["Title 01"])
