"""Loads that wait for a decision, and dry runs."""

import pytest

from accounts.models import AuditEntry
from common.errors import InputError
from holdings.models import Holding, HoldingChange, Package, Provider
from jobs import holds
from jobs.submit import run_again
from tests.holdings.kbart.lists import changes, journal, listed, numbered_titles, report, start_load, title_list


def everything():
    return [list(model.objects.order_by("pk").values()) for model in (Provider, Package, Holding, HoldingChange)]


def without_job_and_date(lines):
    return [line.split(",", 2)[2] for line in lines]


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [(11, 1, "successful"), (12, 1, "waiting"), (55, 44, "successful"), (54, 43, "waiting")],
)
def test_more_than_a_fifth_and_more_than_ten_waits(load, before, after, status):
    load(numbered_titles(before))
    assert load(numbered_titles(after)).status == status
    assert len(listed()) == (before if status == "waiting" else after)


def test_held_load_changes_nothing_until_it_is_approved(load, work, client_for, admin, librarian):
    load(numbered_titles(20))
    stored = everything()
    job = load(numbered_titles(2))
    assert job.question == "This load would withdraw 18 of 20 titles (90%). Nothing changes until it is approved."
    assert everything() == stored
    foreseen = without_job_and_date(report(job, "changes"))
    assert foreseen[1:] == [f"Withdrawn,Example,Journals,Title {n:02},t{n},,,,," for n in range(3, 21)]

    address = f"/jobs/{job.pk}/decision/"
    assert client_for(librarian).post(address, {"approve": ""}).status_code == 403
    assert [client_for(admin).post(address, {"approve": ""}).status_code for _ in range(2)] == [302, 400]
    work(job)
    assert (job.status, job.outcomes) == ("successful", {"loaded": 2, "duplicate": 0, "failed": 0})
    assert (listed(), without_job_and_date(report(job, "changes"))) == (["Title 01", "Title 02"], foreseen)
    assert AuditEntry.objects.get(action="Approved KBART load").user == admin


def test_discarded_load_lets_the_next_one_run(load, work, api_for, admin):
    load(numbered_titles(20))
    held, later = load(numbered_titles(2)), load(numbered_titles(21))
    assert (held.status, later.status) == ("waiting", "scheduled")
    api_for(admin).post(f"/api/jobs/{held.pk}/decision", {"decision": "discard"}, "application/json")
    assert (work(held).status, held.downloads, changes(work(later))) == ("cancelled", [], [1, 0, 0, 20])


def test_approval_in_advance_is_for_one_run(load, work):
    load(numbered_titles(20))
    approved = load(numbered_titles(2), approve=True)
    assert (approved.status, len(listed())) == ("successful", 2)
    load(numbered_titles(20))
    assert work(run_again(approved, None)).status == "waiting"


def test_dry_run_reports_what_the_real_run_then_does(load, work, client_for, admin):
    load(title_list(journal("Nature", "0028-0836"), journal("Cell", "0092-8674")))
    stored = everything()
    newer = title_list(journal("Nature (London)", "0028-0836", embargo_info="1 yr"), journal("Brain", "0006-8950"))
    dry = load(newer, dry_run=True)
    assert (dry.status, changes(dry), everything()) == ("successful", [1, 1, 1, 0], stored)

    client_for(admin).post(f"/kbart/jobs/{dry.pk}/again/")
    real = work(admin.jobs.get())
    assert (changes(real), real.counts, listed()) == (changes(dry), dry.counts, ["Brain", "Nature (London)"])
    assert report(real, "problems") == report(dry, "problems")
    assert without_job_and_date(report(real, "changes")) == without_job_and_date(report(dry, "changes"))


def test_dry_run_creates_no_package_and_never_waits(load):
    assert (changes(load(numbered_titles(20), dry_run=True)), everything()) == ([20, 0, 0, 0], [[]] * 4)
    load(numbered_titles(20))
    job = load(numbered_titles(2), dry_run=True)
    assert (job.status, job.result["would_wait"], len(listed())) == ("successful", True, 20)


def test_command_reports_the_hold_and_decide_answers_it(kbapp, load, tmp_path):
    load(numbered_titles(20))
    (tmp_path / "cut.txt").write_text(numbered_titles(2))
    command = ("load_kbart", tmp_path / "cut.txt", "--provider", "Example", "--package", "Journals", "--json")

    def outcome(result):
        return [result.returncode, *(result.json[key] for key in ("status", "added", "changed", "withdrawn"))]

    held = kbapp(*command)
    assert (outcome(held), len(listed())) == ([1, "waiting", 0, 0, 18], 20)
    behind = kbapp(*command, "--approve")
    assert (behind.returncode, f"decide {held.json['job']} approve" in behind.stderr) == (1, True)
    assert outcome(kbapp("decide", held.json["job"], "approve", "--json")) == [0, "successful", 0, 0, 18]
    assert len(listed()) == 2


def test_only_a_waiting_job_can_be_decided(db):
    with pytest.raises(InputError, match="is not waiting for a decision"):
        holds.decide(start_load(numbered_titles(2)), holds.Decision.DISCARD, None)
