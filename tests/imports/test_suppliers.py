import random
from pathlib import Path

import pytest

from catalog.marc import stored
from catalog.models import Record
from imports import batches
from imports.models import Supply
from tests.catalog.linking.support import authority
from tests.catalog.records import bib, lines_of, update
from tests.imports.support import live_records, log_of, outcomes, profile, run_import, run_undo, stored_bytes, story_of

pytestmark = pytest.mark.usefixtures("db")
CASE = Path(__file__).parents[1] / "cases" / "matching" / "two-suppliers"
NUMBER, TITLE = "035   $a(OCoLC)7", "245 10$aHarbours"
A, B = "856 40$uhttps://a.example/1", "856 40$uhttps://b.example/1"


def sent(agency, *lines, status="n", title=TITLE, number=7):
    return bib(f"001 {agency}{number}", f"003 {agency}", f"035   $a(OCoLC){number}", title, *lines, status=status)


def fields(*tags):
    [lines] = live_records()
    return [line for line in lines if line[:3] in tags]


def edit(change, record=None):
    """A librarian's edit, as a function of the record's lines."""
    record = record or Record.objects.live().latest("id")
    edited = bib(*change(lines_of(record.marc)))
    edited.leader = record.parsed().leader
    update(record.id, edited)


def swap(old, new):
    return lambda lines: [new if line == old else line for line in lines if new or line != old]


def test_two_suppliers_links_live_side_by_side_and_reloading_changes_nothing():
    files = sorted(CASE.iterdir())
    assert [outcomes(run_import(each)) for each in files] == [["created"], ["updated"]]
    assert [line for line in live_records()[0] if line[:3] != "008"] == [
        "001 B777",
        "003 VendB",
        "035   $a(OCoLC)710006",
        "035   $a(VendA)A100",
        "245 10$aHarbour economics.",
        "856 40$uhttps://b.example/777",
        "856 40$uhttps://a.example/100",
    ]
    assert [outcomes(run_import(each)) for each in files * 2] == [["unchanged"]] * 4


def test_a_changed_address_replaces_its_old_one_and_a_delete_takes_only_its_own_link():
    run_import([sent("A", A), sent("B", B)])
    run_import([sent("A", moved := "856 40$uhttps://new.example/x")])
    assert fields("856") == [B, moved]
    assert outcomes(run_import([sent("B", status="d")] * 2)) == ["updated", "unchanged"]
    assert fields("856") == [moved]
    [stranger] = log_of(run_import([sent("C", status="d")]))
    assert (stranger.outcome, stranger.reason) == (
        "skipped",
        "This delete comes from C, which never supplied the record. It is from A.",
    )
    assert (outcomes(run_import([sent("A", status="d")])), live_records()) == (["deleted"], [])
    run_import([sent("B", B)])
    assert fields("856") == [B]


def test_local_additions_changes_and_removals_survive_a_reload_and_a_further_supplier():
    run_import([sent("A", "500   $aDull.", "650  0$aPorts.", A)])
    edit(lambda lines: [*swap("500   $aDull.", "")(swap(TITLE, f"{TITLE}, mended")(lines)), "700 1 $aLocal, Lee."])
    local = [f"{TITLE}, mended", "700 1 $aLocal, Lee."]
    run_import([sent("A", "500   $aDull.", "650  0$aPorts.", "650  0$aDredging.", A)])
    assert fields("245", "500", "650", "700") == [local[0], "650  0$aPorts.", "650  0$aDredging.", local[1]]
    run_import([sent("B", "500   $aDull.", "650  0$aDocks.", B)])
    assert fields("245", "500", "650", "700") == [local[0], "650  0$aDocks.", local[1]]


def test_where_both_changed_a_field_the_librarys_stays_and_the_log_shows_both():
    run_import([sent("A", A)])
    edit(swap(TITLE, "245 10$aHarbours and docks"))
    [entry] = log_of(run_import([sent("A", A, title="245 10$aHarbours today")]))
    assert (entry.outcome, fields("245")) == ("unchanged", ["245 10$aHarbours and docks"])
    assert entry.warnings == (
        "Both changed 245. The supplier now has: =245  10$aHarbours today "
        "The library’s stays: =245  10$aHarbours and docks"
    )


def test_a_0_that_tells_namesakes_apart_survives():
    run_import([sent("A", "100 1 $aLi, Wei.")])
    edit(swap("100 1 $aLi, Wei.", mine := "100 1 $aLi, Wei.$0(DLC)n2"))
    run_import([sent("A", "100 1 $aLi, Wei.", "500   $aRevised.")])
    assert sorted(fields("100", "500")) == [mine, "500   $aRevised."]


