"""KBART and MARC hold what readers get, and every format keeps a range's terms with that range."""

import io
from pathlib import Path
from random import Random

import openpyxl
import pymarc
import pytest
from django.utils import timezone

from exports.eholdings.forms import picker_data
from holdings import annotating
from holdings.columns import KBART_COLUMNS
from holdings.effective import readable
from holdings.entries import entries
from holdings.models import ProxyPattern
from holdings.versions import change_package, change_provider
from tests.exports.eholdings.support import export, load, table
from tests.holdings.factories import holding, journal, make_package, row
from tests.support import files_of

pytestmark = pytest.mark.usefixtures("db")
CASES = Path(__file__).parent / "cases"
LOADER_CASES = Path(__file__).parents[2] / "holdings/kbart/cases"
RANGE_FIELDS = ["managedCoverage", "managedEmbargo", "customEmbargo", "url"]


def kbart(*rows):
    """The whole file that has these rows."""
    return "".join("\t".join(cells) + "\n" for cells in [KBART_COLUMNS, *(cells for _, cells, _ in rows)])


def exported(*packages, **choices):
    return {name: data.decode() for name, data in export(*packages, format="kbart", **choices)[1].items()}


def only(files):
    [content] = files.values()
    return content


def links(*packages, **choices):
    data = next(iter(export(*packages, format="marc", **choices)[1].values()))
    return [[str(link)[6:] for link in record.get_fields("856")] for record in pymarc.MARCReader(data)]


def test_by_default_only_what_readers_get_goes_out(client_for, librarian):
    numbered = {"num_first_vol_online": "1", "title_url": "https://n.example", "embargo_info": "P1Y"}
    rows = [journal("Cell", "", "1974"), journal("Hidden"), journal("Limited", "", "1963", **numbered), journal("Off")]
    package = make_package("Big_Deal", rows, provider="Wiley & Sons")
    annotating.customise(holding(package, "Hidden"), hidden=True)
    annotating.customise(holding(package, "Off"), selected=False)
    limits = {"custom_coverage": "2005 - 2010/06", "custom_embargo": "2 Weeks", "coverage_statement": "No supplements"}
    annotating.customise(holding(package, "Limited"), **limits)

    job, files = export(package, format="kbart")

    limited = journal(
        "Limited", "", "2005", "2010-06", title_url="https://n.example", embargo_info="P14D", notes="No supplements"
    )
    assert (job.counts, only(files).decode()) == ({"exported": 2}, kbart(rows[0], limited))
    assert list(files_of(job)) == [f"WileySons_Global_Big-Deal_{timezone.localdate()}.txt"]
    assert links(package) == [[], ["40$32005 - 2010/06$uhttps://n.example$zBig_Deal. Embargo: 14 Days. No supplements"]]
    assert exported(package, options=["as_supplied"]) == {"Big_Deal_kbart.txt": kbart(*rows)}
    assert links(package, options=["as_supplied"]) == [
        [],
        [],
        ["40$31963 - Present$uhttps://n.example$zBig_Deal. Embargo: 1 Year"],
        [],
    ]
    assert table(only(export(package, title_fields=["titleName", "titleHoldingsStatus", "titleShowToPatrons"])[1]))[
        1:
    ] == [
        ["Cell", "Selected", "Yes"],
        ["Hidden", "Selected", "No"],
        ["Limited", "Selected", "Yes"],
        ["Off", "Not selected", "Yes"],
    ]
    data = {"packages": package.pk, "format": "kbart"} | picker_data({})
    assert (
        "2 that readers do not get are left out" in client_for(librarian).post("/exports/eholdings/preview/", data).text
    )


def test_a_package_s_coverage_trims_its_journals_and_leaves_out_those_outside_it():
    book = row("Book", publication_type="monograph", date_first_issue_online="1950", date_last_issue_online="1950")
    inside = journal("Inside", "", "2001", "2003", num_first_vol_online="3")
    package = make_package(rows=[book, inside, journal("Long", "", "1990"), journal("Old", "", "1950", "1999")])
    change_package(package, custom_coverage="2000 - 2010")

    job, files = export(package, format="kbart")

    assert job.counts == {"exported": 3}
    assert only(files).decode() == kbart(book, inside, journal("Long", "", "2000", "2010"))


def test_sql_and_python_agree_on_which_titles_a_package_s_coverage_leaves():
    random = Random(3)
    dates = ["", "spring", *(f"{year}{rest}" for year in range(1999, 2004) for rest in ("", "-06", "-06-15", "/12/31"))]
    rows = [journal(f"Title {n // 2}", "", random.choice(dates), random.choice(dates)) for n in range(600)]
    package = make_package(rows=rows)
    for limit in ("2001 - 2001", "2001/06 - 2002/06/14", "2001/06/16 - Present"):
        change_package(package, custom_coverage=limit)
        expected = {entry.pk for entry in entries(package.holdings.all()) if entry.ranges}
        assert set(readable(package.holdings.all()).values_list("pk", flat=True)) == expected
        assert 0 < len(expected) < 300


