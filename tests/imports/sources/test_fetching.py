import gzip
import random
from datetime import UTC, datetime, timedelta
from hashlib import sha256

import paramiko
import pytest
from django.db.models.functions import Now
from django.utils import timezone

from common.errors import InputError
from holdings.models import Package
from imports.sources import choosing, contents, fetching, loads, mail
from imports.sources.jobs import PAUSES, FetchSource, TrySource
from imports.sources.models import Source
from jobs import holds, runner, storage
from jobs.models import Job, Part
from jobs.submit import cancel, run_again, submit
from tests.holdings.kbart.lists import listed, numbered_titles
from tests.imports.sources.support import add, counts, deliver, fetch, standing, states
from tests.support import work_off
from tests.transfers import servers
from tests.transfers.servers import PASSWORD, USER, answer
from transfers.servers import connecting


@pytest.fixture
def owner(admin):
    admin.email = "admin@library.example"
    admin.save()
    return admin


def one_turn(job):
    """Run the job until it next gives up its worker. Returns the seconds for which it does."""
    job.parts.update(due_at=Now())
    runner.work(job.parts.get().pk)
    job.refresh_from_db()
    return (job.parts.get().due_at - timezone.now()).total_seconds()


def test_content_loads_once_whatever_its_name_and_new_content_loads_under_an_old_name(folder):
    deliver(folder / "a.txt", numbered_titles(3))
    source = add(folder)
    assert counts(fetch(source)) == {"loaded": 1}

    deliver(folder / "b.txt.gz", gzip.compress(numbered_titles(3).encode()))
    assert counts(fetch(source)) == {"unchanged": 2}
    assert Job.objects.filter(kind="load_kbart").count() == 1

    Package.objects.update(name="Renamed")
    deliver(folder / "a.txt", numbered_titles(4))
    assert counts(fetch(source)) == {"loaded": 1, "unchanged": 1}
    assert (len(listed()), Package.objects.get().name, standing(source)) == (4, "Renamed", "ok")
    assert sorted(each.name for each in folder.iterdir()) == ["a.txt", "b.txt.gz"]


def test_a_list_that_the_vendor_puts_back_loads_again(web):
    source = add(f"{web.url}/kbart")
    for day, (titles, outcome) in enumerate([(5, "loaded"), (5, "unchanged"), (4, "loaded"), (5, "loaded")]):
        name = f"attachment; filename={day}.txt"
        web.routes["/kbart"] = answer(numbered_titles(titles).encode(), Content_Disposition=name)
        assert (counts(fetch(source)), len(listed())) == ({outcome: 1}, titles)


@pytest.mark.parametrize(
    ("route", "message"),
    [
        (answer(b"\n<!DOCTYPE html><title>Sign in</title>"), "It is a web page"),
        (answer(b"\r\n"), "It is empty"),
        (answer(numbered_titles(2).encode(), Content_Length=9000), "cut short"),
        (answer(gzip.compress(numbered_titles(2).encode())[:-20]), "cut short or damaged"),
    ],
)
def test_a_bad_answer_changes_nothing_and_is_named(route, message, web):
    source = add(f"{web.url}/kbart")
    web.routes["/kbart"] = route
    job = fetch(source)
    assert (job.status, counts(job), standing(source), listed()) == ("failed", {"failed": 1}, "failing", [])
    assert message in job.error

    web.routes["/kbart"] = answer(numbered_titles(3).encode())
    assert (counts(fetch(source)), standing(source)) == ({"loaded": 1}, "ok")


