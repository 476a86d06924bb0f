import random

import pytest

from catalog.edits.jobs import run_for_real, start_undo
from catalog.edits.undoing import scope
from catalog.models import JobWrite, Record
from catalog.store import lookups
from common.errors import InputError
from imports import batches
from tests.catalog.records import authority, bib, update
from tests.imports.support import (
    live_records,
    log_of,
    on,
    profile,
    run_import,
    run_undo,
    stored_bytes,
    story_of,
    submit_import,
)

pytestmark = pytest.mark.usefixtures("db")


def name(number, heading, status="n"):
    return authority(f"010   $an{number}", f"100 1 $a{heading}", status=status)


def tangle(chance, count):
    """Records whose few numbers, titles and statuses collide in every way."""
    for _ in range(count):
        number, other, status = chance.randint(1, 6), chance.randint(1, 9), chance.choice("nnnnd")
        lines = [f"035   $a(OCoLC){other}"] * chance.randint(0, 1) + [f"590   $a{chance.randint(1, 2)}"]
        if chance.random() < 0.2:
            lines.append(f"999 ff$i0000000{number}-0000-4000-8000-000000000000")
        if chance.random() < 0.5:
            yield authority(f"010   $an{number}$zn{other}", f"100 1 $aName {number}", *lines, status=status)
        else:
            yield bib(f"001 {number}", "003 X", f"245 10$a{chance.choice(['Emma', 'Dune'])}", *lines, status=status)


PROFILES = [profile(), profile(protections=[{"tag": "590"}]), profile(on("035 a", "590 a"), on("001"))]


@pytest.mark.parametrize("seed", range(6))
def test_a_dry_run_foretells_the_real_one_wherever_batches_fall_and_undo_reverts_it(seed, work, monkeypatch, settings):
    chance = random.Random(seed)
    settings.IMPORT_PROCESSES = 0
    run_import(tangle(chance, 10), "create-all" if seed % 2 else "")
    before, records, spec = stored_bytes(), list(tangle(chance, 60)), PROFILES[seed % 3]

    whole = story_of(run_import(records, spec, dry_run=True))
    monkeypatch.setattr(batches, "BATCH_RECORDS", 4)
    dry = run_import(records, spec, dry_run=True)
    assert stored_bytes() == before

    real = work(run_for_real(dry, None))
    assert story_of(real) == story_of(dry) == whole
    assert real.counts == dry.counts
    assert stored_bytes() != before

    monkeypatch.setattr(scope, "BATCH_SIZE", 3)
    assert set(run_undo(real).counts) == {"restored"}
    assert stored_bytes() == before


@pytest.mark.parametrize("batch_size", [2, 100])
def test_undo_spares_and_lists_records_changed_since(batch_size, monkeypatch):
    monkeypatch.setattr(scope, "BATCH_SIZE", batch_size)
    run_import([name(1, "A"), name(2, "B"), name(3, "C")])
    job = run_import([name(1, "A2"), name(2, "B2"), name(3, "C2"), name(4, "D")])
    later = run_import([name(2, "B3")])
    update(Record.objects.get(label="C2").id, name(3, "C3"))
    assert [(e.outcome, e.label, e.reason) for e in log_of(run_undo(job))] == [
        ("restored", "A", ""),
        ("skipped", "B3", f"It has been changed since, last by job {later.pk}."),
        ("skipped", "C3", "It has been changed since, last by a person."),
        ("restored", "D", "The import created it, so it was removed."),
    ]
    assert [lines[1] for lines in live_records()] == ["100 1 $aA", "100 1 $aB3", "100 1 $aC3"]


def test_a_batch_of_large_records_is_short(monkeypatch):
    job = run_import([bib(f"001 {number}", f"500   $a{'x' * 5000}") for number in range(3)])
    monkeypatch.setattr(lookups, "BATCH_BYTES", 6000)
    written = JobWrite.objects.filter(job_id=run_undo(job).pk).order_by("id")
    assert [len(each.record_ids) for each in written] == [2, 1]


def test_imports_can_be_undone_one_after_another_but_none_twice():
    first, second = run_import([name(1, "A")]), run_import([name(1, "A", status="d")])
    assert [run_undo(job).counts for job in (second, first)] == [{"restored": 1}] * 2
    assert stored_bytes() == {}
    assert [e.reason for e in log_of(run_undo(first))] == ["It is already as it was before the import."]
    assert run_import([name(1, "A")]).counts == {"created": 1}


def test_only_a_finished_real_import_can_be_undone():
    dry = run_import([name(1, "A")], dry_run=True)
    with pytest.raises(InputError, match="was a dry run"):
        start_undo(dry, None)
    with pytest.raises(InputError, match="still running"):
        start_undo(submit_import([name(1, "A")]), None)
