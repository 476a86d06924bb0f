import pickle
import re
import threading
from dataclasses import asdict
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection, transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from catalog import keys, store
from catalog.keys import AUTHORITY, BIB, KeySpec
from catalog.marc import stored
from catalog.models import AuthorityHeading, KeyIndex, MatchKey, Record, RecordVersion, SearchEntry
from catalog.search.keywords import Search
from catalog.store import indexes, lookups
from catalog.store.preparation import as_deleted, content_digest, prepare
from common.bulk import execute, fetch
from kbapp.settings import PROJECT_APPS
from tests.catalog.records import authority, bib, change, create, lines_of, update
from tests.support import ROOT, empty_database

SOURCE, ENTITY = "11111111-2222-4333-8444-555555555555", "aaaaaaaa-bbbb-4ccc-8ddd-eeeeeeeeeeee"
FROM_FOLIO = bib("245 10$aEmma", f"999 ff$i{ENTITY.upper()}$s{SOURCE}")
LOCAL = KeySpec("907", "a", qualifier="begins", qualifier_text=".b", normaliser="numerics")


def found(spec, value, record_type=BIB):
    key = spec.key(record_type, spec.normalise(value))
    return lookups.find_keys([key]).get(key, [])


def test_a_new_record_is_stored_as_it_came_with_our_identifiers_added(db):
    record = bib("245 10$aEmma /$cAusten", "001 42", "999   $alocal")
    [record_id] = create(record, job_id=7)

    row = Record.objects.get()
    assert row.parsed().fields == [*record.fields, ("999", f"ff\x1fs{row.source_uuid}\x1fi{row.uuid}")]
    assert (row.id, row.version, row.label, row.job_id, row.deleted) == (record_id, 1, "Emma", 7, False)
    assert row.uuid != row.source_uuid
    assert row.uuid.version == 4
    assert lookups.find_digests([content_digest(stored.encode(record))]) == {bytes(row.digest): [record_id]}
    assert not RecordVersion.objects.exists()


def test_an_update_keeps_the_uuids_and_the_old_version(db):
    [record_id] = create(bib("001 old", "245 10$aEmma"), job_id=1)
    before = Record.objects.get()

    update(record_id, bib("001 new", "245 10$aPersuasion", f"999 ff$i{ENTITY}"), job_id=2)

    after = Record.objects.get()
    assert (after.uuid, after.source_uuid, after.version) == (before.uuid, before.source_uuid, 2)
    assert ENTITY.encode() not in after.marc
    assert lookups.version_contents([(record_id, 1), (record_id, 2), (record_id, 3)]) == {
        (record_id, 1): before.marc,
        (record_id, 2): after.marc,
    }
    assert (found(keys.CONTROL_NUMBER, "old"), found(keys.CONTROL_NUMBER, "new")) == ([], [record_id])
    assert [list(Record.objects.written_by(job)) for job in (1, 2, 3)] == [[after], [after], []]


def test_the_same_content_makes_no_new_version(db):
    [record_id] = create(bib("245 10$aEmma"))

    result = update(record_id, FROM_FOLIO)

    assert (result.changed, result.version, Record.objects.get().version) == (False, 1, 1)


def test_an_update_rewrites_only_the_index_rows_that_differ(db):
    [record_id] = create(authority("010   $an 1", "100 1 $aTwain"))

    def writers():
        return [
            fetch(f"SELECT xmin::text FROM {model._meta.db_table}")
            for model in (MatchKey, AuthorityHeading, SearchEntry)
        ]

    before = writers()
    update(record_id, authority("010   $an 1", "100 1 $aTwain", "670   $aA source"))
    assert writers() == before
    update(record_id, authority("010   $an 1", "100 1 $aClemens"))
    assert [old == new for old, new in zip(before, writers(), strict=True)] == [True, False, False]


def test_brought_uuids_are_kept_unless_they_are_taken(db):
    first, second = create(FROM_FOLIO, FROM_FOLIO)
    [third] = create(FROM_FOLIO)

    assert lookups.find_uuids([ENTITY], "uuid") == {ENTITY: first}
    assert lookups.find_uuids([SOURCE], "source_uuid") == {SOURCE: first}
    assert set(lookups.summaries([first, second, third])) == {first, second, third}
    assert Record.objects.values("uuid").distinct().count() == 3


def test_an_undone_creation_is_invisible_until_its_uuids_come_again(db):
    [record_id] = create(FROM_FOLIO)
    store.revert({record_id: 0}, job_id=2)

    row = Record.objects.get()
    assert (row.undone, row.deleted, row.version, row.label, row.parsed().leader[5]) == (
        True,
        True,
        2,
        "Emma",
        "d",
    )
    assert (lookups.find_uuids([ENTITY], "uuid"), lookups.contents([record_id])) == ({}, {})
    assert list(Search(BIB, status="either").records()) == []

    assert create(FROM_FOLIO) == [record_id]
    assert [(each.version, each.undone) for each in Search(BIB, "emma").records()] == [(3, False)]


