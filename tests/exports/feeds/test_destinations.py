"""Files that kbapp sends to a server or a folder."""

import gzip
import io
import re
import zipfile
from datetime import timedelta
from importlib import import_module

import paramiko
import pytest
from django.db import OperationalError, connection
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from common.bulk import execute
from exports.feeds import jobs, restores
from exports.feeds.destinations import outbox
from exports.feeds.destinations.models import Destination
from jobs import lifecycle, runner
from jobs.models import Job, JobFile
from jobs.submit import cancel
from tests.catalog.records import bib, create
from tests.exports.feeds.support import a_year_passes, changes, contents
from tests.holdings.factories import make_package
from tests.imports.sources import support as sources
from tests.support import files_of
from tests.transfers import servers
from tests.transfers.servers import PASSWORD, USER
from transfers.servers.models import Server

BOTH = [("NEW", "Cell"), ("NEW", "Nature")]


def received(folder):
    return [changes(content) for content in contents(folder).values()]


@pytest.mark.parametrize("serve", [servers.sftp, servers.ftp])
def test_a_server_gets_the_exports_file(serve, save, out):
    (out / "in").mkdir()
    saved = save()
    with serve(out) as server:
        saved.to(url=f"{server.url}/missing", username=USER, password=PASSWORD)
        job = saved.run()
        assert "There is no folder" in saved.destination["problem"]
        saved.to(url=f"{server.url}/in")
        saved.retry()
    [(name, content)] = contents(out / "in").items()
    assert re.fullmatch(r"Link-resolver_\d{4}-\d\d-\d\d_\d{6}_000001\.csv", name)
    assert ([content], [*out.iterdir()]) == ([*files_of(job).values()], [out / "in"])
    assert (saved.states, saved.destination["problem"]) == (["arrived"], "")


def test_a_bucket_gets_it_gzipped(save):
    saved = save()
    with servers.s3("resolver") as s3:
        where = {"url": "s3://resolver/in", "endpoint": s3.url, "username": USER, "password": PASSWORD}
        saved.to(**where, pattern="all.txt", compression="gzip")
        job = saved.run()
        body = s3.client.get_object(Bucket="resolver", Key="in/all.txt.gz")["Body"].read()
    assert [gzip.decompress(body)] == [*files_of(job).values()]


def test_marc_parts_go_without_the_reports_singly_or_in_one_zip(save, out, api_for, admin, work, settings):
    create(bib("001 emma", "245 10$aEmma"), bib("001 dune", "245 10$aDune"))
    settings.MARC_FILE_BYTES = 1
    answer = api_for(admin).post("/api/marc-exports", {"source": "all"}, content_type="application/json")
    saved = save(work(Job(pk=answer.json()["id"])))
    saved.to(url=str(out), pattern="bibs")
    manifest, *parts = files_of(saved.run()).items()
    expected = {"bibs_001.mrc": parts[0][1], "bibs_002.mrc": parts[1][1]}
    assert (manifest[0], contents(out)) == ("manifest.json", expected)
    saved.to(compression="zip")
    saved.run()
    archive = zipfile.ZipFile(io.BytesIO((out / "bibs.zip").read_bytes()))
    assert {name: archive.read(name) for name in archive.namelist()} == expected


def test_changes_stay_pending_and_kept_until_they_arrive(save, out, work, admin, mailoutbox, client_for):
    User.objects.update(email="owner@example.org")
    saved = save(only_changes=True)
    saved.to(url=str(out))
    out.rmdir()
    saved.run()
    make_package("Journals", ["Nature", "Brain"])
    assert saved.run().result == {"waits_for": 1}
    a_year_passes()
    assert (saved.states, saved.pending) == (["waiting"], 2)
    assert [(mail.to, mail.subject) for mail in mailoutbox] == [
        (["owner@example.org"], "A delivery failed: Link resolver")
    ]
    home = client_for(admin).get("/").text
    assert (home.count("There is no folder"), "Delivery 1 has not" in home, "1 in trouble" in home) == (1, True, True)

    out.mkdir()
    outbox.retry_due()
    work()
    assert received(out) == []
    outbox.retry_due(timezone.now() + timedelta(minutes=3))
    work()
    assert received(out) == [BOTH, [("DELETED", "Cell"), ("NEW", "Brain")]]
    assert (saved.states, saved.pending, saved.destination["problem"]) == (["arrived"] * 2, 0, "")


