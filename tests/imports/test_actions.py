import gzip

import pytest

from catalog.marc.record import Record
from imports import incoming
from imports.profiles.specs import JobSpec, MatchSpec
from imports.profiles.stock import CREATE_OR_UPDATE
from tests.catalog.records import authority, bib
from tests.imports.support import live_records, log_of, marc, outcomes, profile, run_import, submit_import

pytestmark = pytest.mark.usefixtures("db")


def book(number, *lines):
    return bib(f"035   $a(OCoLC){number}", "245 10$aEmma", *lines)


def test_update_only_logs_what_it_does_not_match_and_create_all_matches_nothing():
    run_import([book(1)])
    job = run_import([book(1, "500   $aNew."), book(2)], "update-only")
    assert [(e.outcome, e.label, e.unmatched) for e in log_of(job)] == [
        ("updated", "Emma", False),
        ("skipped", "Emma", True),
    ]
    assert outcomes(run_import([book(1), book(1)], "create-all")) == ["created", "created"]


def test_matched_records_can_be_skipped_or_deleted():
    run_import([book(1)])
    assert outcomes(run_import([book(1, "500   $aNew.")], profile(on_match="skip"))) == ["skipped"]
    assert live_records() == [["035   $a(OCoLC)1", "245 10$aEmma"]]
    assert outcomes(run_import([book(1), book(1)], profile(on_match="delete"))) == ["deleted", "unchanged"]
    assert live_records() == []


def test_protections_and_edits_apply_and_a_reload_is_unchanged():
    run_import([book(1, "500   $aOld.", "590   $aOurs.")])
    spec = profile(protections=[{"tag": "590"}], rules=[{"action": "prefix", "field": "856$u", "text": "proxy/"}])
    update = [book(1, "856 40$uhttp://e.example")]
    assert outcomes(run_import(update, spec)) == ["updated"]
    assert live_records() == [["035   $a(OCoLC)1", "245 10$aEmma", "590   $aOurs.", "856 40$uproxy/http://e.example"]]
    assert outcomes(run_import(update, spec)) == ["unchanged"]


def test_older_records_can_be_skipped():
    run_import([book(1, "005 20250101000000.0")])
    job = run_import([book(1, "005 20240101000000.0"), book(1, "005 20260101000000.0")], profile(skip_older=True))
    assert [(e.outcome, e.reason) for e in log_of(job)] == [
        ("skipped", "Its 005 is older than that of the stored record."),
        ("updated", ""),
    ]


def test_other_kinds_of_record_are_skipped_with_a_reason():
    holdings = Record("00000nx  a2200000   4500", [("001", "h1")])
    spec = JobSpec(name="Bibs", match=MatchSpec(name="Bibs", record_type="bib"), action=CREATE_OR_UPDATE)
    job = run_import([holdings, authority("150   $aCats"), book(1)], spec)
    assert [(e.outcome, e.label, e.reason) for e in log_of(job)] == [
        ("skipped", "", "Leader/06 is x: this is a holdings record, and only bibs and authorities are loaded."),
        ("skipped", "Cats", "The match profile takes only bibliographic records."),
        ("created", "Emma", ""),
    ]


def test_a_fault_of_ours_costs_one_record(monkeypatch):
    def prepare_all(sources, plan, real=incoming.prepare_all):
        return 1 / 0 if any(record.first("500") for record, _, _ in sources) else real(sources, plan)

    monkeypatch.setattr(incoming, "prepare_all", prepare_all)
    assert outcomes(run_import([book(1), book(2, "500   $aBad"), book(3)])) == ["created", "failed", "created"]


def test_a_file_that_is_refused_part_way_changes_nothing(work):
    job = work(submit_import(gzip.compress(marc(book(n) for n in range(1, 20_000)))[:-50]))
    assert (job.status, job.counts, live_records()) == ("failed", {}, [])
    assert "Traceback" not in job.error