def test_an_embargo_stays_with_its_own_range_and_address():
    _, package = load(CASES / "embargo-on-one-range.txt", "Gulf")
    archive, current = "https://v.example/archive/gj", "https://v.example/gj"

    def gulf(begin, end, url, embargo=""):
        same = {"title_id": "gj", "coverage_depth": "fulltext"}
        return journal("Gulf Journal", "0028-0836", begin, end, title_url=url, embargo_info=embargo, **same)

    def cells(format="csv"):
        return only(export(package, format=format, title_fields=RANGE_FIELDS)[1])

    expected = ["1970 - 1996 | 1997 - Present", "None | R2Y", "", f"{archive} | {current}"]
    assert only(exported(package)) == kbart(gulf("1970", "1996", archive), gulf("1997", "", current, "R2Y"))
    assert links(package) == [
        [
            f"40$31970 - 1996$u{archive}$zGulf",
            f"40$31997 - Present$u{current}$zGulf. Embargo: on all but the latest 2 Years",
        ]
    ]
    assert table(cells())[1:] == table(cells("folio"))[1:] == [expected]
    sheet = openpyxl.load_workbook(io.BytesIO(cells("xlsx"))).active
    assert [[cell or "" for cell in cells] for cells in sheet.values][1:] == [expected]

    annotating.customise(package.holdings.get(), custom_coverage="1960 - 1980 | 1990 - 2000")
    assert only(exported(package)) == kbart(
        gulf("1960", "1980", archive), gulf("1990", "1996", archive), gulf("1997", "2000", current, "R2Y")
    )

    annotating.customise(package.holdings.get(), custom_coverage=None, custom_embargo="")
    assert only(exported(package)) == kbart(gulf("1970", "1996", archive), gulf("1997", "", current))
    assert links(package) == [[f"40$31970 - 1996$u{archive}$zGulf", f"40$31997 - Present$u{current}$zGulf"]]
    assert table(cells())[1:] == [[*expected[:2], "0 Days", expected[3]]]


def test_abstracts_never_read_as_full_text(client_for, staff):
    def nature(begin, end, depth):
        return journal("Nature", "", begin, end, coverage_depth=depth, title_url="https://n.example")

    package = make_package(rows=[nature("1980", "1999", "Abstracts"), nature("2000", "", "fulltext")])
    title = package.holdings.get()
    annotating.customise(title, custom_coverage="1990 - 2010")

    assert only(exported(package)) == kbart(nature("1990", "1999", "abstracts"), nature("2000", "2010", "fulltext"))
    assert links(package) == [
        ["42$31990 - 1999$uhttps://n.example$zPackage. Abstracts only", "40$32000 - 2010$uhttps://n.example$zPackage"]
    ]
    assert table(only(export(package, title_fields=RANGE_FIELDS)[1]))[1:] == [
        ["1980 - 1999 (abstracts) | 2000 - Present", "", "", "https://n.example"]
    ]
    for page in (package.get_absolute_url(), title.get_absolute_url(), f"/titles/{title.pk}/"):
        assert "1990 - 1999 · abstracts only; 2000 - 2010 (custom)" in client_for(staff).get(page).text


def test_titles_of_one_name_keep_their_own_issn_and_address():
    _, package = load(LOADER_CASES / "same-name-other-issn.txt", "Bulletins")
    same = {"title_id": "bull", "coverage_depth": "fulltext"}

    assert only(exported(package)) == kbart(
        journal(
            "Bulletin", "0028-0836", "1950", "1960", title_url="https://v.example/a", publisher_name="Society A", **same
        ),
        journal("Bulletin", "0036-8075", "1990", title_url="https://v.example/b", publisher_name="Society B", **same),
    )
    assert links(package) == [
        ["40$31950 - 1960$uhttps://v.example/a$zBulletins"],
        ["40$31990 - Present$uhttps://v.example/b$zBulletins"],
    ]


def test_oclc_s_lists_go_out_in_phase_two():
    def work(title, number, **columns):
        address = f"https://v.example/{number}"
        return row(title, title_url=address, coverage_depth="fulltext", publication_type="monograph", **columns)

    isbn = {"online_identifier": "9780306406157"}

    assert only(exported(load(LOADER_CASES / "oclc-depths.txt", "Depths")[1])) == kbart(
        work("Anchor Atlas", 1, **isbn), work("Knot Film", 2)
    )
    assert only(exported(load(LOADER_CASES / "oclc-layout.txt", "Layout")[1])) == kbart(
        work("Anchor Atlas", 1, date_monograph_published_print="2015", **isbn),
        work("Knot Film", 3),
        work("Old Charts", 2, date_monograph_published_print="1790"),
    )


