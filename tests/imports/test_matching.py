from importlib import import_module
from pathlib import Path

import pytest
from django.apps import apps
from django.db import connection

from catalog.marc import stored
from catalog.marc.reading import frames, parse
from catalog.models import MatchKey, Record
from imports import batches
from tests.catalog.records import authority, bib, create, lines_of, update
from tests.imports.support import live_records, log_of, on, outcomes, profile, run_import, run_undo

CASES = Path(__file__).parents[1] / "cases/matching"
SOURCE = "11111111-1111-4111-8111-111111111111"
ENTITY = "22222222-2222-4222-8222-222222222222"


@pytest.fixture(autouse=True, params=[2_000, 1], ids=["one batch", "a batch each"])
def batch_size(request, db, monkeypatch, settings):
    """Where the batches fall must never matter."""
    monkeypatch.setattr(batches, "BATCH_RECORDS", request.param)
    settings.IMPORT_PROCESSES = 0


def name(lccn, heading, *more, status="n"):
    return authority(f"010   $a{lccn}", f"100 1 $a{heading}", *more, status=status)


def test_the_default_matches_on_each_safe_number_and_logs_which():
    run_import(
        [
            name("n  79021164 ", "Twain, Mark"),
            name("n79000002", "Old, Name"),
            bib("035   $a(OCoLC)ocm00064758", "245 10$aEmma"),
            bib("001 b7", "003 DLC", "245 10$aPersuasion"),
        ]
    )
    job = run_import(
        [
            name("n79-21164", "Twain, Mark,$d1835-1910"),
            name("n79000003$zn79000002", "New, Name"),
            bib("035   $a(OCoLC)64758", "245 10$aEmma :$ba novel"),
            bib("001 b7", "003 DLC", "245 10$aPersuasion.", "500   $aSigned."),
        ]
    )
    assert [(entry.outcome, entry.matched_on) for entry in log_of(job)] == [
        ("updated", "010 $a: n79021164"),
        ("updated", "010 $z against stored 010 $a: n79000002"),
        ("updated", "035 $a: (ocolc)64758"),
        ("updated", "003+001: (DLC)b7"),
    ]


def test_the_default_never_matches_on_an_isbn_or_a_heading():
    first = [bib("020   $a9780141439587", "245 10$aEmma"), name("n1", "Smith, John")]
    second = [bib("020   $a9780141439587", "245 10$aEmma", "250   $a2nd ed."), name("n2", "Smith, John")]
    assert outcomes(run_import(first + second)) == ["created"] * 4
    again = run_import(first + second)
    assert outcomes(again) == ["unchanged"] * 4
    assert log_of(again)[0].matched_on == "Identical content"


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("bare-001", ["created", "updated", "deleted"]),
        ("oclc-001-and-035", ["created", "updated"]),
        ("oclc-merge", ["created", "updated"]),
        ("oclc-prefix", ["created", "updated"]),
        ("print-and-ebook", ["created", "created, with a warning"]),
        ("reused-number", ["created", "created, with a warning"]),
        ("volumes", ["created", "created, with a warning", "created, with a warning"]),
    ],
)
def test_cases(case, expected):
    paths = sorted((CASES / case).iterdir())
    log = [entry for path in paths for entry in log_of(run_import(path))]
    assert [entry.outcome + (", with a warning" if entry.warnings else "") for entry in log] == expected
    sent = [lines_of(parse(frame).record) for path in paths for frame in frames(path)]
    if expected[-1] == "updated":
        [stored_lines] = live_records()
        assert set(sent[-1]) <= set(stored_lines)
    else:
        assert live_records() == ([] if expected[-1] == "deleted" else sent)
    before = live_records()
    assert set(outcomes(run_import(paths[-1]))) == {"unchanged"}
    assert live_records() == before


