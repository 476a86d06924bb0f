import pytest
from hypothesis import given
from hypothesis import strategies as st

from catalog.linking.headings import BibHeading, identify
from catalog.linking.headings.correcting import CannotCorrect, Target, corrected
from catalog.linking.headings.identifiers import identifier_of, keys_for
from catalog.marc.record import subfields
from catalog.store.preparation import Plan, prepare
from tests.catalog.records import authority


def field(line):
    return line[:3], line[4:].replace("$", "\x1f")


def correct(line, heading, depth=0, **more):
    tag, content = corrected(field(line), Target(*field(heading), depth, **more))
    return f"{tag} {content}".replace("\x1f", "$")


LEE = "100 1 $aLee, Stan,$d1922-2018"
CASES = [
    ("100 1 $aLee, Stan,$d1922-$eauthor.$4aut", LEE, "100 1 $aLee, Stan,$d1922-2018,$eauthor.$4aut"),
    ("700 1 $aLee, S.,$eauthor.", "100 1 $aLee, Stan,$d1922-", "700 1 $aLee, Stan,$d1922-$eauthor."),
    ("700 0 $6880-02$aStan Lee.$5XYZ$9local", LEE, "700 1 $6880-02$aLee, Stan,$d1922-2018.$5XYZ$9local"),
    ("600 10$aLee, Stan,$d1922-$vInterviews.", LEE, "600 10$aLee, Stan,$d1922-2018$vInterviews."),
    ("700 1 $aLee, Stan.$0n1", "100 1 $aLee, Stan$c(Writer)", "700 1 $aLee, Stan$c(Writer)$0n1"),
    ("700 1 $aLee, Stan.$uMarvel.", LEE, "700 1 $aLee, Stan,$d1922-2018.$uMarvel."),
    (
        "700 12$iContains:$aLee, Stan,$eauthor.$tOrigins.",
        f"{LEE}.$tOrigins of comics",
        "700 12$iContains:$aLee, Stan,$d1922-2018,$eauthor.$tOrigins of comics.",
    ),
    ("710 2 $aAcme,$eissuer.", "110 2 $aAcme, Inc.", "710 2 $aAcme, Inc.,$eissuer."),
    ("711 2 $aFair.$eJury,$jauthor.", "111 2 $aExpo.$eJury", "711 2 $aExpo.$eJury,$jauthor."),
    ("830  0$aOld series ;$v12.", "130  4$aThe new series", "830  4$aThe new series ;$v12."),
    ("730 02$aOld title,$x1234-5678", "130  2$aA title", "730 22$aA title,$x1234-5678"),
    ("240 14$aThe origins.$lFrench", f"{LEE}.$tSources.$lFrench", "240 10$aSources.$lFrench"),
    ("650  0$aKings$xHistory.", "150   $aRulers$zEurope", "650  0$aRulers$zEurope$xHistory."),
    ("650  7$aKings$2fast", "150   $aRulers", "650  7$aRulers$2fast"),
    ("655  7$aComics.$2lcgft", "155   $aComic books", "655  7$aComic books.$2lcgft"),
    ("650  0$aMidas (King)$vDrama.", "100 0 $aMidas$c(King)", "600 00$aMidas$c(King)$vDrama."),
    ("710 2 $aFair,$eauthor.", "111 2 $aExpo", "711 2 $aExpo,$jauthor."),
    ("700 1 $aLee, Stan,$d1922-2018", LEE, "700 1 $aLee, Stan,$d1922-2018"),
    ("700 1 $aLee,$eauthor.$tA.", "100 1 $aLee, S.$q(Stan).$tA", "700 1 $aLee, S.$q(Stan),$eauthor.$tA."),
    ("700 1 $aLee,$eauthor.$tA.", "100 1 $aLee, Jose\u0301.$tA", "700 1 $aLee, Jose\u0301,$eauthor.$tA."),
    ("700 1 $aLee,$eauthor.$tA.", "100 1 $aLee, E\u0301.$tA", "700 1 $aLee, E\u0301.,$eauthor.$tA."),
    ("700 1 $aLee,$eauthor,$eartist.$tA.", "100 1 $aLi.$tA", "700 1 $aLi,$eauthor,$eartist.$tA."),
    (
        "700 12$aLee.$tMass.$hSound recording.$lLatin.",
        "100 1 $aLi.$tMissa.$lLatin",
        "700 12$aLi.$tMissa.$hSound recording.$lLatin.",
    ),
    ("810 2 $aAcme.$tReport ;$v5.$pMaps.", "110 2 $aApex.$tReport.$pMaps", "810 2 $aApex.$tReport ;$v5.$pMaps."),
    ("730 0 $aOld.$hSound recording.", "130  0$aNew", "730 0 $aNew.$hSound recording."),
    ("730 4 $aThe Times.", "130   $aTimes (London)", "730 0 $aTimes (London)"),
    ("700 1 $aLee,$eeditor.", "100 1 $aLee, Stan,$eauthor", "700 1 $aLee, Stan,$eeditor."),
    ("650  0$aKings$xHistory.", "150   $aRulers$xHistory", "650  0$aRulers$xHistory."),
    ("651  0$aBurma$xHistory$y1948-", "151   $aWashington (D.C.)", "651  0$aWashington (D.C.)$xHistory$y1948-"),
]