def test_a_heading_that_authority_control_corrected_is_still_the_suppliers_to_change():
    run_import(
        [
            authority("sh1", "150   $aKings"),
            sent("A", "650  0$aKings$vDrama.", A),
            sent("B", "650  0$aKings$vDrama.", B),
        ]
    )
    run_import([authority("sh1", "150   $aRulers")])
    for subjects, expected in ((["650  0$aKings$xHistory."], ["650  0$aRulers$xHistory."]), ([], [])):
        [entry] = log_of(run_import([sent("B", *subjects, B)]))
        assert (entry.warnings, [line for line in live_records()[1] if line[:3] == "650"]) == ("", expected)


@pytest.mark.parametrize("later", [[], ["Sovereigns"]])
@pytest.mark.parametrize("agency", "AB")
def test_a_heading_is_still_the_suppliers_after_a_second_correction_is_undone(agency, later):
    run_import([authority("sh1", "150   $aKings"), sent("A", "650  0$aKings$vDrama.", A)])
    run_import([authority("sh1", "150   $aRulers")])
    run_undo(run_import([authority("sh1", "150   $aMistakes")]))
    for heading in later:
        run_import([authority("sh1", f"150   $a{heading}")])

    [entry] = log_of(run_import([sent(agency, "650  0$aQueens$vDrama.", A)]))

    assert (entry.warnings, [line for line in live_records()[1] if line[:3] == "650"]) == (
        "",
        ["650  0$aQueens$vDrama."],
    )


def test_a_heading_stays_when_its_supplier_catches_up_with_authority_control():
    run_import([authority("sh1", "150   $aKings"), sent("A", "650  0$aKings$vDrama.", A)])
    run_import([authority("sh1", "150   $aRulers")])
    run_import([sent("A", "650  0$aRulers$vDrama.", B)])
    assert live_records()[1][-2:] == ["650  0$aRulers$vDrama.", B]


def test_a_record_that_comes_back_with_our_999_is_the_librarys_edit():
    run_import([sent("A", "500   $aDull.", A)])
    exported = Record.objects.get().parsed()
    exported.fields = [field for field in exported.fields if field[0] != "500"] + [("590", "  \x1faOurs.")]
    run_import([stored.encode(exported)])
    run_import([sent("A", "500   $aDull.", "504   $aIndex.", A)])
    assert fields("500", "504", "590") == ["504   $aIndex.", "590   $aOurs."]


def test_a_profile_can_replace_the_whole():
    run_import([sent("A", A), sent("B", B)])
    edit(lambda lines: [*lines, "590   $aOurs."])
    run_import([sent("A", A)], profile(replace_whole=True))
    assert live_records() == [lines_of(sent("A", A))]


def test_an_authoritys_local_edit_survives_its_update_and_any_delete_applies():
    run_import([authority("n1", "003 DLC", "100 1 $aLi,$d1900-")])
    edit(lambda lines: [*lines, "667   $aOur alumna."])
    run_import([authority("n1", "003 OCoLC", "100 1 $aLi,$d1900-1980")])
    assert fields("100", "667") == ["100 1 $aLi,$d1900-1980", "667   $aOur alumna."]
    assert outcomes(run_import([authority("n1", "003 Other", "100 1 $aLi,$d1900-1980", status="d")])) == ["deleted"]


def test_one_supplier_with_no_local_edit_costs_no_row():
    for note in "AB":
        run_import([sent("A", f"500   $a{note}"), authority("n1", f"100 1 $aLi, {note}")])
    assert (Supply.objects.count(), Record.objects.filter(version=2).count()) == (0, 2)


def test_an_undo_takes_the_suppliers_copy_back_too_whatever_others_have_confirmed():
    run_import([sent("A", A)])
    before, second = stored_bytes(), run_import([sent("B", B)])
    run_import([sent("A", A)])
    assert (run_undo(second).counts, stored_bytes()) == ({"restored": 1}, before)
    assert outcomes(run_import([sent("B", status="d"), sent("B", B)])) == ["skipped", "updated"]


def test_a_records_page_shows_its_suppliers_and_local_fields(client_for, staff):
    run_import([sent("Alpha", A)])
    run_import([sent("Beta", B)], record_set="Beta e-books")
    edit(lambda lines: [*lines, "590   $aOurs."])
    page = client_for(staff).get(Record.objects.get().get_absolute_url())
    assert ">Beta e-books<" in page.text
    assert page.text.partition("Supplied by")[2].partition("</section>")[0].count("<bdi>") == 3
    assert "<bdi>Alpha</bdi>" in page.text
    assert "<bdi>=590  \\\\$aOurs.</bdi>" in page.text