def test_a_cut_transfer_shows_no_file_and_later_ones_wait_their_turn(save, out, api_for, admin):
    saved = save()
    with servers.sftp(out) as server:
        saved.to(url=server.url, username=USER, password=PASSWORD, pattern="{number}")
        server.cut_at = 0
        saved.run(), saved.run()
        assert ([*contents(out)], saved.states) == (["000001.csv.part"], ["waiting"] * 2)
        server.cut_at = None
        assert saved.retry().result["names"] == [*contents(out)] == ["000001.csv", "000002.csv"]


def test_a_source_shares_the_sign_in_and_a_new_host_key_gets_nothing(save, out):
    saved = save()
    with servers.sftp(out) as server:
        source = sources.add(server.url, username=USER, password=PASSWORD)
        assert saved.to(url=server.url)["server"] == source.server_id
        saved.send(f"sources/{source.pk}", "delete")
        saved.run()
        server.host_key, server.passwords = paramiko.ECDSAKey.generate(), []
        saved.run()
        assert (saved.states, server.passwords) == (["arrived", "waiting"], [])
        fingerprint = server.host_key.fingerprint
        assert fingerprint in saved.destination["problem"]
        saved.send(f"servers/{source.server_id}/host-key", "put", fingerprint=fingerprint)
        assert saved.retry().status == "successful"
    saved.send(saved.path, "delete")
    assert not Server.objects.exists()


def test_a_kill_or_a_cancel_loses_no_delivery(save, out, work, monkeypatch):
    def die(*_):
        connection.close()
        raise OperationalError

    saved = save(only_changes=True)
    saved.to(url=str(out))
    runner.work(Job(pk=saved.client.post(f"/api/{saved.path}/run").json()["id"]).parts.get().pk)
    cancel(Destination.objects.get().job)
    assert (saved.states, contents(out)) == (["waiting"], {})

    sending = outbox.send_now(Destination.objects.get(), None)
    with monkeypatch.context() as patch:
        patch.setattr(outbox, "arrive", die)
        runner.work(sending.parts.get().pk)
    assert (received(out), saved.pending) == ([BOTH], 2)
    lifecycle.take_back(sending.parts.all())
    assert (work(sending).outcomes, received(out), saved.pending) == ({"sent": 1}, [BOTH], 0)


def test_sending_changes_again_sends_the_later_ones_too(save, out):
    saved = save(only_changes=True)
    saved.to(url=str(out))
    for titles in (["Cell"], ["Nature"], ["Brain"]):
        make_package("Journals", titles)
        saved.run()
    sent = contents(out)
    for path in out.iterdir():
        path.unlink()
    assert saved.again(2) == [2, 3]
    assert [*contents(out).items()] == [*sent.items()][1:]
    a_year_passes()
    assert "reset the stream" in saved.again(3)["errors"][0]["message"]


def test_nothing_else_takes_a_destinations_changes(save, out):
    saved = save(only_changes=True)
    saved.to(url=str(out))
    page = saved.get(f"streams/{saved.stream}/changes")
    for path, body in (("exports", {}), ("consume", page)):
        response = saved.client.post(f"/api/streams/{saved.stream}/{path}", body, content_type="application/json")
        assert "This stream delivers to" in response.text
    assert saved.send(f"streams/{saved.stream}/exports", peek=True).total == saved.pending == 2
    assert contents(out) == {}


def test_changes_that_nobody_downloaded_are_kept_and_go_to_a_new_destination(save, out, work, client_for, staff):
    saved, browser = save(only_changes=True), client_for(staff)
    taken = saved.run()
    browser.get(taken.downloads[0].get_absolute_url()).close()
    make_package("Journals", ["Cell"])
    left = saved.run()
    a_year_passes()
    assert "To get these changes again, reset the stream" in browser.get(taken.get_absolute_url()).text
    assert "Kept until it has been downloaded" in browser.get(left.get_absolute_url()).text
    assert [each["waiting"] for each in saved.get("consumers")] == [1]
    saved.to(url=str(out))
    work()
    assert received(out) == [[("DELETED", "Nature")]]


