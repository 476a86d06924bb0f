import os
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from django.contrib.sessions.models import Session
from django.core import mail
from django.db import connection
from django.utils import timezone

from jobs import cron, notices, scheduler, uploads
from jobs.forms import WhenForm
from jobs.models import Job, Schedule, Upload
from jobs.purging import purge
from jobs.submit import submit
from kbapp import home
from tests.jobs.sample import Sample


def local_runs(expression, after, count):
    first = cron.next_run(expression, datetime.fromisoformat(after))
    return [timezone.localtime(run).strftime("%d %H:%M %Z") for run in cron.runs_from(expression, first, count)]


def test_a_time_that_the_clock_skips_still_runs_once():
    assert local_runs("30 2 * * *", "2027-03-13T00:00-05:00", 3) == ["13 02:30 EST", "14 03:30 EDT", "15 02:30 EDT"]


def test_a_time_that_the_clock_repeats_runs_once():
    assert local_runs("30 1 * * *", "2027-11-06T12:00-04:00", 2) == ["07 01:30 EDT", "08 01:30 EST"]
    assert local_runs("30 1 * * *", "2027-11-07T01:10-05:00", 1) == ["08 01:30 EST"]


@pytest.mark.parametrize(
    ("expression", "after", "runs"),
    [
        ("0 * * * *", "2027-11-07T00:30-04:00", ["07 01:00 EDT", "07 01:00 EST", "07 02:00 EST"]),
        ("*/30 * * * 0", "2027-11-07T01:10-04:00", ["07 01:30 EDT", "07 01:00 EST", "07 01:30 EST"]),
        ("15 * * * *", "2027-03-14T00:30-05:00", ["14 01:15 EST", "14 03:15 EDT", "14 04:15 EDT"]),
    ],
)
def test_an_hourly_schedule_runs_in_every_hour_that_passes(expression, after, runs):
    assert local_runs(expression, after, 3) == runs


def test_coming_runs_follow_a_new_time_zone_and_a_missed_one_stays_due(db, settings):
    coming, missed = (Schedule.objects.create(name=name, kind="sample", cron="0 6 * * *") for name in "ab")
    yesterday = missed.next_run_at - timedelta(days=2)
    Schedule.objects.filter(pk=missed.pk).update(next_run_at=yesterday)
    settings.TIME_ZONE = "Asia/Tokyo"

    scheduler.follow_time_zone()

    coming, missed = Schedule.objects.all()
    assert (timezone.localtime(coming.next_run_at).strftime("%H:%M %Z"), missed.next_run_at) == ("06:00 JST", yesterday)


def test_a_scheduler_whose_clock_is_behind_does_not_bring_back_a_run_that_has_started(db, monkeypatch):
    schedule = Schedule.objects.create(name="Daily", kind="sample", cron="0 6 * * *")
    due = schedule.next_run_at
    monkeypatch.setattr(timezone, "now", lambda: due + timedelta(seconds=1))
    scheduler.fire_schedules()
    Job.objects.update(created_at=timezone.now())
    following = Schedule.objects.get().next_run_at

    monkeypatch.setattr(timezone, "now", lambda: due - timedelta(seconds=1))
    scheduler.follow_time_zone()

    assert Schedule.objects.get().next_run_at == following > due


@pytest.mark.parametrize(
    ("data", "expression", "described"),
    [
        ({"repeat": ""}, "", "Only on request"),
        ({"repeat": "hourly"}, "0 * * * *", "Every hour at :00"),
        ({"repeat": "daily", "at": "06:05"}, "5 6 * * *", "Every day at 06:05"),
        ({"repeat": "weekly", "weekday": "0", "at": "23:00"}, "0 23 * * 0", "Every Sunday at 23:00"),
        ({"repeat": "monthly", "day": "22", "at": "06:30"}, "30 6 22 * *", "Every month on the 22nd at 06:30"),
        *(
            ({"repeat": "cron", "cron": expression}, expression, described)
            for expression, described in {
                "0 7 * * 1-5": "At 07:00, Monday through Friday",
                "0 7 31 * *": "At 07:00, on day 31 of the month",
                "0 7 1 * 5": "Every month on the 1st at 07:00, and also every Friday at 07:00",
            }.items()
        ),
    ],
)
def test_times_chosen_in_the_form_come_back_to_it(data, expression, described):
    for form in (WhenForm(data), WhenForm(WhenForm.initial_for(expression))):
        assert form.is_valid()
        assert form.cleaned_data["cron"] == expression
    assert cron.describe(expression) == described


@pytest.mark.parametrize("expression", ["", "often", "* * * * * *", "0 0 31 2 *"])
def test_a_cron_expression_that_cannot_run_is_refused(expression):
    assert list(WhenForm({"repeat": "cron", "cron": expression}).errors) == ["cron"]


