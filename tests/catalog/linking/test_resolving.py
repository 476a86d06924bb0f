"""Which headings link, whichever record arrives first."""

import pytest

from catalog.linking.models import Heading
from imports import batches
from imports.profiles.specs import ActionSpec, JobSpec, MatchSpec
from tests.catalog.linking.support import authority, bib, standing
from tests.catalog.records import authority as bare_authority
from tests.catalog.records import create
from tests.imports.support import on, run_import

TWAIN, CATS = "Twain, Mark, 1835-1910", "Cats"
AUTHORITIES = [
    authority("n  79021164 $zn  50000001", "100 1 $aTwain, Mark,$d1835-1910", "400 1 $aClemens, Samuel,$d1835-1910"),
    authority("n 2", "100 1 $aTwain, Mark,$d1835-1910.$tTom Sawyer"),
    authority("n 3", "100 1 $aKirby, Jack"),
    authority("n 4", "100 1 $aSmith, J.$q(John)", shared_name=True),
    authority("sh900", "150   $aAccidents, Prevention of", kind="b"),
    authority("n 5", "100 1 $aDvor\u030ca\u0301k, Antoni\u0301n,$d1841-1904"),
    authority("n 6", "110 2 $aAcme$b(Firm)"),
    authority("n 7", "130  0$aPenguin classics"),
    authority("n 8", "111 2 $aTwins Day"),
    authority("n 9", "111 2 $aTwins' Day"),
    authority("n 10", "100 1 $aBrown, Ann,$d1950-"),
    authority("n 11", "100 1 $aKirby, Jack.$tWorks.$kSelections"),
    authority("n 12", "100 1 $aKirby, Jack.$tWorks of wonder"),
    authority("sh 1", "150   $aCats", "450   $aFelis catus", "550   $aPets"),
    authority("sh 2", "150   $aCats$xDiseases"),
    authority("D002415", "150   $aCats", thesaurus="c"),
    authority("gf 1", "040   $flcgft", "155   $aComics", thesaurus="z"),
    bare_authority("001 fst00849374", "003 OCoLC", "100 1 $aLee, Stan"),
    bare_authority(
        "001 77", "003 DE-101", "024 7 $ahttp://viaf.org/viaf/5", "035   $a(DE-588)11-8", "100 1 $aGrass, G."
    ),
]
CASES = {
    "100 1 $aTwain, Mark,$d1835-1910,$eauthor.$4aut": ("linked", TWAIN),
    "600 10$6880-01$aTWAIN, MARK$d1835-1910$vJuvenile fiction.": ("linked", TWAIN),
    "700 1 $aDvořák, Antonín,$d1841-1904.": ("linked", "Dvořák, Antonín, 1841-1904"),
    "700 12$iContains:$aTwain, Mark,$d1835-1910.$tTom Sawyer.": ("linked", f"{TWAIN}. Tom Sawyer"),
    "700 12$aTwain, Mark,$d1835-1910.$tTom Sawyer.$lFrench.": ("unlinked",),
    "700 1 $aTwain Mark,$d1835-1910.": ("unlinked",),
    "710 2 $aTwain, Mark,$d1835-1910.": ("unlinked",),
    "710 2 $aAcme (Firm)": ("unlinked",),
    "830  0$aPenguin classics ;$v12.$x1234-5678": ("linked", "Penguin classics"),
    "650  0$aCats$xDiseases$zOhio.": ("linked", "Cats--Diseases"),
    "650  0$aCats$zOhio.": ("linked", CATS),
    "650  0$aCats in art.": ("unlinked",),
    "650  0$aPets.": ("unlinked",),
    "650  6$aCats.": ("unlinked",),
    "650  7$aCats.$2fast": ("unlinked",),
    "650  0$aCats.$2fast ": ("unlinked",),
    "700 1 $aBrown, Ann,$d-1950.": ("unlinked",),
    "700 1 $aKirby, Jack,$d.": ("bare_name", "Kirby, Jack"),
    "700 12$aKirby, Jack.$tWorks.$kSelections.": ("bare_name", "Kirby, Jack. Works. Selections"),
    "700 12$aKirby, Jack.$tWorks of wonder.": ("linked", "Kirby, Jack. Works of wonder"),
    "650  7$aCats.": ("unlinked",),
    "651  0$aCats.": ("unlinked",),
    "655  7$aComics.$2lcgft": ("linked", "Comics"),
    "650  0$aFelis catus$vPictorial works.": ("see_from", CATS),
    "700 1 $aKirby, Jack,$eartist.": ("bare_name", "Kirby, Jack"),
    "650  0$aAccidents, Prevention of.": ("undifferentiated", "Accidents, Prevention of"),
    "700 1 $aSmith, J.$q(John)": ("undifferentiated", "Smith, J. (John)"),
    "700 1 $aSmith, J.$q(John)$0n4": ("undifferentiated", "Smith, J. (John)"),
    "711 2 $aTwins Day.": ("several", "Twins Day", "Twins' Day"),
    "711 2 $aTwins Day.$0n9": ("linked", "Twins' Day"),
    "700 1 $aKirby, Jack.$0(DLC)n 3": ("linked", "Kirby, Jack"),
    "700 1 $aKirby, Jack.$0https://id.loc.gov/authorities/names/n3.html": ("linked", "Kirby, Jack"),
    "700 1 $aKirby, Jack.$0(uri) id.loc.gov/authorities/names/n3.$0(OCoLC)9": ("linked", "Kirby, Jack"),
    "700 1 $aKirby, Jack.$0n79-21164": ("wrong_identifier", TWAIN, "Kirby, Jack"),
    "700 1 $aKirby, Jack.$0(Other)77": ("bare_name", "Kirby, Jack"),
    "700 1 $aClemens, Samuel,$d1835-1910.$0n50000001": ("out_of_date", TWAIN),
    "700 1 $aLee, Stan.$0(OCoLC)fst00849374": ("linked", "Lee, Stan"),
    "700 1 $aLee, Stan.$0http://id.worldcat.org/fast/849374": ("linked", "Lee, Stan"),
    "700 1 $aGrass, G.$0(DE-101)77": ("linked", "Grass, G."),
    "700 1 $aGrass, G.$0https://d-nb.info/gnd/11-8": ("linked", "Grass, G."),
    "700 1 $aGrass, G.$0https://viaf.org/viaf/5/": ("linked", "Grass, G."),
    "650  2$aCats.$0(DNLM)D002415": ("linked", CATS),
    "650  7$aCats.$2fast$0sh1": ("wrong_identifier", CATS),
    "650  0$aCats.$0sh999": ("wrong_identifier", CATS),
    "650  0$aCats$zIowa.$0sh999": ("linked", CATS),
    "650  0$aCats.$0(DE-588)999": ("linked", CATS),
    "600 10$aTwain, Mark,$d1835-1910$xHomes.$0(DLC)no 999": ("wrong_identifier", TWAIN),
    "700 1 $aGrass, G.$0(DE-588)12-6": ("wrong_identifier", "Grass, G."),
    "700 12$aTwain, Mark,$d1835-1910.$tTom Sawyer.$lDutch.$0n2": ("unlinked",),
    "600 11$aTwain, Mark,$d1835-1910.": ("linked", TWAIN),
    "600 12$aTwain, Mark,$d1835-1910.": ("linked", TWAIN),
    "600 16$aTwain, Mark,$d1835-1910.": ("unlinked",),
    "600 17$aGrass, G.$0(DE-588)11-8$2gnd": ("linked", "Grass, G."),
    "650  1$aCats.": ("unlinked",),
    "440  0$aPenguin classics ;$v12": ("linked", "Penguin classics"),
    "730 4 $aThe Penguin classics.": ("linked", "Penguin classics"),
    "730 3 $aThePenguin classics.": ("unlinked",),
}