SAME_NUMBER = [
    (["001 ocm00000007"], ["035   $a(OCoLC)7"]),
    (["001 6", "003 OCoLC"], ["001 ocn000000006", "003 Local"]),
    (["035   $a(Au-X) n8"], ["035   $a(AU-X)N8"]),
    (["001 v9", "003 VendA"], ["001 b9", "003 VendB", "035   $a(VendA)v9"]),
    (["001 ocm00000011"], ["001 ocm00000012", "019   $a11"]),
    (["035   $a(OCoLC)13"], ["035   $a(OCoLC)14$z(OCoLC)ocm13"]),
]


@pytest.mark.parametrize("order", [1, -1])
def test_a_number_is_one_key_wherever_it_is_written(order):
    files = [[bib(*pair[side], "245 10$aEmma") for pair in SAME_NUMBER] for side in (0, 1)][::order]
    assert [outcomes(run_import(each)) for each in files] == [
        [each] * len(SAME_NUMBER) for each in ("created", "updated")
    ]


def test_a_merged_record_outlives_the_delete_and_the_reload_of_its_former_self():
    former, merged = sorted((CASES / "oclc-merge").iterdir())
    run_import(former)
    run_import(merged)
    before = live_records()
    assert outcomes(run_import(former)) == ["unchanged"]
    assert outcomes(run_import([bib("001 ocm00710004", "003 OCoLC", status="d")])) == ["skipped"]
    assert live_records() == before


def test_a_suppliers_own_number_comes_before_one_that_it_cites():
    run_import([bib("001 a1", "003 A", "035   $a(OCoLC)1", "245 10$aEmma"), bib("001 b1", "003 B", "245 10$aEmma")])
    [entry] = log_of(run_import([bib("001 b1", "003 B", "035   $a(OCoLC)1", "245 10$aEmma")]))
    assert (entry.outcome, entry.matched_on) == ("updated", "003+001: (B)b1")


def test_a_number_that_a_whole_collection_cites_neither_merges_its_records_nor_hides_their_own():
    def books(*more):
        numbers = ("035   $a*", "035   $a(V)EBA2026")
        return [bib(*numbers, f"035   $a(V){n}", "100 1 $aAmber, Ann", f"245 10$aBook{n}", *more) for n in range(25)]

    assert run_import(books()).counts == {"created": 25}
    assert run_import(books("500   $aNew.")).counts == {"updated": 25}
    assert [entry.warnings for entry in log_of(run_import([bib("035   $a*", "245 10$aEmma")]))] == [""]


def test_a_bare_001_matches_an_authority_only_if_the_heading_agrees():
    records = [
        authority("001 1", "150   $aAged"),
        authority("001 1", "150   $aOlder people", "450   $aAged"),
        authority("001 1", "150   $aLighthouses"),
    ]
    assert outcomes(run_import(records)) == ["created", "updated", "created"]


def test_a_local_correction_does_not_hide_a_record_from_its_supplier():
    run_import([bib("001 v1", "245 10$aUntitled")])
    update(Record.objects.get().id, bib("001 v1", "245 10$aLighthouse optics"))
    assert outcomes(run_import([bib("001 v1", "245 10$aUntitled", "500   $aNew.")])) == ["updated"]


def test_records_stored_before_oclc_numbers_shared_a_key_are_given_it():
    [record_id] = create(bib("001 ocm00000007", "003 OCoLC", "019   $a5", "245 10$aEmma"))
    keys, digest = set(MatchKey.objects.values_list("key")), Record.objects.get().digest
    assert MatchKey.objects.filter(key__contains="(ocolc)").delete()[0] == 2
    with connection.schema_editor() as editor:
        import_module("catalog.migrations.0009_oclc_keys").add_keys(apps, editor)
    assert (set(MatchKey.objects.values_list("key")), Record.objects.get().digest) == (keys, digest)
    update(record_id, bib("245 10$aEmma"))
    assert not MatchKey.objects.exists()


def test_a_bib_and_an_authority_never_match_each_other():
    job = run_import([bib("001 7", "003 X", "245 10$aEmma"), authority("001 7", "003 X", "130  0$aEmma")])
    assert outcomes(job) == ["created", "created"]


