"""An authority's change reaches the bibs that use it in a longer or another form."""

from importlib import import_module

import pytest
from django.apps import apps

from catalog import linking, store
from catalog.linking import review
from catalog.linking.headings import located_headings, name_alone
from catalog.linking.links.store_extension import note_usage
from catalog.linking.models import Form, Heading, Traits
from catalog.store.preparation import prepare
from jobs.models import Job
from tests.catalog.linking.support import (
    authority,
    bib,
    bibs,
    every_link,
    headings_in_bibs,
    report_rows,
    standing,
    to_review,
)
from tests.catalog.records import create
from tests.imports.support import profile, run_import, run_undo, stored_bytes, story_of, submit_import
from tests.support import work_off

pytestmark = pytest.mark.usefixtures("db")

# An authority's fields before and after, and what bibs' fields become. None is for a field that stays.
CHANGES = [
    (
        ["111 2 $aPort Forum"],
        ["111 2 $aQuay Forum"],
        {
            "711 2 $aPort Forum$n(3rd :$d1999 :$cOslo),$jhost.": "711 2 $aQuay Forum$n(3rd :$d1999 :$cOslo),$jhost.",
            "611 20$aPort Forum$d(2001).$eJury$xHistory.": "611 20$aQuay Forum$d(2001).$eJury$xHistory.",
            "711 2 $aPort Forum$d(2002)$0n0": "711 2 $aQuay Forum$d(2002)$0n0",
            "711 2 $aPort Forum for Youth$d(2001)": None,
        },
    ),
    (
        ["151   $aOldport (Tex.)", "781  0$zTexas$zOldport"],
        ["151   $aNewport (Tex.)", "781  0$zTexas$zNewport"],
        {
            "110 1 $aOldport (Tex.).$bCouncil.": "110 1 $aNewport (Tex.).$bCouncil.",
            "610 10$aOldport (Tex.).$tCharter$xHistory.": "610 10$aNewport (Tex.).$tCharter$xHistory.",
            "710 1 $aOldport (Tex.)$0n1": "710 1 $aNewport (Tex.)$0n1",
            "651  1$aOldport (Tex.)$vFiction.": "651  1$aNewport (Tex.)$vFiction.",
            "650  0$aDocks$zTexas$zOldport$vMaps.": "650  0$aDocks$zTexas$zNewport$vMaps.",
            "650  0$aDocks$zOhio$zOldport.": None,
            "710 2 $aOldport (Tex.)": None,
        },
    ),
    (
        ["151   $aSwaziland"],
        ["151   $aEswatini"],
        {
            "650  0$aCats$zSwaziland$zManzini.": "650  0$aCats$zEswatini$zManzini.",
            "651  0$aSwaziland$xRelations$zSwaziland.": "651  0$aEswatini$xRelations$zEswatini.",
            "650  6$aChats$zSwaziland.": None,
        },
    ),
    (
        ["110 2 $aAcme.$bWorks"],
        ["110 2 $aApex Works (Firm)"],
        {
            "710 2 $aAcme.$bWorks.$bLibrary,$eissuer.": "710 2 $aApex Works (Firm).$bLibrary,$eissuer.",
            "810 2 $aAcme.$bWorks.$bLab.$tNotes ;$v2.": "810 2 $aApex Works (Firm).$bLab.$tNotes ;$v2.",
            "710 2 $aAcme.$bShop.": None,
        },
    ),
    (
        ["100 1 $aRusk, Bea,$d1802-1871.$tOld songs"],
        ["100 1 $aRusk, Bea,$d1802-1871.$tNew songs"],
        {
            "700 12$aRusk, Bea,$d1802-1871.$tOld songs;$oarranged.": (
                "700 12$aRusk, Bea,$d1802-1871.$tNew songs;$oarranged."
            ),
            "600 11$aRusk, Bea,$d1802-1871.$tOld songs.$kSelections.$lWelsh.": (
                "600 11$aRusk, Bea,$d1802-1871.$tNew songs.$kSelections.$lWelsh."
            ),
        },
    ),
    (
        ["130  0$aReef papers"],
        ["130  0$aShoal papers"],
        {
            "730 4 $aThe reef papers.": "730 0 $aShoal papers.",
            "830  4$aThe Reef papers.$nSeries B ;$v4.": "830  0$aShoal papers.$nSeries B ;$v4.",
        },
    ),
    (["130  4$aThe Tide"], ["130  2$aA Wave"], {"630 00$aTide$vIndexes.": "630 20$aA Wave$vIndexes."}),
    (
        ["180   $xRacing$y20th century"],
        ["180   $xRegattas$y1900-1999"],
        {
            "650  0$aYawls$xRacing$y20th century$vMaps.": "650  0$aYawls$xRegattas$y1900-1999$vMaps.",
            "650  0$aYawls$xRacing.": None,
        },
    ),
    (
        ["185   $vGuide-books"],
        ["185   $vGuidebooks"],
        {
            "651  0$aSwaziland$vGuide-books.$0sh77": "651  0$aEswatini$vGuidebooks.$0sh77",
            "650  0$aYawls$xGuide-books.": None,
            "650  7$aYawls$vGuide-books.$2fast": None,
        },
    ),
]
OLD, NEW = ([authority(f"n{n}", *each[side], uses="aaa") for n, each in enumerate(CHANGES)] for side in (0, 1))
FIELDS = {old: new or old for *_, fields in CHANGES for old, new in fields.items()}
BIBS = [bib(number, line) for number, line in enumerate(FIELDS)]
AS_LOADED, CORRECTED = [[line] for line in FIELDS], [[line] for line in FIELDS.values()]