def test_later_files_wait_behind_a_held_one_and_other_sources_go_on(folder, owner, mailoutbox):
    for hours, (name, titles) in enumerate({"z.txt": 40, "m.txt": 5, "a.txt": 6}.items()):
        deliver(folder / name, numbered_titles(titles), hours_ago=40 - hours)
    source = add(folder)

    assert counts(fetch(source)) == {"loaded": 1, "held": 2}
    assert counts(fetch(source)) == {"unchanged": 1, "held": 2}
    assert states(source) == [("z.txt", "loaded"), ("m.txt", "held"), ("a.txt", "waiting")]
    assert [(each.to, each.subject) for each in mailoutbox] == [([owner.email], "A file is held: Vendor")]
    assert counts(fetch(add(folder / "a.txt", "Other"))) == {"loaded": 1}

    holds.decide(Job.objects.get(status="waiting"), holds.Decision.APPROVE, owner)
    for _ in range(2):
        work_off()
        loads.advance_sources()
    assert (Package.objects.get(name="Vendor").title_count, standing(source)) == (6, "ok")


def test_a_failed_load_and_an_empty_file_each_block_until_discarded(folder, owner, mailoutbox):
    for hours, (name, content) in enumerate({"1.txt": "no list\n", "2.txt": "", "3.txt": numbered_titles(2)}.items()):
        deliver(folder / name, content, hours_ago=40 - hours)
    source = add(folder)
    assert counts(fetch(source)) == {"failed": 2}
    assert mailoutbox[0].subject.startswith("Scheduled job failed: 1.txt")

    again = work_off(run_again(source.arrivals.earliest("pk").job, owner))
    assert loads.advance(source.pk).job == again
    for _ in range(2):
        loads.decide(source, loads.Decision.DISCARD, owner)
    assert counts(fetch(source)) == {"loaded": 1, "unchanged": 2}
    assert states(source) == [("1.txt", "discarded"), ("2.txt", "discarded"), ("3.txt", "loaded")]


def test_a_source_may_have_every_file_approved_from_its_dry_run(folder):
    deliver(folder / "a.txt", numbered_titles(40))
    source = add(folder, approve_each=True)
    for before, after in ((0, 40), (40, 3)):
        assert (counts(fetch(source)), len(listed())) == ({"held": 1}, before)
        loads.decide(source, loads.Decision.APPROVE, None)
        work_off()
        assert (loads.advance(source.pk), len(listed())) == (None, after)
        deliver(folder / "a.txt", numbered_titles(3))
    with pytest.raises(InputError, match="not waiting"):
        loads.decide(source, loads.Decision.APPROVE, None)


def test_a_file_that_is_still_being_written_waits(folder):
    source = add(folder)
    job = FetchSource.start(source, None)
    for titles in range(1, fetching.MOST_LOOKS + 2):
        deliver(folder / "a.txt", numbered_titles(titles), hours_ago=0)
        one_turn(job)
    assert (job.status, job.result["still_written"], states(source)) == ("successful", "a.txt", [])
    assert counts(fetch(source)) == {"loaded": 1}


def test_faults_are_retried_with_growing_pauses_and_then_mailed(web, owner, mailoutbox):
    web.routes["/kbart"] = answer(status=503)
    job = FetchSource.start(add(f"{web.url}/kbart"), owner, unwatched=True)
    assert [one_turn(job) for _ in PAUSES] == pytest.approx(PAUSES, abs=10)
    assert (job.parts.get().state, mailoutbox) == (Part.State.PENDING, [])
    one_turn(job)
    assert (job.error, len(mailoutbox)) == ("127.0.0.1 answered 503 Service Unavailable.", 1)


def test_a_fetch_by_hand_replaces_one_that_is_pausing_and_a_cancel_loses_nothing(web, owner):
    web.routes["/kbart"] = answer(status=429, Retry_After=900)
    source = add(f"{web.url}/kbart")
    assert one_turn(scheduled := FetchSource.start(source, owner, unwatched=True)) == pytest.approx(900, abs=10)
    web.routes["/kbart"] = answer(numbered_titles(2).encode())

    by_hand = FetchSource.start(source, owner)
    assert (FetchSource.start(source, owner), work_off(by_hand).status) == (by_hand, "successful")
    assert work_off(scheduled).status == "cancelled"

    web.routes["/kbart"] = answer(numbered_titles(3).encode())
    one_turn(half_done := FetchSource.start(source, owner))
    cancel(half_done)
    work_off()
    assert (loads.advance(source.pk), counts(fetch(source)), len(listed())) == (None, {"unchanged": 1}, 3)