def test_a_reused_number_does_not_overlay_another_title():
    def book(title):
        return bib("001 1001", "003 Vendor", f"245 10$a{title}")

    books = [book("The history of France"), book("The art of knitting"), book("A history of Spain")]
    job = run_import(books)
    assert outcomes(job) == ["created"] * 3
    assert log_of(job)[1].warnings == (
        "Not matched on 003+001: (Vendor)1001. That number is on a record with a different title, "
        "“The history of France”, so its supplier may have reused it."
    )
    assert outcomes(run_import(books)) == ["unchanged"] * 3
    run_import([book("The art of knitting :$bwith patterns")])
    assert [lines[-1] for lines in live_records()] == [
        "245 10$aThe history of France",
        "245 10$aThe art of knitting :$bwith patterns",
        "245 10$aA history of Spain",
    ]


def test_a_placeholder_on_every_record_overlays_nothing():
    books = [bib("001 none", "003 Vendor", f"245 10$aHandbook of subject{n}") for n in range(25)]
    assert run_import(books).counts == {"created": 25}
    assert run_import(books).counts == {"unchanged": 25}


def test_a_reused_number_does_not_overlay_another_authority():
    names = [name(f"n{n}", f"Name {n}", "001 1001", "003 Vendor") for n in (1, 2)]
    names += [authority("001 none", "003 Vendor", f"150   $a{topic}") for topic in ("Cats", "Dogs")]
    job = run_import(names)
    assert outcomes(job) == ["created"] * 4
    assert [entry.warnings for entry in log_of(job)[1::2]] == [
        "Not matched on 003+001: (Vendor)1001. The record with that number has another LCCN.",
        "Not matched on 003+001: (Vendor)none. That number is on a record with a different heading, "
        "“Cats”, so its supplier may have reused it.",
    ]
    renamed = [authority("001 7", "003 Local", f"150   $a{topic}") for topic in ("Aged", "Older people")]
    assert outcomes(run_import(renamed)) == ["created", "updated"]


@pytest.mark.parametrize(
    "records",
    [
        [bib("035   $a(OCoLC)1", f"245 10$a{title}") for title in ("Red fox", "Fox hunt", "Hunt ball")],
        [bib("003 X", "035   $a(OCoLC)1"), bib("001 1", "003 X", "035   $a(OCoLC)1"), bib("001 1", "003 X")],
        [name("n1", "Old"), name("n2$zn1", "New")],
    ],
    ids=["titles", "numbers", "LCCNs"],
)
def test_duplicates_that_drift_apart_create_nothing_the_second_time(records):
    run_import(records)
    assert "created" not in outcomes(run_import(records))
    assert live_records() == [lines_of(records[-1])]


def test_content_that_an_undone_import_brought_can_be_loaded_as_new():
    run_import([bib("020   $a1", "245 10$aEmma")])
    others = [bib("020   $a1", f"245 10$a{title}") for title in ("Dune", "Ulysses")]
    run_undo(run_import(others, profile(on("020 a"))))
    assert outcomes(run_import(others)) == ["created"] * 2


def test_several_matches_change_nothing_and_list_the_candidates():
    ids = create(name("n1", "One"), name("n1", "Two"))
    before = live_records()
    job = run_import([name("n1", "Three")])
    [entry] = log_of(job)
    assert (job.status, entry.outcome, entry.label, entry.candidates) == (
        "completed_with_errors",
        "ambiguous",
        "Three",
        ids,
    )
    assert live_records() == before


def test_duplicates_in_a_file_apply_in_its_order():
    job = run_import([name("n1", "A"), name("n1", "A"), name("n1", "B"), name("n2$zn1", "C"), name("n1", "D")])
    assert outcomes(job) == ["created", "unchanged", "updated", "updated", "created"]
    assert live_records() == [["010   $an2$zn1", "100 1 $aC"], ["010   $an1", "100 1 $aD"]]