@pytest.mark.parametrize("files", [(OLD, BIBS), (BIBS, OLD)], ids=["authorities first", "bibs first"])
def test_every_form_is_corrected_previewed_kept_and_undone(files):
    for file in files:
        run_import(file)
    before = stored_bytes(), every_link()
    assert to_review() == []
    dry_run, job = run_import(NEW, dry_run=True), run_import(NEW)
    assert (headings_in_bibs(), to_review()) == (CORRECTED, [])
    assert story_of(dry_run) == story_of(job)
    run_undo(job)
    assert (stored_bytes(), every_link()) == before
    run_import(NEW)
    assert run_import(BIBS).counts == {"unchanged": len(BIBS)}
    run_import([bib(number, line, "900   $aRevised.") for number, line in enumerate(FIELDS)])
    assert [*map(sorted, headings_in_bibs())] == [[*each, "900   $aRevised."] for each in CORRECTED]


def test_bibs_in_the_same_file_as_the_change_follow_it():
    run_import(OLD)
    run_import([*NEW, *BIBS])
    assert (headings_in_bibs(), to_review()) == (CORRECTED, [])


@pytest.mark.parametrize("why", ["protected", "came later"])
def test_what_is_not_corrected_is_listed(why):
    run_import(OLD)
    if why == "protected":
        run_import(BIBS)
        run_import(NEW, profile(protections=[{"tag": "110", "ind1": "1"}, *({"tag": f"{n}XX"} for n in "678")]))
    else:
        run_import(NEW)
        run_import(BIBS)
    assert headings_in_bibs() == AS_LOADED
    listed = {row[0] for row in report_rows("bibs_not_updated")}
    assert listed == {f"Title {number}" for number, (old, new) in enumerate(FIELDS.items()) if old != new}


def test_accepting_the_former_headings_corrects_bibs_that_came_later(librarian):
    for file in (OLD, NEW, BIBS):
        run_import(file)
    asked = {"decision": "accept", "everything": True, "bibs": [], "show": "", "q": "", "correct": True}
    work_off(review.decide(asked, librarian).job)
    assert (headings_in_bibs(), to_review()) == (CORRECTED, [])