def test_a_dated_address_finds_the_newest_list(folder, web):
    source = add(f"{web.url}/all_{{date:%Y%m%d}}.txt")
    assert "any of the last 31 days" in fetch(source).error
    for days in (9, 2):
        deliver(folder / f"all_{timezone.localdate() - timedelta(days):%Y%m%d}.txt", numbered_titles(days))
    assert (counts(fetch(source)), len(listed())) == ({"loaded": 1}, 2)


def test_a_host_key_is_shown_at_first_and_a_changed_one_stops_the_source(folder):
    deliver(folder / "a.txt", numbered_titles(2))
    with servers.sftp(folder) as server:
        source = add(server.url, username=USER, password=PASSWORD)
        other = add(f"{server.url}/a.txt", "Other")
        assert other.server == source.server
        assert fetch(source).result["new_host_key"].startswith(server.host_key.fingerprint)

        server.host_key, server.passwords = paramiko.ECDSAKey.generate(), []
        assert all(server.host_key.fingerprint in fetch(each).error for each in (source, other))
        assert server.passwords == []
        source.server.refresh_from_db()
        with pytest.raises(InputError):
            connecting.accept_host_key(source.server, "SHA256:other", None)
        connecting.accept_host_key(source.server, server.host_key.fingerprint, None)
        assert counts(fetch(other)) == {"loaded": 1}


def test_only_loaded_files_are_removed_from_the_server_when_asked(folder):
    for hours, (name, titles) in enumerate({"1.txt": 40, "2.txt": 3, "notes.pdf": 1}.items()):
        deliver(folder / name, numbered_titles(titles), hours_ago=40 - hours)
    with servers.ftp(folder) as server:
        fetch(add(server.url.replace("//", f"//{USER}:{PASSWORD}@"), pattern="*.TXT", remove_loaded=True))
    assert sorted(each.name for each in folder.iterdir()) == ["2.txt", "notes.pdf"]


def test_an_address_whose_one_file_was_removed_after_loading_is_not_failing(folder):
    source = add(folder / "all.txt", remove_loaded=True)
    assert fetch(source).status == "failed"
    deliver(folder / "all.txt", numbered_titles(2))
    assert [fetch(source).status for _ in range(2)] == ["successful"] * 2
    assert (standing(source), len(listed()), [*folder.iterdir()]) == ("ok", 2, [])


def test_a_test_lists_the_files_and_dry_runs_the_first(folder):
    deliver(folder / "b.txt", numbered_titles(2), hours_ago=40)
    deliver(folder / "a.txt", numbered_titles(3))
    source = add(folder)
    job = work_off(submit(TrySource, {"source": source.pk}, None))
    assert ([each["name"] for each in job.result["listed"]], job.result["would"]) == (["b.txt", "a.txt"], "2 added")
    assert (listed(), states(source)) == ([], [])


def test_silence_is_judged_by_the_sources_own_rhythm():
    weekly = [timezone.now() - timedelta(weeks=count) for count in range(4)]
    assert abs(fetching.usual_silence(weekly) - timedelta(weeks=2)) <= timedelta(days=2)
    assert fetching.usual_silence(weekly[:2]) == fetching.DEFAULT_SILENCE


def test_the_digest_comes_once_a_day(folder, owner, mailoutbox):
    mail.set_digest(owner, wanted=True)
    deliver(folder / "a.txt", numbered_titles(2))
    fetch(add(folder))
    Source.objects.update(silent_at=timezone.now() - timedelta(days=1))
    tomorrow = timezone.make_aware(datetime.combine(timezone.localdate() + timedelta(1), datetime.min.time()))
    for hour in (5, 9, 10):
        mail.send_digests(tomorrow + timedelta(hours=hour))
    [digest] = mailoutbox
    assert [line for line in digest.body.splitlines() if line.startswith("-")] == [
        "- Vendor is silent.",
        "- Vendor, a.txt: 2 added",
    ]