def test_a_deleted_authority_keeps_its_keys_and_can_be_reverted_byte_for_byte(db):
    record = authority("010   $an  79021164 ", "100 1 $aTwain", "400 1 $aClemens")
    [record_id] = create(record)
    first = Record.objects.get().marc

    update(record_id, as_deleted(record))
    assert (Record.objects.get().deleted, AuthorityHeading.objects.count()) == (True, 0)
    assert found(keys.LCCN, "n79-21164", AUTHORITY) == [record_id]

    store.revert({record_id: 1}, job_id=None)
    assert (Record.objects.get().marc, Record.objects.get().version, AuthorityHeading.objects.count()) == (first, 3, 2)


def test_a_record_cannot_change_its_type(db):
    [record_id] = create(bib("245 10$aEmma"))
    with pytest.raises(ValueError, match="cannot change its type"):
        update(record_id, authority("100 1 $aEmma"))


def test_a_record_beyond_every_limit_is_stored_whole_and_found(db):
    giant = "é" * 20_000
    many = [f"700 1 $aName{number:x} {'long' * 20}{number}" for number in range(20_000)]
    records = [
        bib(f"001 {giant}", f"245 10$aFindable {giant}", *many),
        authority(f"150   $aFindable {giant}"),
    ]

    ids = create(*records)

    assert [lines_of(row.marc) for row in Record.objects.order_by("id")] == [lines_of(each) for each in records]
    assert [Search(kind, "findable").records().get().id for kind in (BIB, AUTHORITY)] == ids
    assert found(keys.CONTROL_NUMBER, giant) == ids[:1]


def test_a_number_that_many_records_share_gives_the_oldest_few(db):
    ids = create(*[bib("001 FOLIOstorage", f"245 10$a{number}") for number in range(30)])
    assert found(keys.CONTROL_NUMBER, "FOLIOstorage") == ids[:20]


def test_plans_and_prepared_records_can_cross_processes(db):
    indexes.ensure_index(BIB, LOCAL)
    plan, record = store.current_plan(), bib("245 10$aEmma", "907   $a.b12")
    prepared = prepare(record, plan)

    assert pickle.loads(pickle.dumps(prepare(record, pickle.loads(pickle.dumps(plan))))) == prepared


def test_extensions_see_the_last_change_of_each_record_on_every_path(db, monkeypatch):
    seen = []

    def note(changes, job_id):
        seen.append([(job_id, each.prepared.extras["test"], each.created, each.prepared.deleted) for each in changes])

    def prepare_numbers(pairs):
        return [record.first("001") for _, record in pairs]

    monkeypatch.setitem(store.writing._extensions, "test", store.Extension("test", note, prepare_numbers))
    first = change(bib("001 a"))
    store.write([first, change(bib("001 b"), first)], 1)
    update(first.record_id, bib("001 b"), 2)
    store.revert({first.record_id: 1}, 3)
    store.revert({first.record_id: 0}, 4)

    assert seen == [[(1, "b", True, False)], [(3, "a", False, False)], [(4, "a", False, True)]]


def test_a_second_writer_waits_for_the_first_to_commit(db):
    def write():
        create(bib("245 10$aSecond"))
        connection.close()

    other = threading.Thread(target=write)
    with transaction.atomic():
        store.lock_catalog()
        other.start()
        other.join(0.3)
        create(bib("245 10$aFirst"))
    other.join()

    assert [row.label for row in Record.objects.order_by("id")] == ["First", "Second"]


def test_an_update_rewrites_only_the_headings_that_changed(db):
    [record_id] = create(authority("100 1 $aTwain", "400 1 $aClemens", "400 1 $aSnodgrass"))
    [(place,)] = fetch("SELECT ctid::text FROM catalog_heading WHERE tag = '100'")
    update(record_id, authority("100 1 $aTwain", "400 1 $aClémens", "400 1 $aConte"))
    assert [str(each) for each in AuthorityHeading.objects.order_by("key")] == ["Clémens", "Conte", "Twain"]
    assert fetch("SELECT ctid::text FROM catalog_heading WHERE tag = '100'") == [(place,)]


def facts_of_headings():
    return list(AuthorityHeading.objects.order_by("record_id", "tag").values_list("tag", "vocabulary", "doubtful"))


def test_a_main_heading_keeps_the_facts_that_linking_needs(db):
    def coded(thesaurus, name="a", number="n 1"):
        fixed = f"240115n| az{thesaurus}".ljust(32) + name.ljust(8)
        return authority(f"008 {fixed}", f"010   $a{number}", "100 1 $aTwain", "400 1 $aClemens")

    ids = create(coded("a"), coded("n", "b"), coded("n", number="gf 1"))
    update(ids[0], coded("c", "b"))
    expected = [("100", "mesh", True), ("100", "", True), ("100", "lcgft", False)]
    expected = [row for main in expected for row in (main, ("400", "", False))]
    assert facts_of_headings() == expected

    AuthorityHeading.objects.update(vocabulary="", doubtful=False)
    execute(import_module("catalog.migrations.0003_heading_facts").FILL)
    assert facts_of_headings() == expected


