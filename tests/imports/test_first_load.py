"""A first load skips look-ups, and must decide as any other load would."""

import random
from unittest.mock import Mock
from uuid import UUID

import pytest

from catalog import lookups
from imports import batches, first_load, log
from imports.profiles.stock import IDENTIFIERS
from tests.catalog.records import authority, bib, create
from tests.imports.support import live_records, on, outcomes, profile, run_import, run_undo, story_of


@pytest.fixture(autouse=True)
def small_batches(db, monkeypatch, settings):
    monkeypatch.setattr(batches, "BATCH_RECORDS", 3)
    settings.IMPORT_PROCESSES = 0


def name(number, *lines):
    return authority(f"010   $an{number}", f"100 1 $aName {number}", *lines)


@pytest.mark.parametrize("seed", range(6))
def test_it_tells_the_same_story_as_a_load_that_looks_everything_up(monkeypatch, seed):
    pick = random.Random(seed)
    forms = ("001 {}", "003 A{}", "010   $an{}", "010   $zn{}", "035   $a(OCoLC){}", "935   $a{}")
    make, label = pick.choice([(authority, "100 1 $aName {}"), (bib, "245 10$aTitle {}")])
    some = [
        make(*[each.format(pick.randrange(1, 9)) for each in (*forms, label) if each == label or pick.random() < 0.4])
        for _ in range(25)
    ]
    records = pick.choices(some, k=45)
    chosen = profile(*pick.choice([IDENTIFIERS.criteria, [on("935 a>001")], [on("001", "010 a")]]))
    first = run_import(records, chosen)
    story = story_of(first)
    run_undo(first)
    monkeypatch.setattr(first_load.FirstLoad, "begin_batch", Mock())
    assert story == story_of(run_import(records, chosen))


def test_only_the_first_load_of_a_type_skips_look_ups(monkeypatch):
    create(bib("245 10$aEmma"))
    monkeypatch.setattr(lookups, "find_keys", find_keys := Mock(wraps=lookups.find_keys))
    run_import([name(number) for number in range(9)])
    assert not find_keys.called
    assert outcomes(run_import([name(9), name(8)])) == ["created", "unchanged"]


def test_a_type_that_the_catalogue_has_is_found_in_a_later_batch():
    create(emma := bib("001 b1", "245 10$aEmma"))
    assert outcomes(run_import([*map(name, range(4)), emma])) == ["created"] * 4 + ["unchanged"]


def test_a_bib_that_gained_a_0_is_known_by_the_content_that_it_came_with():
    create(authority("001 n1", "010   $an79000001", "100 1 $aAusten, Jane,$d1775-1817"))
    emma = bib("100 1 $aAusten, Jane,$d1775-1817", "245 10$aEmma")
    job = run_import([emma, bib("245 10$aP"), bib("245 10$aQ"), emma], profile(write_identifiers=True))
    assert any("$0" in line for record in live_records() for line in record)
    assert outcomes(job) == ["created"] * 3 + ["unchanged"]


def test_bringing_an_undone_creation_back_ends_the_skipping(monkeypatch):
    with_uuids = name(0, f"999 ff$s{UUID(int=1)}$i{UUID(int=2)}")
    run_undo(run_import([with_uuids]))
    monkeypatch.setattr(lookups, "find_keys", find_keys := Mock(wraps=lookups.find_keys))
    assert outcomes(run_import([with_uuids, *map(name, range(1, 4))])) == ["created"] * 4
    assert [key[-2:] for call in find_keys.call_args_list for key in call.args[0]] == ["n3"]


def test_a_record_that_someone_else_writes_meanwhile_is_found(monkeypatch):
    others = [name(4)]

    def write(*arguments, real=log.write):
        real(*arguments)
        if others:
            create(others.pop())

    monkeypatch.setattr(log, "write", write)
    assert outcomes(run_import([*map(name, range(5))])) == ["created"] * 4 + ["unchanged"]
