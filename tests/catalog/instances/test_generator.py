from datetime import UTC, datetime

import pymarc

from catalog.instances.generator import generate
from catalog.marc import stored
from tests.catalog.records import lines_of


def identifiers(*pairs):
    return [{"type": kind, "value": value} for kind, value in pairs]


def test_every_part_of_an_instance_reaches_its_field():
    record = generate(
        {
            "hrid": "in1",
            "agency": "kbapp",
            "created": datetime(2020, 3, 4, tzinfo=UTC),
            "updated": datetime(2021, 5, 6, 17, 8, 9, 750_000, tzinfo=UTC),
            "title": "Tides\x1fand\ntimes",
            "mode_of_issuance": "serial",
            "languages": ["eng", "fre"],
            "identifiers": identifiers(
                ("ISBN", "1"), ("ISBN", "2"), ("Invalid ISBN", "3"), ("ISSN", "4"), ("Linking ISSN", "5"),
                ("DOI", "10.1/x"), ("ASIN", "B1"), ("OCLC", "(OCoLC)6"), ("LCCN", "7"), ("UPC", "8"),
            ),
            "contributors": [
                {"name": "Second", "type": "Personal name"},
                {"name": "Society", "type": "Corporate name", "primary": True},
                {"name": "Congress", "type": "Meeting name", "primary": True},
            ],
            "alternative_titles": [{"type": "Former title", "title": "Ebb"}, {"type": "Variant title", "title": "T&T"}],
            "editions": ["2nd ed."],
            "publication": [{"place": "Leith", "date": "c1999"}, {"publisher": "Pilots", "date": "n.d."}],
            "physical_descriptions": ["v."],
            "publication_frequency": ["Annual"],
            "resource_type": "text",
            "formats": ["computer -- online resource"],
            "publication_range": ["1999-"],
            "series": ["Sea books"],
            "notes": [{"note": "Public"}, {"note": "Private", "staff_only": True}],
            "subjects": ["Tides"],
            "nature_of_content": ["journal"],
            "preceding_titles": [{"title": "Ebb", "issns": ["9"], "isbns": ["10", "11"], "control_number": "in0"}],
            "succeeding_titles": [{"title": "Flow"}, {"uuid": "of a record that is not here"}],
            "links": [{"uri": "https://a.example/", "type": "Related resource", "materials": "v.1"}, {"uri": "b"}],
        }
    )  # fmt: skip

    assert record.leader == "00000nas a22000003c 4500"
    assert lines_of(record) == [
        "001 in1",
        "003 kbapp",
        "005 20210506170809.7",
        "008 200304|1999||||||||||||       |||||mul||",
        "010   $a7",
        "020   $a1$z3",
        "020   $a2",
        "022   $a4$l5",
        "024 1 $a8",
        "024 7 $a10.1/x$2doi",
        "024 8 $aB1$qASIN",
        "035   $a(OCoLC)6",
        "041   $aeng$afre",
        "110 2 $aSociety",
        "245 00$aTides and times",
        "246 0 $aT&T",
        "247 00$aEbb",
        "250   $a2nd ed.",
        "264  1$aLeith$cc1999",
        "264  1$bPilots$cn.d.",
        "300   $av.",
        "310   $aAnnual",
        "336   $atext",
        "337   $acomputer",
        "338   $aonline resource",
        "362 1 $a1999-",
        "490 0 $aSea books",
        "500   $aPublic",
        "653   $aTides",
        "655  4$ajournal",
        "700 1 $aSecond",
        "711 2 $aCongress",
        "780 00$tEbb$x9$z10$z11$win0",
        "785 00$tFlow",
        "856 42$3v.1$uhttps://a.example/",
        "856 4 $ub",
    ]
    assert pymarc.Record(stored.encode(record)).title == "Tides and times"


def test_a_bare_deleted_instance():
    record = generate({"title": "Gone", "deleted": True})
    assert (record.leader[5:8], lines_of(record)) == ("dam", [f"008 {'|' * 23}       |||||und||", "245 00$aGone"])