def test_the_upgrade_gives_stored_records_the_new_links():
    run_import([*OLD, *BIBS])
    expected = every_link()
    for model in (Form, Traits):
        model.objects.all().delete()
    released = {}
    for each in bibs():
        record = each.parsed()
        names = filter(None, (name_alone(*field) for field in record.fields))
        released[each.id] = dict([*located_headings(record).values(), *names])
    note_usage(released, list(released))
    Heading.objects.exclude(id__in={key for each in released.values() for key in each}).delete()
    waiting = submit_import(NEW, dry_run=True)

    import_module("catalog.linking.migrations.0008_queue_relink").queue_relink(apps, None)

    assert work_off(Job.objects.get(kind="relink")).is_completed
    assert every_link() == expected
    assert work_off(waiting).result["corrected"] == sum(old != new for old, new in FIELDS.items())


def test_a_longer_heading_with_its_own_authority_waits_for_that_one():
    lines = ["650  0$aCats$xIllness$zOhio.", "710 2 $aAcme.$bLab."]
    own = [authority("sh1", "150   $aCats$xIllness"), authority("n1", "110 2 $aAcme.$bLab")]
    run_import([*own, authority("sh2", "180   $xIllness"), authority("n2", "110 2 $aAcme"), bib(1, *lines)])
    run_import([authority("sh2", "180   $xDiseases"), authority("n2", "110 2 $aApex")])
    assert (headings_in_bibs(), to_review()) == ([lines], [("Acme", "out_of_date"), ("Illness", "out_of_date")])
    run_import([authority("sh1", "150   $aCats$xDiseases"), authority("n1", "110 2 $aApex.$bLab")])
    assert (headings_in_bibs(), to_review()) == ([["650  0$aCats$xDiseases$zOhio.", "710 2 $aApex.$bLab."]], [])


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("111 2 $aForum", "111 2 $aForum$c(Oslo)", "711 2 $aForum$n(3rd :$d1999)"),
        ("130  0$aSaga", "130  0$aSaga.$lIcelandic", "730 0 $aSaga.$lWelsh."),
        ("110 2 $aAcme", "110 2 $aApex$xHistory", "610 20$aAcme.$bLab."),
    ],
)
def test_a_field_whose_rest_cannot_follow_is_listed(old, new, line):
    run_import([authority("n1", old), bib(1, line)])
    run_import([authority("n1", new)])
    assert headings_in_bibs() == [[line]]
    assert [row[-1] for row in report_rows("bibs_not_updated")] == [
        "The rest of the field cannot follow the new heading."
    ]


def test_a_440_becomes_a_490_and_an_830():
    lines = ["440  4$6880-01$aThe reef papers.$pMaps ;$v4", "700 1 $aLee, S.", "880  0$6440-01$aРиф ;$v4"]
    run_import([authority("n1", "130  0$aReef papers", uses="aaa"), bib(1, *lines)])
    job = run_import([authority("n1", "130  0$aShoal papers", uses="aaa")])
    statement, entry = "490 1 $6880-01$aThe reef papers. Maps ;$v4", "830  0$aShoal papers.$pMaps ;$v4."
    paired = "880 1 $6490-01$aРиф ;$v4"
    assert headings_in_bibs() == [[statement, lines[1], entry, paired]]
    assert run_import([bib(1, *lines)]).counts == {"unchanged": 1}
    renumbered = [line.replace("$v4", "$v5") for line in lines]
    run_import([bib(1, *renumbered)])
    assert headings_in_bibs() == [[line.replace("$v4", "$v5") for line in (statement, lines[1], entry, paired)]]
    for each in (Job.objects.latest("pk"), job):
        run_undo(each)
    assert headings_in_bibs() == [lines]