@pytest.mark.parametrize("seed", range(6))
def test_no_link_or_edit_is_lost_or_doubled(seed, monkeypatch, settings):
    """Suppliers A and B are agencies, and C is a set. The model has each one's link, and the library's notes."""
    pick, links, notes, titles = random.Random(seed), {1: {}, 2: {}}, {1: [], 2: []}, {}
    settings.IMPORT_PROCESSES = 0
    monkeypatch.setattr(batches, "BATCH_RECORDS", pick.choice([1, 100]))

    def stored_as(number):
        return next((each for each in Record.objects.live() if f"035   $a(OCoLC){number}" in lines_of(each.marc)), None)

    for step in range(18):
        supplier, file = pick.choice("ABC"), []
        options = {"record_set": "C"} if supplier == "C" else {}
        for number in pick.sample([1, 2], pick.randint(1, 2)):
            title = f"245 10$aHarbours {number}"
            if pick.random() < 0.3:
                file.append(sent(supplier, status="d", number=number, title=title))
                links[number].pop(supplier, None)
            else:
                link = links[number][supplier] = f"856 40$uhttps://{supplier}.example/{number}/{pick.randrange(3)}"
                file.append(sent(supplier, f"500   $aNote {pick.randrange(3)}", link, number=number, title=title))
        dry = run_import(file, dry_run=True, **options) if step % 6 == 5 else None
        job = run_import(file, **options)
        assert not dry or story_of(dry) == story_of(job)
        if (record := stored_as(number := pick.choice([1, 2]))) and pick.random() < 0.4:
            notes[number].append(note := f"700 1 $aLocal {step}")
            titles[number] = f"245 10$aHarbours {number} mended {step}"
            edit(lambda lines: [titles[number] if line[:3] == "245" else line for line in lines] + [note], record)  # noqa: B023
        now = stored_bytes()
        run_import(file, **options)
        assert stored_bytes() == now
        for number in links:
            lines = lines_of(record.marc) if (record := stored_as(number)) else []
            by_tag = {tag: sorted(line for line in lines if line[:3] == tag) for tag in ("245", "700", "856")}
            title = titles.get(number, f"245 10$aHarbours {number}")
            expected = {"245": [title], "700": sorted(notes[number]), "856": sorted(links[number].values())}
            assert (by_tag, len(set(lines))) == (expected, len(lines)) if links[number] else not lines


@pytest.mark.parametrize("spec", [profile(), profile(replace_whole=True)])
def test_a_suppressed_record_stays_so(spec):
    run_import([sent("A", A)])
    edit(lambda lines: [*lines, "999 fs$aSuppressed from discovery"])
    assert outcomes(run_import([sent("A", B)], spec)) == ["updated"]
    assert (Record.objects.get().suppressed, fields("856")) == (True, [B])


def test_a_local_edits_date_does_not_make_the_suppliers_next_update_look_old():
    run_import([sent("A", "005 20250101000000.0", A)])
    edit(swap("005 20250101000000.0", "005 20270101000000.0"))
    files = [[sent("A", f"005 {year}0101000000.0", B)] for year in (2024, 2026)]
    assert [outcomes(run_import(each, profile(skip_older=True))) for each in files] == [["skipped"], ["updated"]]


def test_one_suppliers_change_leaves_anothers_like_fields_alone():
    theirs = ["020   $a9780306401114", "650  0$aHarbors$xSecurity."]
    run_import([sent("A", "020   $a9780306406157", "650  0$aHarbors$xHistory.", A), sent("B", *theirs, B)])
    run_import([sent("A", "020   $a9780306406157$q(ebook)", "650  0$aHarbors$xHistory$y20th century.", A)])
    assert fields("020", "650") == theirs


@pytest.mark.parametrize("options", [{}, {"record_set": "S"}])
def test_two_records_of_one_supplier_for_one_title_each_keep_their_link(options):
    def platform(number, status="n"):
        return bib(f"001 e{number}", "003 V", NUMBER, TITLE, f"856 40$uhttps://a.example/{number}", status=status)

    file = [platform(1), platform(2)]
    assert [outcomes(run_import(file, **options)) for _ in range(2)] == [["created", "updated"], ["unchanged"] * 2]
    assert len(fields("856")) == 2
    assert outcomes(run_import([platform(1, "d")] * 2, **options)) == ["updated", "unchanged"]
    assert fields("856") == ["856 40$uhttps://a.example/2"]


def test_a_supplier_with_no_003_is_known_by_its_001_whatever_its_035s():
    run_import([bib("001 ebr1", NUMBER, TITLE, A)])
    run_import([bib("001 ebr1", "035   $a(CaPaEBR)ebr1", NUMBER, TITLE, B)])
    assert fields("856") == [B]
    assert outcomes(run_import([bib("001 ebr1", NUMBER, TITLE, status="d")])) == ["deleted"]


def test_a_supplier_that_adopts_the_librarys_fix_can_change_it_again():
    run_import([sent("A", A)])
    edit(swap(A, B))
    assert outcomes(run_import([sent("A", B)])) == ["unchanged"]
    run_import([sent("A", last := "856 40$uhttps://c.example/1")])
    assert fields("856") == [last]


def test_the_librarys_delete_stands_against_its_supplier_but_not_against_a_further_one():
    run_import([sent("A", A)])
    record = Record.objects.get()
    update(record.id, sent("A", A, status="d"))
    assert (outcomes(run_import([sent("A", A, "500   $aRevised")])), live_records()) == (["skipped"], [])
    assert (outcomes(run_import([sent("B", B)])), fields("856")) == (["updated"], [B])
