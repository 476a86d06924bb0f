import io
import shutil
import subprocess
import sys
from random import Random

import pymarc
import pytest
from django.utils import timezone

from catalog.models import Record
from exports.eholdings.same_titles import grouped
from holdings.entries import entries
from holdings.models import Holding
from holdings.titles import group_titles
from holdings.versions import change_package
from imports.forms import OptionsForm
from imports.profiles.stock import DEFAULT
from tests.exports.eholdings.support import export, load
from tests.holdings.factories import holding, journal, make_package, row
from tests.support import work_off

pytestmark = pytest.mark.usefixtures("db")


def lines_of(data):
    """Whole records, with blanks as they are and today's date as YYMMDD."""
    today = f"{timezone.localdate():%y%m%d}"

    def line(field):
        return f"{field.tag} {field.data.replace(today, 'YYMMDD')}" if field.is_control_field() else str(field)

    return [[record.leader[5:8], *map(line, record.fields)] for record in pymarc.MARCReader(data)]


def lint(data, folder):
    if sys.platform == "darwin" and not shutil.which("marclint"):
        pytest.skip("Homebrew has no marclint. Install MARC::Lint from CPAN.")
    (folder / "lint.mrc").write_bytes(data)
    command = ["marclint", "--quiet", "--nostats", folder / "lint.mrc"]
    report = subprocess.run(command, capture_output=True, text=True, errors="replace", check=True).stdout
    return [line for line in report.splitlines() if line]


def start(title, details, file_type="d"):
    coded = [f"006 m     o  {file_type}        ", "007 cr |||||||||||", f"008 YYMMDD{details}und d"]
    return [f"001 kb{title.pk:09}", "003 kbapp", *coded]


TEXT = r"=336  \\$atext$btxt$2rdacontent"
ONLINE = [r"=337  \\$acomputer$bc$2rdamedia", r"=338  \\$aonline resource$bcr$2rdacarrier"]
JOURNAL = "uuuuuuuuuxx || p|o||||||   ||"


def test_a_valid_brief_record_for_each_title(tmp_path):
    package = make_package(
        rows=[
            row(
                "The Sea?",
                print_identifier="978-0-306-40615-7",
                online_identifier="978-1-4443-1697-1; 9781444316972",
                first_author="Holt",
                publisher_name="Wiley",
                monograph_edition="2",
                date_monograph_published_online="2010-05",
                title_url="ftp://example.org/sea",
            ),
            row("Knots", extra={"resource_type": "Streaming Video"}, title_url="www.example.org/knots"),
            row("L'Odyssée", extra={"resource_type": "Audiobook"}),
            journal("Nature", "0028-0836", "1869", "1950", title_url="http://n.example", coverage_depth="abstracts"),
            journal("Nature", "0028-0837", "1997-03", title_url="http://n.example", embargo_info="P1Y"),
        ]
    )

    job, files = export(package, format="marc")

    assert job.counts == {"exported": 4}
    assert lint(files["Package_marc.mrc"], tmp_path) == []
    assert lines_of(*files.values()) == [
        [
            "ngm",
            *start(holding(package, "Knots"), "nuuuuuuuuxx ||| |     |o   v|", "c"),
            "=245  00$aKnots.",
            r"=336  \\$atwo-dimensional moving image$btdi$2rdacontent",
            *ONLINE,
            r"=856  \0$uwww.example.org/knots$zPackage",
        ],
        [
            "nim",
            *start(holding(package, "L'Odyssée"), "nuuuuuuuuxx ||nn|o|||||||| n ", "h"),
            "=245  02$aL'Odyssée.",
            r"=336  \\$aspoken word$bspw$2rdacontent",
            *ONLINE,
        ],
        [
            "nas",
            *start(holding(package, "Nature"), JOURNAL),
            r"=022  \\$a0028-0836",
            r"=022  \\$y0028-0837",
            "=245  00$aNature.",
            TEXT,
            *ONLINE,
            "=856  42$31869 - 1950$uhttp://n.example$zPackage. Abstracts only",
            "=856  40$31997/03 - Present$uhttp://n.example$zPackage. Embargo: 1 Year",
        ],
        [
            "nam",
            *start(holding(package, "The Sea?"), "s2010    xx |||||o|||||||| ||"),
            r"=020  \\$a9781444316971",
            r"=020  \\$z9781444316972",
            r"=020  \\$z9780306406157",
            "=245  04$aThe Sea?.",
            r"=250  \\$a2",
            r"=264  \1$bWiley$c2010",
            TEXT,
            *ONLINE,
            r"=700  1\$aHolt",
            "=856  10$uftp://example.org/sea$zPackage",
        ],
    ]
    assert {len(record["008"].data) for record in pymarc.MARCReader(*files.values())} == {40}
    assert lint(files["Package_marc.mrc"].replace(b"Knots.", b"Knots "), tmp_path)[1:] == [
        "245: Must end with . (period)."
    ]


def test_initial_articles_are_passed_over_in_filing():
    expected = {"A Tale": 2, '"The Sea"': 5, "The [new] age": 5, "Les Temps": 4, "THE END": 4, "L’eau": 2}
    expected |= dict.fromkeys(["A to Z", "A-level", "Los Angeles Review", "UN Chronicle", "Theory", "The"], 0)

    _, files = export(make_package(rows=list(expected)), format="marc")

    titles = [record["245"] for record in pymarc.MARCReader(*files.values())]
    assert {field["a"][:-1]: int(field.indicator2) for field in titles} == expected