def test_a_converted_440_comes_back_from_under_a_later_change():
    lines = ["440  0$aReef papers ;$v4", "650  0$aKings."]
    run_import([authority("n1", "130  0$aReef papers", uses="aaa"), bib(1, *lines)])
    job = run_import([authority("n1", "130  0$aShoal papers", uses="aaa")])
    run_import([bib(1, *lines, "650  0$aLater.")])
    run_undo(job)
    assert headings_in_bibs() == [[*lines, "650  0$aLater."]]


def test_a_correction_that_made_two_fields_one_comes_out_from_under_a_later_change():
    lines = ["650  0$aCats$vGuide-books.", "650  0$aCats$vGuide-books", "651  0$aOhio$vGuide-books."]
    run_import([authority("sh1", "185   $vGuide-books"), bib(1, *lines)])
    job = run_import([authority("sh1", "185   $vGuidebooks")])
    run_import([bib(1, *lines, "651  0$aIowa.")])
    run_undo(job)
    assert [*map(sorted, headings_in_bibs())] == [[lines[0], "651  0$aIowa.", lines[2]]]


def test_a_rejection_outlasts_the_correction_of_a_subdivision():
    namesake = authority("n1", "100 1 $aWren, Paul,$d1960-")
    run_import([namesake, authority("sh1", "180   $xHomes"), bib(1, "600 10$aWren, Paul,$d1960-$xHomes.")])
    review.apply_decision("reject", {Heading.objects.get(text__startswith="100").pk: None})
    run_import([authority("sh1", "180   $xHomes and haunts")])
    assert (headings_in_bibs(), standing()) == ([["600 10$aWren, Paul,$d1960-$xHomes and haunts."]], [("unlinked",)])


def test_only_a_part_that_is_the_whole_heading_gains_an_identifier():
    lines = ["650  0$aCats$zOhio.", "710 1 $aOhio.", "710 1 $aOhio.$bMilitia."]
    run_import([authority("n1", "151   $aOhio")])
    run_import([bib(1, *lines)], profile(write_identifiers=True))
    assert headings_in_bibs() == [[lines[0], f"{lines[1]}$0http://id.loc.gov/authorities/names/n1", lines[2]]]
    assert (standing(), to_review()) == ([("unlinked",), ("linked", "Ohio"), ("unlinked",)], [])
    assert [row[1] for row in report_rows("unlinked_headings")] == ["Ohio. Militia", "Cats--Ohio"]


@pytest.mark.parametrize("order", ["together", "delete first", "successor first"])
def test_a_replaced_heading_moves_to_the_record_that_refers_from_it(order):
    run_import([authority("sh1", "150   $aOleo"), bib(1, "650  0$aOleo$xTaxation.")])
    before = stored_bytes(), every_link()
    gone, heir = authority("sh1", "150   $aOleo", status="x"), authority("sh2", "150   $aMargarine", "450   $aOleo")
    files = {"together": [[gone, heir]], "delete first": [[gone], [heir]], "successor first": [[heir], [gone]]}
    jobs = [run_import(file) for file in files[order]]
    assert (headings_in_bibs(), to_review()) == ([["650  0$aMargarine$xTaxation."]], [])
    for job in reversed(jobs):
        run_undo(job)
    assert (stored_bytes(), every_link()) == before


def test_two_records_that_refer_from_a_replaced_heading_are_a_split():
    run_import([authority("sh1", "150   $aOleo"), bib(1, "650  0$aOleo.")])
    heirs = [authority(f"sh{n}", f"150   $a{term}", "450   $aOleo") for n, term in ((2, "Fat"), (3, "Oil"))]
    run_import([authority("sh1", "150   $aOleo", status="x"), *heirs])
    assert (headings_in_bibs(), standing()) == ([["650  0$aOleo."]], [("split", "Fat", "Oil")])


