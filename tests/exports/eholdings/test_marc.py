import io

import pymarc
import pytest

from catalog.models import Record
from holdings import annotating
from imports.forms import OptionsForm
from imports.profiles.stock import DEFAULT
from tests.exports.eholdings.support import export, wiley
from tests.holdings.factories import holding, journal, make_package, row

pytestmark = pytest.mark.usefixtures("db")


def lines_of(data):
    records = list(pymarc.MARCReader(data))
    return [[record.leader[5:8], *(str(field) for field in record.fields if field.tag != "008")] for record in records]


def test_a_brief_record_for_each_title():
    package = wiley()

    job, files = export(package, format="marc")

    def start(title):
        return [f"=001  kb{holding(package, title).pk:09}", "=003  kbapp"]

    online = [r"=337  \\$acomputer", r"=338  \\$aonline resource"]
    assert job.counts == {"exported": 3}
    assert lines_of(files["WileyOnlineLibrary_marc.mrc"]) == [
        ["nam", *start("=1+1"), "=245  00$a=1+1", *online, "=856  40$zWiley Online Library"],
        [
            "nam",
            *start('Ångström, "the" book'),
            r"=020  \\$a9781444316971",
            r"=020  \\$a9781282461215",
            '=245  00$aÅngström, "the" book',
            r"=250  \\$a2",
            r"=264  \1$bWiley$c2010",
            *online,
            r"=700  1\$aHolt",
            "=856  40$zWiley Online Library",
        ],
        [
            "nas",
            *start("Zoo Biology"),
            r"=022  \\$a0733-3188",
            "=245  00$aZoo Biology",
            *online,
            "=856  40$31982/01/01 - 1990; 1997/03 - Present$uhttps://example.org/zoo"
            "$zWiley Online Library. Embargo: 2 Weeks",
        ],
    ]


def test_custom_coverage_replaces_the_providers():
    package = make_package(rows=[journal("Nature", begin="1869", title_url="https://example.org")])
    annotating.customise(holding(package, "Nature"), custom_coverage="2001/01/01 - Present")

    _, files = export(package, format="marc")

    assert lines_of(*files.values())[0][-1] == "=856  40$32001/01/01 - Present$uhttps://example.org$zPackage"


def test_a_record_too_large_for_iso_2709_goes_whole_into_marcxml():
    title = "long " * 2_100 + "title"

    job, files = export(make_package(rows=[row(title, key="1"), "Short"]), format="marc")

    assert job.total == 2
    assert [record.title for record in pymarc.MARCReader(files["Package_marc.mrc"])] == ["Short"]
    assert [r.title for r in pymarc.parse_xml_to_array(io.BytesIO(files["Package_marc_oversize.xml"]))] == [title]


def test_importing_a_newer_export_updates_the_records_and_duplicates_none(work, tmp_path):
    def export_and_import(*rows):
        _, files = export(make_package(rows=rows), format="marc")
        (tmp_path / "package.mrc").write_bytes(*files.values())
        form = OptionsForm({"profile": DEFAULT})
        assert form.is_valid(), form.errors
        counts = work(form.submit_file(tmp_path / "package.mrc", None)).counts
        return {outcome: count for outcome, count in counts.items() if count}

    nature, cell = journal("Nature", "0028-0836", "1869"), journal("Cell", "0092-8674", "1974")
    assert export_and_import(nature, cell) == {"created": 2}

    counts = export_and_import(journal("Nature", "0028-0836", "1950"), cell, journal("Nature Online", "0028-0836"))

    assert counts == {"updated": 1, "unchanged": 1, "created": 1}
    assert Record.objects.count() == 3
