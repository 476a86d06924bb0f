"""The public sample files, record by record."""

import re

import pytest

from catalog.edits.models import LogEntry
from catalog.marc.reading import frames, parse
from catalog.models import Record
from tests.imports.support import log_of, run_import, run_undo, stored_bytes


@pytest.fixture
def corpus(db, shared_data):
    return shared_data / "marc"


def test_every_record_of_every_file_is_accounted_for_and_a_second_load_creates_nothing(corpus):
    stated = dict(
        re.findall(r"^\| `([\w-]+/[^`]+)` \|(?:[^|]*\|)*? (\d+) \|", (corpus / "SOURCES.md").read_text(), re.M)
    )
    paths = sorted(corpus.glob("*/*"))
    assert [str(path.relative_to(corpus)) for path in paths] == sorted(stated)
    failures = {}
    for path in paths:
        name = str(path.relative_to(corpus))
        options = {"encoding": "cp1251"} if path.name == "cp1251.mrc" else {}
        job = run_import(path, **options)
        log = log_of(job)
        assert [entry.position for entry in log[: job.total]] == list(range(1, int(stated[name]) + 1)), name
        assert all(entry.record_id or entry.reason for entry in log), name
        if failed := [entry.position for entry in log if entry.outcome == "failed"]:
            failures[name] = failed
        assert "created" not in run_import(path, **options).counts, name
    assert failures == {"defective/bad-second-record.xml": [2], "defective/truncated.mrc": [19]}
    assert Record.objects.count() == LogEntry.objects.filter(outcome="created").count()


@pytest.mark.parametrize("order", [1, -1])
def test_lc_deletes_leave_their_successors_live(corpus, order):
    records = [parse(frame).record for frame in frames(corpus / "authority/lc-names-5000.mrc")]
    tied = [each for each in records if each.leader[5] == "d" or each.values("010", "z")]
    job = run_import(tied[::order])
    assert job.counts == {"created": len(tied) - 80, "skipped": 80}
    assert not Record.objects.filter(deleted=True).exists()


def test_a_suppliers_placeholder_number_overlays_nothing(corpus):
    assert run_import(corpus / "formats/chalmers.json").counts == {"created": 62}


def test_records_with_no_001_are_updated_by_their_agencys_035(corpus):
    records = [parse(frame).record for frame in frames(corpus / "bib/nla-edeposit-1138.mrc")]
    created = run_import(records).counts["created"]
    for record in records:
        record.fields = [(tag, "20300101000000.0" if tag == "005" else content) for tag, content in record.fields]
    assert "created" not in run_import(records).counts
    assert Record.objects.count() == created


def test_one_set_in_three_formats_is_the_same_records(corpus):
    counts = [run_import(corpus / f"formats/same30.{form}").counts for form in ("mrc", "xml", "ndjson")]
    assert counts == [{"created": 29, "skipped": 1}, *[{"unchanged": 29, "skipped": 1}] * 2]  # One is a delete.


def test_the_update_pair_updates_and_undoes_byte_for_byte(corpus):
    run_import(corpus / "update-pair/1-authorities-create.mrc")
    run_import(corpus / "update-pair/2-bib.mrc")
    before = stored_bytes()
    job = run_import(corpus / "update-pair/3-authorities-update.mrc")
    assert job.counts == {"updated": 20}
    assert [entry.outcome for entry in log_of(job)[20:]] == ["corrected"]
    run_undo(job)
    assert stored_bytes() == before