def test_what_phase_two_has_no_place_for_moves_to_the_notes_and_is_reported():
    odd = row(
        "Odd",
        print_identifier="00280836; 1476-4687",
        online_identifier="pending",
        date_first_issue_online="1997/03",
        date_last_issue_online="Spring 2004",
        embargo_info="6 months",
        coverage_depth="print",
        publication_type="Newspaper",
        access_type="Paid",
        extra={"fund": "7"},
    )

    job, files = export(make_package(rows=[odd]), format="kbart")

    moved = {"online_identifier": "pending", "date_last_issue_online": "Spring 2004", "coverage_depth": "print"}
    notes = "; ".join(["print_identifier: 00280836; 1476-4687", *(f"{name}: {cell}" for name, cell in moved.items())])
    assert files["Provider_Global_Package.txt"].decode() == kbart(
        journal("Odd", "0028-0836", "1997-03", "2004", embargo_info="P6M", access_type="P", notes=notes)
    )
    assert table(files["Provider_Global_Package_problems.csv"])[1:] == [
        ["Odd", "Package", cell, f"KBART does not allow this {name}, so it is in the notes."]
        for name, cell in moved.items()
    ]
    assert job.result == {"problems": 3}


def test_all_packages_go_into_one_kbart_file_in_title_order():
    first, second = make_package("A", ["Cell", "Zoo"]), make_package("B", ["Nature"], provider="Other")
    everything = kbart(row("Cell"), row("Nature"), row("Zoo"))

    assert exported() == {"kbapp_Global_AllTitles.txt": everything}
    assert exported(first, second, options=["one_file"]) == {"kbapp_Global_2Packages.txt": everything}
    assert exported(first, second) == {
        "Provider_Global_A.txt": kbart(row("Cell"), row("Zoo")),
        "Other_Global_B.txt": kbart(row("Nature")),
    }


def test_tokens_fill_placeholders_and_those_left_are_reported(client_for, staff):
    def titles(*addresses):
        return [row(f"Title {number}", title_url=f"https://e.example/{each}") for number, each in enumerate(addresses)]

    supplied = titles("[[SiteID]]/1?at=[[siteid]]", "[[SiteID]]/[[vle]]", "[[channel]]")
    package = make_package(rows=supplied)
    change_provider(package.provider, token_name="[[SiteID]]", token_value="our lib&co")
    change_package(package, token_name="vle", token_value="7")

    job, files = export(package, format="kbart")

    ours = "our%20lib%26co"
    assert files["Provider_Global_Package.txt"].decode() == kbart(
        *titles(f"{ours}/1?at={ours}", f"{ours}/7", "[[channel]]")
    )
    assert table(files["Provider_Global_Package_problems.csv"]) == [
        ["Title", "Package", "Value", "Problem"],
        [
            "Title 2",
            "Package",
            "https://e.example/[[channel]]",
            "No token fills [[channel]]. Give the package or its provider one.",
        ],
    ]
    assert "1 address or other value may not work" in client_for(staff).get(job.get_absolute_url()).text
    assert only(exported(package, options=["as_supplied"])) == kbart(*supplied)

    assert (
        f'href="https://e.example/{ours}/7"'
        in client_for(staff).get(holding(package, "Title 1").get_absolute_url()).text
    )
    change_package(package, token_name="")
    assert only(exported(package)) == kbart(*titles(f"{ours}/1?at={ours}", f"{ours}/7", "7"))


def test_an_export_can_send_addresses_through_each_title_s_proxy(api_for, admin):
    def titles(**addresses):
        return [row(name, title_url=address) for name, address in addresses.items()]

    plain, ezproxy = "https://e.example/?a=1&b=2", "https://ez.example/login?url="
    supplied = titles(Already=ezproxy + plain, Athens=plain, Direct=plain, Inherits=plain, Unknown=plain, Without="")
    package = make_package(rows=supplied)
    change_package(package, proxy="EZproxy")
    for title, proxy in {"Athens": "athens", "Direct": "<n>", "Unknown": "other"}.items():
        annotating.customise(holding(package, title), proxy=proxy)
    for name, pattern, status in (
        ("ezproxy", ezproxy + "{targetURL}", 201),
        ("athens", "https://go.example/r?url={encodedURL}", 201),
        ("no target", ezproxy, 422),
        ("no address", "javascript:{targetURL}", 422),
    ):
        response = api_for(admin).post("/api/proxy-patterns", {"name": name, "pattern": pattern}, "application/json")
        assert response.status_code == status
    assert ProxyPattern.objects.count() == 2

    files = exported(package, options=["proxied"])

    athens = "https://go.example/r?url=https%3A%2F%2Fe.example%2F%3Fa%3D1%26b%3D2"
    assert files["Provider_Global_Package.txt"] == kbart(
        *titles(
            Already=ezproxy + plain, Athens=athens, Direct=plain, Inherits=ezproxy + plain, Unknown=plain, Without=""
        )
    )
    assert table(files["Provider_Global_Package_problems.csv"].encode())[1:] == [
        ["Unknown", "Package", plain, "The proxy “other” has no pattern. Add one under Labels and statuses."]
    ]
    assert links(package, options=["proxied"])[3] == [f"40$u{ezproxy}{plain}$zPackage"]
    assert only(exported(package)) == kbart(*supplied)