@pytest.mark.parametrize(("way", "expected"), [("markers", [("NEW", "Cell")]), ("ahead", [("DELETED", "Nature")])])
def test_after_a_restore_nothing_goes_until_someone_chooses(save, out, way, expected, client_for, librarian):
    saved = save(only_changes=True)
    saved.to(url=str(out))
    saved.run()
    make_package("Journals", ["Cell"])
    out.rename(aside := out.with_name("aside"))
    saved.run()
    aside.rename(out)
    restores.mark_every_stream()
    assert "is ahead" in saved.retry().error
    assert saved.get(f"streams/{saved.stream}")["consumer_is_ahead"]
    assert "The consumer is ahead" in client_for(librarian).get(f"/feeds/saved/{saved.id}/").text
    saved.send(f"streams/{saved.stream}/{way}", "delete")
    saved.run()
    assert (received(out), saved.pending, saved.destination["problem"]) == ([BOTH, expected], 0, "")


def test_only_a_run_that_reads_many_items_is_a_large_job(save, monkeypatch):
    monkeypatch.setattr(jobs, "SMALL_JOB_ITEMS", 1)
    saved = save(only_changes=True)
    first, _ = saved.run(), saved.run()
    make_package("Other", ["Brain"])
    few = saved.run()
    saved.send(f"streams/{saved.stream}/reset")
    assert [job.is_large for job in (first, few, saved.run())] == [True, False, True]


def test_refusals_name_the_field(save, out):
    saved = save(only_changes=True)
    for body, field in (
        ({}, "url"),
        ({"url": "../elsewhere"}, "url"),
        ({"url": "https://127.0.0.1:1/in"}, "url"),
        ({"url": "sftp://127.0.0.1:1/in"}, "server"),
        ({"recipients": "nobody"}, "recipients"),
        ({"recipients": "needs-a-mail-server@example.org"}, "recipients"),
        *(
            ({"kind": "address", "pattern": each}, "pattern")
            for each in ("fixed.csv", "../{number}", ".{number}", "{number}{day}", "{number}{date:%D}", "{number}.zip")
        ),
    ):
        response = saved.client.put(f"/api/{saved.path}/destination", body, content_type="application/json")
        assert (response.status_code, [each["field"] for each in response.json()["errors"]]) == (422, [field]), body
    assert not Destination.objects.exists()


def test_commands(package, kbapp, out):
    kbapp("create_stream", "Index", "--items", "holdings")
    with servers.sftp(out) as server:
        options = ("--url", server.url, "--username", USER, "--pattern", "{name}-{number}")
        assert kbapp("set_destination", "index", *options, input=PASSWORD).returncode == 0
        result = kbapp("deliver", "Index", "--json")
    assert (result.json["counts"], result.json["files"]) == ({"sent": 1}, ["Index-000001.csv"])
    assert server.host_key.fingerprint in result.stderr
    assert received(out) == [BOTH]
    assert kbapp("save_export", "Index", "--cron", "0 2 * * *").returncode == 0
    [listed] = kbapp("list_consumers", "--json").json
    assert (listed["gets"], listed["where"]) == ("Only changes: Titles in packages", server.url)
    assert (listed["when"], listed["waiting"], bool(listed["arrived_at"])) == ("Every day at 02:00", 0, True)


def test_an_upgrade_keeps_only_the_files_of_changes_that_nobody_has(save, client_for, staff, kbapp, tmp_path):
    saved, runs = save(only_changes=True), []
    for title in ("Downloaded", "Zipped", "Left"):
        make_package("Journals", [title])
        runs.append(saved.run())
    client_for(staff).get(runs[0].downloads[0].get_absolute_url()).close()
    client_for(staff).get(reverse("jobs:download_all", args=[runs[1].pk])).close()
    make_package("Journals", ["Copied"])
    saved.send(f"streams/{saved.stream}/exports", peek=True)
    kbapp("export_changes", "Link resolver", "--output", tmp_path, check=True)
    JobFile.objects.update(kept_until="", released_at=None)

    execute(import_module("jobs.migrations.0004_kept_files").KEEP_UNRECEIVED)

    a_year_passes()
    assert [*Job.objects.filter(files_expired_at=None)] == [runs[2]]