@pytest.mark.parametrize("order", ["authorities first", "bibs first", "one authority at a time"])
def test_links_and_suggestions(db, order):
    bibs = [bib(number, line) for number, line in enumerate(CASES)]
    batches = {
        "authorities first": [AUTHORITIES, bibs],
        "bibs first": [bibs, AUTHORITIES],
        "one authority at a time": [bibs, *([each] for each in AUTHORITIES)],
    }
    for batch in batches[order]:
        create(*batch)
    assert dict(zip(CASES, standing(), strict=True)) == CASES


@pytest.mark.parametrize("way", ["after the authorities", "after a dry run", "with the authorities"])
def test_an_import_links_as_the_store_does(db, way):
    bibs = [bib(number, line) for number, line in enumerate(CASES)]
    if way == "after a dry run":
        run_import(bibs, dry_run=True)
    if way == "with the authorities":
        run_import([*bibs, *AUTHORITIES], "create-all")
    else:
        create(*AUTHORITIES)
        run_import(bibs)
    assert dict(zip(CASES, standing(), strict=True)) == CASES


def test_a_heading_sees_an_authority_in_its_own_batch(db):
    create(rats := authority("sh1", "150   $aRats"))
    matching = MatchSpec(name="By 001", criteria=[on("001")], identical=False)
    run_import([rats, bib(1, "650  0$aRats.")], JobSpec(name="Test", match=matching, action=ActionSpec(name="Test")))
    assert standing() == [("several", "Rats", "Rats")]


def test_a_bib_that_is_not_loaded_leaves_no_heading_behind(db):
    create(bib(1))
    run_import([bib(1, "650  0$aCats."), bib(2, "650  0$aDogs.")], "update-only")
    assert [str(each) for each in Heading.objects.all()] == ["Cats"]


def test_an_import_links_alike_in_every_batch(db, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_RECORDS", len(CASES))
    create(*AUTHORITIES)
    run_import([bib(number, line) for number, line in enumerate([*CASES] * 3)])
    assert standing() == [*CASES.values()] * 3


def test_a_uniform_title_links_together_with_its_main_entry(db):
    create(*AUTHORITIES, bib(1, "100 1 $aTwain, Mark,$d1835-1910,$eauthor.", "240 10$aTom Sawyer"), bib(2, "240 10$aX"))
    assert standing() == [("linked", TWAIN), ("linked", f"{TWAIN}. Tom Sawyer")]


def test_malformed_headings_are_stored_without_a_link(db):
    odd = ["650  0$xHistory", "650  0$a", "650  0$a...", "650  7$aA$2", "700 1 $aB$0$0()", f"650  0$a{'long ' * 1500}"]
    create(*AUTHORITIES, bib(1, *odd))
    assert standing() == [("unlinked",)] * 4
