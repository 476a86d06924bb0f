import pytest

from catalog.keys import AUTHORITY, BIB
from catalog.mapping import Rule, Value
from catalog.rules import map_record
from tests.catalog.records import authority, bib


def test_a_bib_maps_to_an_instance():
    record = bib(
        "001 42",
        f"008 {'990101s1999':35}eng d",
        "020   $a0804429570$z0804429571",
        "035   $a(OCoLC)1",
        "100 1 $aDvor\u030ca\u0301k, A.,$ecomposer.",
        "245 10$aSymphonies :$bcomplete /$cDvořák.",
        "264  1$aPrague :$bSupraphon,$c1999.",
        "650  0$aSymphonies$vScores.$0sh1",
        "780 00$tOld title$x1234-5679",
        "856 41$uhttps://example.org/$yListen",
        "880 10$6245-01$a交響曲",
    )

    assert map_record(record, BIB) == {
        "title": [Value("Symphonies : complete"), Value("交響曲")],
        "responsibility": [Value("Dvořák.")],
        "contributors": [Value("Dvořák, A.", "Personal name", (("Role", "composer."),))],
        "publication": [Value("Prague : Supraphon, 1999.", "Publication")],
        "publishers": [Value("Supraphon")],
        "dates": [Value("1999", "Date 1")],
        "languages": [Value("eng")],
        "mode_of_issuance": [Value("Single unit")],
        "identifiers": [
            Value("42", "Control number"),
            Value("0804429570", "ISBN"),
            Value("0804429571", "Invalid ISBN"),
            Value("(OCoLC)1", "OCLC"),
        ],
        "subjects": [Value("Symphonies--Scores.", "Topical term")],
        "preceding_titles": [Value("Old title", "", (("ISSN", "1234-5679"),))],
        "links": [Value("https://example.org/", "Version of resource", (("Link text", "Listen"),))],
    }


def test_an_authority_record_maps_to_an_authority():
    record = authority(
        "001 123",
        "008 790418n| azannaabn",
        "010   $an  79021164 $zn 1",
        "100 1 $aTwain, Mark,$d1835-1910",
        "400 1 $wnna$aTwain, Mark.$tWorks",
        "550   $iField:$aHumor$xHistory",
    )

    assert map_record(record, AUTHORITY) == {
        "heading": [Value("Twain, Mark, 1835-1910", "Personal name")],
        "see_from": [Value("Twain, Mark. Works", "Name and title")],
        "see_also": [Value("Humor--History", "Topical term", (("Relationship", "Field"),))],
        "identifiers": [Value("123", "Control number"), Value("n  79021164", "LCCN"), Value("n 1", "Cancelled LCCN")],
        "natural_id": [Value("n79021164")],
        "source_file": [Value("LC Name Authority File")],
        "thesaurus": [Value("lcsh")],
    }


def test_a_misspelt_rule_fails_on_load():
    with pytest.raises(ValueError, match="unreadable source: 245a"):
        Rule("title", "245a")