@pytest.mark.parametrize(("before", "heading", "after"), CASES)
def test_the_heading_changes_and_the_rest_stays(before, heading, after):
    assert correct(before, heading) == after


@pytest.mark.parametrize(
    ("before", "heading", "after"),
    [
        ("800 1 $aLee, S.$tWorks ;$v2.", "100 1 $aLee, S.$q(Stan)", "800 1 $aLee, S.$q(Stan).$tWorks ;$v2."),
        ("700 02$aLee.$tA.$0n2", "100 1 $aLee, Stan,$d1922-", "700 12$aLee, Stan,$d1922-$tA.$0n2"),
        ("710 2 $aAcme.$tReport.$d1990", "110 2 $aApex.$bBoard", "710 2 $aApex.$bBoard.$tReport.$d1990"),
    ],
)
def test_a_name_changes_and_its_title_stays(before, heading, after):
    assert corrected(field(before), Target(*field(heading), 0), name_only=True) == field(after)


def test_the_authoritys_own_subdivisions_change_with_it():
    assert correct("650  0$aCats$xIllness$zOhio.", "150   $aCat diseases", 1) == "650  0$aCat diseases$zOhio."


def test_only_a_stale_identifier_is_replaced():
    after = correct("650  0$aCats.$0sh1$0(DE-588)5", "150   $aCats", identifier="sh2", stale=("sh1",))
    assert after == "650  0$aCats.$0sh2$0(DE-588)5"


def test_a_bib_that_omits_punctuation_gets_none():
    assert corrected(field("700 1 $aLee$eauthor"), Target(*field(LEE), 0), False) == field(f"7{LEE[1:]}$eauthor")
    assert corrected(field("700 1 $aLee,$eauthor"), Target(*field(LEE), 0), False) == field(f"7{LEE[1:]},$eauthor")


@pytest.mark.parametrize(
    ("before", "heading"),
    [
        ("700 1 $aLee", "150   $aCats"),
        ("710 2 $aAcme", "110 2 $aAcme$xHistory"),
        ("240 10$aOrigins", LEE),
        ("700 12$aLee.$tOrigins", LEE),
    ],
)
def test_a_field_that_cannot_hold_the_heading_is_refused(before, heading):
    with pytest.raises(CannotCorrect):
        correct(before, heading)


words = st.text("abé ,.-()", max_size=6).map("W{}x".format)


@given(words, words, st.lists(st.tuples(st.sampled_from("evxz04569"), words), max_size=5))
def test_the_result_files_under_the_authority_and_keeps_what_was_the_bibs(old, new, own):
    before = "650  0$a" + old + "".join(f"${code}{value}" for code, value in own)
    heading = f"150   $a{new}"
    after = correct(before, heading)
    assert subfields(field(after)[1])[1:] == own
    assert correct(after, heading) == after
    assert (
        BibHeading.of(identify(*field(after))[1]).keys[0]
        == BibHeading.of(identify(*field(f"650  0$a{new}"))[1]).keys[0]
    )


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["010   $an  79021164 "], "http://id.loc.gov/authorities/names/n79021164"),
        (["001 fst00849374"], "http://id.worldcat.org/fast/849374"),
        (["001 D002415"], "https://id.nlm.nih.gov/mesh/D002415"),
        (["010   $an79-21164 //r86"], "http://id.loc.gov/authorities/names/n79021164"),
        (["001 D002415", "003 DNLM"], "https://id.nlm.nih.gov/mesh/D002415"),
        (["001 D002415", "003 XyZ"], "(XyZ)D002415"),
        (["001 d17"], "d17"),
        (["001 n17", "003 XyZ"], "(XyZ)n17"),
        (["001 77", "003 DE-101", "035   $a(DE-588)11-8"], "(DE-588)11-8"),
        (["001 77", "003 XyZ"], "(XyZ)77"),
        (["001 77"], "77"),
    ],
)
def test_an_identifier_that_we_write_finds_its_authority(lines, expected):
    record = authority(*lines)
    assert identifier_of(record) == expected
    assert set(keys_for(expected)) & set(prepare(record, Plan()).keys)