def test_marclint_passes_vendors_lists(shared_data, tmp_path):
    for pattern in ("Canadian*", "Springer*", "CambridgeBooks*"):
        load(next((shared_data / "kbart").glob(pattern)), pattern)

    _, files = export(format="marc")

    assert lint(files["AllPackages_marc.mrc"], tmp_path) == []


def test_all_packages_in_one_file_have_one_record_for_each_title(tmp_path):
    def nature(name, number, **columns):
        return journal(name, "", "1990", title_url=f"https://{number}.example", title_id=str(number), **columns)[1:]

    def package(name, *rows):
        return make_package(name, [(str(number), *each) for number, each in enumerate(rows)])

    first = package("A", row("Nature", print_identifier="0028-0836", title_url="https://1.example")[1:])
    package("B", nature("Nature Online", 2, online_identifier="1476-4687"))
    third = package("C", nature("Nature", 3, online_identifier="1476-4687; 0028-0836"))
    hidden = package("D", nature("Nature", 4, online_identifier="1476-4687"))
    change_package(hidden, hidden=True)
    in_series = package("E", row("Volume 1", print_identifier="0028-0836", publication_type="monograph")[1:])

    job, files = export(format="marc")

    assert job.counts == {"exported": 2}
    assert lint(files["AllPackages_marc.mrc"], tmp_path) == []
    assert lines_of(*files.values()) == [
        [
            "nas",
            *start(first.holdings.get(), JOURNAL),
            r"=022  \\$a1476-4687",
            r"=022  \\$a0028-0836",
            "=245  00$aNature.",
            r"=246  3\$aNature Online",
            TEXT,
            *ONLINE,
            "=856  40$uhttps://1.example$zA",
            "=856  40$31990 - Present$uhttps://2.example$zB. As Nature Online",
            "=856  40$31990 - Present$uhttps://3.example$zC",
        ],
        [
            "nam",
            *start(in_series.holdings.get(), "nuuuuuuuuxx |||||o|||||||| ||"),
            r"=022  \\$a0028-0836",
            "=245  00$aVolume 1.",
            TEXT,
            *ONLINE,
        ],
    ]
    assert export(first, third, format="marc", options=["one_file"])[0].counts == {"exported": 1}


def test_titles_are_grouped_as_on_the_pages():
    random = Random(7)
    numbers = ["", "", *(f"0000-{n:04}" for n in range(1, 60)), *(f"978000000{n:04}" for n in range(30))]
    for number in range(4):
        rows = [
            row(
                f"Title {random.randrange(999)}",
                key=str(key),
                print_identifier=random.choice(numbers),
                online_identifier=random.choice(["", random.choice(numbers)]),
                publication_type=random.choice(["serial", "monograph", ""]),
            )
            for key in random.sample(range(99), 25)
        ]
        make_package(f"Package {number}", rows, folio_id=f"1-{number}" if number % 2 else None)
    holdings = Holding.objects.in_title_order()

    groups = [sorted(each.pk for each in group) for group in group_titles(entries(holdings))]
    assert list(grouped(holdings)) == [(ids[0], ids) for ids in groups]


def test_a_record_too_large_for_iso_2709_goes_whole_into_marcxml():
    title = "long " * 2_100 + "title"

    job, files = export(make_package(rows=[row(title, key="1"), "Short"]), format="marc")

    assert job.total == 2
    assert [record.title for record in pymarc.MARCReader(files["Package_marc.mrc"])] == ["Short."]
    assert [r.title for r in pymarc.parse_xml_to_array(io.BytesIO(files["Package_marc_oversize.xml"]))] == [f"{title}."]


def import_export(folder, *packages):
    _, files = export(*packages, format="marc")
    (folder / "package.mrc").write_bytes(*files.values())
    form = OptionsForm({"profile": DEFAULT})
    assert form.is_valid(), form.errors
    counts = work_off(form.submit_file(folder / "package.mrc", None)).counts
    return {outcome: count for outcome, count in counts.items() if count}


def test_a_title_s_record_is_found_again_after_its_first_package_is_cancelled(tmp_path):
    first, _ = (
        make_package(name, [journal("Nature", "0028-0836", title_url=f"https://{name}.example")]) for name in "ab"
    )
    assert import_export(tmp_path) == {"created": 1}

    change_package(first, selected=False)

    assert import_export(tmp_path) == {"updated": 1}


def test_importing_a_newer_export_updates_the_records_and_duplicates_none(tmp_path):
    def export_and_import(*rows):
        return import_export(tmp_path, make_package(rows=rows))

    nature, cell = (
        journal("Nature", "0028-0836", "1869", title_url="https://n.example"),
        journal("Cell", "0092-8674", "1974"),
    )
    assert export_and_import(nature, cell) == {"created": 2}

    counts = export_and_import(
        journal("Nature", "0028-0836", "1950", title_url="https://n.example"),
        cell,
        journal("Nature Online", "0028-0836"),
    )

    assert counts == {"updated": 1, "unchanged": 1, "created": 1}
    assert Record.objects.count() == 3