def test_one_row_answers_for_001_with_and_without_its_agency(db):
    ours, theirs, bare, longer = create(
        *(bib(*lines) for lines in (["001 7", "003 A"], ["001 7", "003 B"], ["001 7"], ["001 70", "003 A"]))
    )
    assert MatchKey.objects.count() == 4
    assert sorted(found(keys.CONTROL_NUMBER, "7")) == [ours, theirs, bare]
    assert [found(keys.AGENCY_NUMBER, value) for value in ("(A)7", "(A)70", "(C)7")] == [[ours], [longer], []]
    update(ours, bib("001 8", "003 A"))
    assert (found(keys.AGENCY_NUMBER, "(A)7"), MatchKey.objects.count()) == ([], 4)


def test_keys_are_built_from_fewer_records_at_a_time_where_they_are_large(db, monkeypatch):
    monkeypatch.setattr(lookups, "BATCH_BYTES", 6000)
    ids = create(*[bib(f"907   $a.b{n}", f"500   $a{'x' * size}") for n, size in enumerate([9000, 1, 4000, 4000, 1])])
    KeyIndex.objects.create(record_type=BIB, definition=asdict(LOCAL), built_to=ids[0] - 1)
    ends = []

    indexes.ensure_index(BIB, LOCAL, lambda done, total: ends.append(done))

    assert ends == [ids[0], ids[3], ids[4]]
    assert [found(LOCAL, str(number)) for number in range(5)] == [[each] for each in ids]


def test_any_other_field_is_indexed_when_first_needed_and_kept_current(db):
    old, _ = create(bib("907   $a.b12$a.i34"), authority("907   $a.b12"))
    prepared_too_early = change(bib("907   $a.b56"))
    assert not indexes.is_indexed(BIB, LOCAL)

    indexes.ensure_index(BIB, LOCAL)
    store.write([prepared_too_early], None)

    assert indexes.is_indexed(BIB, LOCAL)
    assert [found(LOCAL, number) for number in ("12", "34", "56")] == [
        [old],
        [],
        [prepared_too_early.record_id],
    ]
    update(old, bib("245 10$aNo local number"))
    assert found(LOCAL, "12") == []


def test_an_interrupted_index_resumes(db, monkeypatch):
    monkeypatch.setattr(indexes, "BATCH_SIZE", 2)
    ids = create(*[bib(f"907   $a.b{number}") for number in range(7)])

    def stop(done, total):
        if done >= ids[2]:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        indexes.ensure_index(BIB, LOCAL, stop)
    assert not KeyIndex.objects.get().ready
    indexes.ensure_index(BIB, LOCAL)

    assert [found(LOCAL, str(number)) for number in range(7)] == [[each] for each in ids]


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.lists(st.tuples(st.integers(0, 2), st.sampled_from("abc"), st.sampled_from("nnd")), max_size=6),
        max_size=3,
    )
)
def test_any_batches_of_changes_give_the_history_of_applying_them_one_by_one(db, batches):
    empty_database()
    latest, histories = {}, {}
    for batch in batches:
        changes = []
        for which, word, status in batch:
            latest[which] = change(authority(f"001 {word}", f"150   $a{word}", status=status), latest.get(which))
            changes.append(latest[which])
            history = histories.setdefault(which, [])
            history += [] if history[-1:] == [(word, status)] else [(word, status)]
        store.write(changes, None)

    for which, history in histories.items():
        record_id, (word, status) = latest[which].record_id, history[-1]
        rows = [
            *RecordVersion.objects.filter(record_id=record_id).order_by("version"),
            Record.objects.get(id=record_id),
        ]
        assert [(row.version, row.parsed().first("001"), row.parsed().leader[5]) for row in rows] == [
            (number, *state) for number, state in enumerate(history, 1)
        ]
        assert [each.key[7:] for each in MatchKey.objects.filter(record_id=record_id)] == [word]
        assert list(map(str, AuthorityHeading.objects.filter(record_id=record_id))) == ([word] if status == "n" else [])


def test_no_sql_outside_the_store_names_its_tables():
    tables = "|".join(model._meta.db_table for model in apps.get_app_config("catalog").get_models())
    sources = [path for app in PROJECT_APPS if "." not in app for path in (ROOT / app).rglob("*.py")]
    sources += (ROOT / "exports").rglob("*.py")
    naming = {path.relative_to(ROOT) for path in sources if re.search(rf"\b({tables})\b", path.read_text())}
    # The drills compare whole tables, as they lie on disk, and System status only asks for their sizes.
    allowed = ("catalog/store/", "catalog/models.py", "kbapp/drills/", "kbapp/space.py")
    assert naming
    assert [each for each in naming if "migrations" not in each.parts and not str(each).startswith(allowed)] == []