def test_several_schedulers_make_up_one_run_after_downtime(db):
    schedule = Schedule.objects.create(name="Nightly", kind="sample", cron="0 6 * * *")
    a_month_later = timezone.now() + timedelta(days=30)

    def fire(_):
        scheduler.fire_schedules(a_month_later)
        connection.close()

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(fire, range(4)))

    schedule.refresh_from_db()
    assert list(Job.objects.values_list("schedule", "by_scheduler")) == [(schedule.pk, True)]
    assert schedule.next_run_at == cron.next_run("0 6 * * *", a_month_later)


def test_a_schedule_waits_for_its_last_run_and_a_paused_one_never_fires(work):
    Schedule.objects.create(name="Paused", kind="sample", cron="0 * * * *", paused=True)
    Schedule.objects.create(name="Hourly", kind="sample", cron="0 * * * *")
    for days in (1, 2):
        scheduler.fire_schedules(timezone.now() + timedelta(days=days))
    assert Job.objects.count() == 1

    work()
    scheduler.fire_schedules(timezone.now() + timedelta(days=2))

    assert [job.schedule.name for job in Job.objects.all()] == ["Hourly", "Hourly"]


def test_a_scheduled_failure_is_mailed_and_shown_until_a_run_succeeds(work, librarian, staff, client_for):
    librarian.email = "owner@example.org"
    librarian.save()
    schedule = Schedule.objects.create(
        name="Feed\nBcc: x", kind="sample", params={"then": "refuse"}, cron="0 * * * *", owner=librarian
    )

    scheduler.fire_schedules(datetime.now(UTC) + timedelta(hours=2))
    work()

    assert [(each.to, each.subject) for each in mail.outbox] == [
        (["owner@example.org"], "Scheduled job failed: Feed Bcc: x")
    ]
    assert "That will not do." in client_for(staff).get("/").text
    work(submit(Sample, {}, librarian, schedule=schedule))
    assert "That will not do." not in client_for(staff).get("/").text


def test_a_disabled_owner_is_not_mailed(work, librarian):
    librarian.email, librarian.is_active = "owner@example.org", False
    librarian.save()
    Schedule.objects.create(name="Feed", kind="sample", params={"then": "refuse"}, cron="0 * * * *", owner=librarian)

    scheduler.fire_schedules(timezone.now() + timedelta(hours=2))

    assert (work(Job.objects.get()).status, mail.outbox) == ("failed", [])


def test_a_malformed_address_counts_as_a_mail_not_sent(librarian):
    librarian.email = "owner@example.org\nBcc: x"

    assert (notices.mail(librarian, "Failed", "It failed."), mail.outbox) == (False, [])


def test_old_files_are_purged_and_the_job_says_so(work, client_for, staff, tmp_path):
    old, recent = work(submit(Sample, {}, None)), work(submit(Sample, {}, None))
    link = old.downloads[0].get_absolute_url()
    (tmp_path / "list.txt").write_text("titles")
    _, still_needed = (uploads.store(tmp_path / "list.txt", None) for _ in range(2))
    Schedule.objects.create(name="Weekly", kind="sample", params={"upload": still_needed.pk})
    long_ago = timezone.now() - timedelta(days=31)
    Job.objects.filter(pk=old.pk).update(ended_at=long_ago)
    Upload.objects.update(last_used_at=long_ago)

    purge()

    kept = {str(path.relative_to(home.FILES)) for path in home.FILES.rglob("*") if path.is_file()}
    assert kept == {recent.downloads[0].key, still_needed.key}
    assert "files expired" in client_for(staff).get(old.get_absolute_url()).text
    assert client_for(staff).get(link).status_code == 410


def test_files_that_a_kill_left_behind_are_purged(work):
    failed, running = work(submit(Sample, {"then": "refuse"}, None)), submit(Sample, {}, None)
    gone = [home.FILES / f"jobs/{failed.pk}/unrecorded", home.FILES / "uploads/rolled-back", home.SCRATCH / "cut-off"]
    kept = [home.FILES / f"jobs/{running.pk}/unrecorded", home.FILES / "uploads/arriving", home.SCRATCH / "arriving"]
    for path in gone + kept:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        if path.name != "arriving":
            os.utime(path, (0, 0))

    purge()

    assert [path for path in gone + kept if path.exists()] == kept
    kept[-1].unlink()


def test_expired_sign_ins_are_purged(db):
    for key, days in (("expired", -1), ("live", 1)):
        Session.objects.create(session_key=key, expire_date=timezone.now() + timedelta(days=days))

    purge()

    assert [session.pk for session in Session.objects.all()] == ["live"]