def test_a_cancelled_load_keeps_later_files_waiting_and_a_discarded_one_does_not(folder, owner):
    for hours, (name, titles) in enumerate({"1.txt": 40, "2.txt": 3, "3.txt": 41}.items()):
        deliver(folder / name, numbered_titles(titles), hours_ago=40 - hours)
    source = add(folder)
    one_turn(job := FetchSource.start(source, owner))
    cancel(Job.objects.get(kind="load_kbart"))
    assert (counts(work_off(job)), listed()) == ({"failed": 1, "held": 2}, [])

    loads.decide(source, loads.Decision.RETRY, owner)
    assert counts(fetch(source)) == {"loaded": 1, "held": 2}
    holds.decide(Job.objects.get(status="waiting"), holds.Decision.DISCARD, owner)
    loads.advance(source.pk)
    assert states(source) == [("1.txt", "loaded"), ("2.txt", "discarded"), ("3.txt", "loading")]
    fetch(source)
    assert states(source) == [("1.txt", "loaded"), ("2.txt", "discarded"), ("3.txt", "loaded")]


def test_an_older_list_that_turns_up_late_does_not_replace_a_newer_one(folder):
    deliver(folder / "february.txt", numbered_titles(5))
    fetch(source := add(folder))
    deliver(folder / "january.txt", numbered_titles(4), hours_ago=700)
    assert (counts(fetch(source)), len(listed())) == ({"unchanged": 2}, 5)
    assert states(source) == [("february.txt", "loaded"), ("january.txt", "discarded")]

    for path in folder.iterdir():
        path.chmod(0o640)  # Which changes its stamp, as restoring the folder from a backup would.
    assert (counts(fetch(source)), len(listed())) == ({"unchanged": 2}, 5)

    for name, hours_ago in (("misdated.txt", -9000), ("march.txt", -1)):
        deliver(folder / name, numbered_titles(len(name)), hours_ago)
        fetch(source)
    assert len(listed()) == len("march.txt")


def test_dated_folders_that_are_missing_or_empty_are_passed_over(folder):
    for days in (0, 2):
        (day := folder / str(timezone.localdate() - timedelta(days)) / "kbart").mkdir(parents=True)
    deliver(day / "all.txt", numbered_titles(2))
    with servers.ftp(folder) as server:
        assert counts(fetch(add(f"{server.url}/{{date}}/kbart", username=USER, password=PASSWORD))) == {"loaded": 1}


def test_last_months_address_is_tried_all_through_this_month(folder, monkeypatch):
    source = add(f"{folder}/{{date:%Y%m}}.mrc", profile="create-or-update")
    source.reached_at = datetime(2027, 2, 19, tzinfo=UTC)
    monkeypatch.setattr(timezone, "now", lambda: source.reached_at + timedelta(days=1))
    assert [url[-10:] for url in choosing.addresses_of(source)] == ["202702.mrc", "202701.mrc"]


def test_scheduled_checks_that_find_nothing_are_listed_only_when_searched_for(folder, owner, client_for):
    deliver(folder / "a.txt", numbered_titles(2))
    source = add(folder)
    first, routine = (fetch(source, unwatched=True) for _ in range(2))
    for url, shown in {"/": [first], "/jobs/": [first], "/jobs/?q=Fetch": [first, routine]}.items():
        page = client_for(owner).get(url).text
        assert [job for job in (first, routine) if job.get_absolute_url() in page] == shown


def test_a_large_file_arrives_whole_with_the_digest_of_its_bytes(folder, monkeypatch):
    monkeypatch.setattr(contents, "SYNC_BYTES", 2**20)
    deliver(folder / "a.mrc", content := random.Random(1).randbytes(3 * 2**20 + 5))
    one_turn(FetchSource.start(source := add(folder, profile="create-or-update"), None))
    arrival = source.arrivals.get()
    stored = b"".join(storage.backend().chunks(arrival.upload.key))
    assert arrival.digest == sha256(stored).hexdigest() == sha256(content).hexdigest()