def test_an_obsolete_heading_is_listed_and_never_written():
    run_import([authority("sh1", "150   $aOleo"), authority("sh2", "150   $aLard", status="o")])
    run_import([bib(1, "650  0$aOleo.", "650  0$aLard.")])
    job = run_import([authority("sh1", "150   $aOleo (Obsolete)", status="o")])
    assert (headings_in_bibs(), standing()) == ([["650  0$aOleo.", "650  0$aLard."]], [("deleted",)] * 2)
    run_undo(job)
    assert standing() == [("linked", "Oleo"), ("deleted",)]


def test_a_heading_links_only_where_its_use_codes_allow():
    lines = ["650  0$aTea$zCeylon.", "651  0$aCeylon.", "710 1 $aCeylon.", "610 20$aThe Hall.", "710 2 $aThe Hall."]
    run_import([authority("n1", "151   $aCeylon"), authority("sh1", "110 2 $aThe Hall", uses="bab"), bib(1, *lines)])
    run_import([authority("n1", "151   $aCeylon (Colony)", uses="abb"), authority("sh1", "110 2 $aHall", uses="bab")])
    assert headings_in_bibs() == [[*lines[:2], "710 1 $aCeylon (Colony)", "610 20$aHall.", lines[4]]]
    assert to_review() == [("The Hall", "former"), ("Ceylon", "wrong_use"), ("Ceylon", "wrong_use")]


def test_a_childrens_record_for_a_name_comes_before_the_name_files():
    create(authority("n1", "110 2 $aAcme"), authority("sj1", "110 2 $aACME", thesaurus="b"))
    create(bib(1, "610 21$aAcme.", "610 20$aAcme."))
    assert standing() == [("linked", "ACME"), ("linked", "Acme")]


def test_a_reload_keeps_the_identifier_that_told_namesakes_apart(librarian):
    run_import([authority("n1", "100 1 $aLee, Jo"), authority("n2", "100 1 $aLee, Jo"), bib(1, "100 1 $aLee, Jo.")])
    heading = Heading.objects.get()
    asked = {"decision": "accept", "everything": False, "headings": [heading.pk], "bibs": [bibs()[0].id]}
    work_off(review.decide(asked | {"authority": heading.others[0]}, librarian).job)
    run_import([bib(1, "100 1 $aLee, Jo.", "700 1 $aX.")])
    assert [*map(sorted, headings_in_bibs())] == [
        ["100 1 $aLee, Jo.$0http://id.loc.gov/authorities/names/n2", "700 1 $aX."]
    ]


def test_which_authorities_the_bibs_have_a_use_for():
    lines = [
        "650  0$aCats$xIllness$zOhio.",
        "700 1 $aLee, Jo.",
        "710 2 $aAcme.$bLab.",
        "700 1 $aX.$0n9",
        "650  0$aRye.",
    ]
    run_import([authority("sh7", "150   $aRye"), bib(1, *lines), bib(2, "650  0$aDogs.")])
    run_import([bib(2)])
    used = [
        authority("sh1", "150   $aCats"),
        authority("sh2", "150   $aFeline diseases", "450   $aCats$xIllness"),
        authority("sh3", "180   $xIllness"),
        authority("n1", "151   $aOhio"),
        authority("n2", "100 1 $aLee, Jo"),
        authority("n3", "110 2 $aAcme"),
        authority("n9", "100 1 $aY"),
        authority("sh8$zsh7", "150   $aSecale"),
        authority("sh9", "150   $aGrain", "450   $aRye"),
    ]
    unused = [
        authority("sh4", "150   $aDogs"),
        authority("sh5", "150   $aPets", "550   $aCats"),
        authority("D002415", "150   $aCats", thesaurus="c"),
        authority("n4", "100 1 $aLee"),
        authority("n5", "110 2 $aAcme.$bShop"),
        authority("sh6", "150   $aCats", status="d"),
    ]
    prepared = [prepare(each, store.current_plan()) for each in (*used, *unused)]
    assert linking.used_by_bibs(prepared) == set(range(len(used)))