def test_a_delete_is_reversible_and_never_creates():
    run_import([name("n1", "A"), bib("035   $a(OCoLC)1", "245 10$aEmma", "500   $aKept.")])
    deletes = [name("n1", "A", status="x"), bib("035   $a(OCoLC)1", status="d"), name("n9", "Z", status="d")]
    job = run_import(deletes)
    assert outcomes(job) == ["deleted", "deleted", "skipped"]
    assert log_of(job)[2].reason == "Leader/05 marks this as a delete, and no record matches it."
    assert live_records() == []
    assert lines_of(Record.objects.get(record_type="bib").marc)[-1] == "500   $aKept."
    assert outcomes(run_import(deletes)) == ["unchanged", "unchanged", "skipped"]
    assert outcomes(run_import([name("n1", "A")])) == ["updated"]
    assert live_records() == [["010   $an1", "100 1 $aA"]]


@pytest.mark.parametrize("order", [1, -1])
def test_a_delete_tied_to_a_live_record_by_010_z_leaves_it_live(order):
    live = name("n1$zn2", "Survivor", "035   $a(OCoLC)oca1")
    run_import([live, name("n2$zn1", "Duplicate", "035   $a(OCoLC)oca1", status="d")][::order])
    assert live_records() == [lines_of(live)]


def test_a_profile_that_deletes_never_matches_through_010_z():
    run_import([name("n1", "Kept")])
    assert outcomes(run_import([name("n2$zn1", "Other")], profile(on_match="delete", on_no_match="skip"))) == [
        "skipped"
    ]


def test_folio_uuids_are_kept_on_creation_and_matched_afterwards():
    ours = f"999 ff$i{ENTITY}$s{SOURCE}"
    job = run_import([bib("245 10$aEmma", ours), bib("245 10$aQuite another title", f"999 ff$i{ENTITY.upper()}")])
    assert [(e.outcome, e.matched_on) for e in log_of(job)] == [("created", ""), ("updated", f"999 ff $i: {ENTITY}")]
    record = Record.objects.get()
    assert (str(record.source_uuid), str(record.uuid), record.label) == (SOURCE, ENTITY, "Quite another title")


def test_an_update_keeps_the_stored_uuids():
    run_import([name("n1", "A")])
    identifiers = stored.decode(bytes(Record.objects.get().marc)).fields[-1]
    run_import([name("n1", "B", f"999 ff$i{ENTITY}$s{SOURCE}")])
    assert Record.objects.get().parsed().fields[1:] == [("100", "1 \x1faB"), identifiers]


def test_comparisons_are_anded_and_criteria_fall_back_in_order():
    def book(isbn, edition, local, note="old"):
        return bib(f"020   $a{isbn}", "245 10$aEmma", f"250   $a{edition}", f"500   $a{note}", f"907   $a{local}")

    # More records share the edition than are ever read for one key.
    create(*[book(f"isbn{n}", "1st", f"b{n}") for n in range(210)], book("isbn209", "2nd", "b210"))
    spec = profile(on("250 a", "020 a"), on("907 a"))
    incoming = [book("isbn209", "1st", "b0", "new"), book("isbn5", "3rd", "b7", "new"), book("isbn6", "9th", "x")]
    job = run_import([*incoming, book("isbn6", "9th", "y")], spec)
    assert [(entry.outcome, entry.matched_on) for entry in log_of(job)] == [
        ("updated", "250 $a and 020 $a: 1st and isbn209"),
        ("updated", "907 $a: b7"),
        ("created", ""),
        ("updated", "250 $a and 020 $a: 9th and isbn6"),
    ]
    assert [n for n, lines in enumerate(live_records()) if "500   $anew" in lines] == [7, 209]


def test_any_incoming_field_can_name_one_of_our_uuids():
    create(bib("245 10$aEmma", f"999 ff$i{ENTITY}$s{SOURCE}"))
    job = run_import([bib("245 10$aEmma", f"907   $a{value}") for value in ("no", ENTITY)], profile(on("907 a>999 i")))
    assert outcomes(job) == ["created", "updated"]
