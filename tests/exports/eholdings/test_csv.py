import io
from datetime import UTC, datetime

import openpyxl
import pytest
from django.db import connection
from django.db.models import Value

from common import spreadsheet
from exports.eholdings.formats import FORMATS, Sink
from exports.eholdings.jobs import planned_files
from exports.eholdings.tables import Table
from holdings import annotating
from holdings.details import save_details
from holdings.models import HoldingDetails
from jobs.run import Run, Stopped
from jobs.submit import run_again
from tests.exports.eholdings.support import export, filled, table, wiley
from tests.holdings.factories import holding, make_package
from tests.support import files_of

pytestmark = pytest.mark.usefixtures("db")

USUAL = {
    "Title Holdings Status": "Selected",
    "Title Type": "Managed",
    "Title Show To Patrons": "Yes",
    "Title Proxy": "None",
}
NOTE = "2026-03-04 15:06:07.089Z;General note"


def test_all_fields_of_a_package_and_its_titles():
    package = wiley()

    job, files = export(package)

    assert job.counts == {"exported": 3}
    assert [file.rows for file in job.downloads] == [1, 3]
    assert filled(files["WileyOnlineLibrary_packagedetails.csv"]) == [
        {
            "Provider Id": package.provider.number,
            "Provider Name": "Wiley",
            "Package Id": package.folio_id,
            "Package Name": "Wiley Online Library",
            **({"Package Type": package.package_type} if package.package_type else {}),
            "Package Holdings Status": "Selected",
            "Package Content Type": package.content_type,
            "Package Show To Patrons": "Yes",
            "Package Proxy": "None",
            "Package Tags": "Big",
            "Package Agreements": "2026-01-01;Archive;Active",
            "Package Note": f"{NOTE};Contact;Ask Jo",
        }
    ]
    assert filled(files["WileyOnlineLibrary_packagetitles.csv"]) == [
        USUAL | {"Title Id": "f1", "Title Name": "'=1+1", "Publication Type": "Unspecified"},
        USUAL
        | {
            "Title Id": "b1",
            "Title Name": 'Ångström, "the" book',
            "Publication Type": "Book",
            "Contributors": "Holt (Author)",
            "Edition": "2",
            "Publisher": "Wiley",
            "ISBN Online": "9781444316971, 9781282461215",
        },
        USUAL
        | {
            "Title Id": "zoo",
            "Title Name": "Zoo Biology",
            "Publication Type": "Journal",
            "ISSN Print": "0733-3188",
            "Managed Coverage": "1982/01/01 - 1990 | 1997/03 - Present",
            "Managed Embargo": "6 Months",
            "Custom Embargo": "2 Weeks",
            "Title Show To Patrons": "No",
            "Title Proxy": "ezproxy",
            "Url": "https://example.org/zoo",
            "Title Access Status Type": "Trial",
            "Custom Value 2": "Fund 7",
            "Title Tags": "Core, Review",
            "Title Agreements": "2026-01-01;Deal;Active | 2026-01-01;Archive;Active",
            "Title Note": f"{NOTE};New;Renew | {NOTE};Old;First line\nsecond",
        },
    ]


def test_bytes_are_rfc_4180_with_a_bom():
    _, files = export(wiley(), title_fields=["titleName", "edition"])

    assert files == {
        "WileyOnlineLibrary_packagetitles.csv": (
            '\ufeffTitle Name,Edition\r\n\'=1+1,\r\n"Ångström, ""the"" book",2\r\nZoo Biology,\r\n'.encode()
        )
    }


def test_a_row_of_one_empty_cell_is_not_a_blank_line():
    _, files = export(wiley(), title_fields=["edition"])

    assert table(*files.values()) == [["Edition"], [""], ["2"], [""]]


def test_kbart_columns_list_every_row_of_a_title():
    _, files = export(wiley(), kbart_fields=["num_first_vol_online", "date_last_issue_online", "notes"])

    assert table(*files.values())[1:] == [["", "", ""], ["", "", ""], ["1 | 16", "1990 | ", ""]]


def test_package_fields_alone_make_one_file():
    job, files = export(wiley(), package_fields=["packageName"], additional_fields=["tags"])

    assert job.counts == {"exported": 1}
    assert {name: table(data) for name, data in files.items()} == {
        "WileyOnlineLibrary_packagedetails.csv": [["Package Name", "Package Tags"], ["Wiley Online Library", "Big"]]
    }


def test_one_title_goes_out_beside_its_package():
    zoo = holding(wiley(), "Zoo Biology")

    _, files = export(holding=zoo, package_fields="all", title_fields=["titleName"], additional_fields="all")

    [cells] = filled(files.pop("ZooBiology_titledetails.csv"))
    assert files == {}
    assert [cells[name] for name in ("Package Name", "Package Note", "Title Name", "Title Tags")] == [
        "Wiley Online Library",
        f"{NOTE};Contact;Ask Jo",
        "Zoo Biology",
        "Core, Review",
    ]


@pytest.mark.parametrize(
    ("search", "expected"),
    [
        ("q=angstrom", ["b1"]),
        ("q=0733-3188&field=isxn", ["zoo"]),
        ("tag=Core&access_status=Trial", ["zoo"]),
        ("selected=false", ["f1"]),
        ("q=%25&field=publisher", []),
        ("q=nothing", []),
    ],
)
def test_only_the_titles_that_the_search_finds(search, expected):
    package = wiley()
    annotating.customise(holding(package, "=1+1"), selected=False)

    job, files = export(package, search=search, title_fields=["titleId"])

    assert table(*files.values()) == [["Title Id"], *([key] for key in expected)]
    assert job.total == len(expected)


def test_several_packages_share_the_files_and_titles_name_theirs():
    second, first = make_package("B", ["Alpha"]), make_package("A", ["Omega"])

    _, files = export(second, first, package_fields=["packageName"], title_fields=["titleName"])

    assert {name: table(data) for name, data in files.items()} == {
        "2Packages_packagedetails.csv": [["Package Name"], ["A"], ["B"]],
        "2Packages_packagetitles.csv": [
            ["Package Id", "Package Name", "Title Name"],
            [first.folio_id, "A", "Omega"],
            [second.folio_id, "B", "Alpha"],
        ],
    }


def test_file_names_have_local_time_and_nothing_unsafe(settings):
    settings.TIME_ZONE = "America/New_York"
    job, _ = export(make_package('../"Études" : 100%', ["A"]))
    job.created_at = datetime(2027, 4, 11, 19, 10, 45, tzinfo=UTC)

    assert list(planned_files(job)) == [
        "2027_04_11_15_10_45_Études100_packagedetails.csv",
        "2027_04_11_15_10_45_Études100_packagetitles.csv",
    ]


def test_what_the_vendor_was_never_asked_for_is_not_a_silent_blank():
    package = make_package("Vendor's", ["Fetched", "Unfetched"], folio_id="1-22")
    save_details(package, {"Fetched": HoldingDetails(subjects="Law")})
    annotating.customise(holding(package, "Unfetched"), proxy="own")

    _, files = export(
        package, package_fields=["packageName", "packageType"], title_fields=["subjects", "description", "titleProxy"]
    )

    assert [table(data)[1:] for data in files.values()] == [
        [["Vendor's", "[not fetched]"]],
        [["Law", "", "None"], ["[not fetched]", "[not fetched]", "own"]],
    ]


def test_all_files_show_one_moment(monkeypatch):
    package = make_package("Before", ["Old title"])
    progress = Run.progress

    def rename_meanwhile(run, **values):
        if values.get("done"):
            with connection.copy().cursor() as other:
                other.execute("UPDATE holdings_holding SET publication_title = 'New title'")
                other.connection.close()
        progress(run, **values)

    monkeypatch.setattr(Run, "progress", rename_meanwhile)

    _, files = export(package, package_fields=["packageName"], title_fields=["titleName"])

    assert package.holdings.get().publication_title == "New title"
    assert table(files["Before_packagetitles.csv"]) == [["Title Name"], ["Old title"]]


def test_stopping_between_blocks_leaves_the_connection_usable(monkeypatch, tmp_path):
    package = make_package(rows=["A", "B", "C"])
    monkeypatch.setattr(spreadsheet, "BLOCK_ROWS", 1)

    def stop(count):
        raise Stopped

    with pytest.raises(Stopped):
        FORMATS["csv"].write([Table.of(package.holdings.all(), ["titleName"])], Sink(io.BytesIO(), tmp_path, stop))

    assert package.holdings.count() == 3


def test_running_again_shows_the_package_as_it_is_now(work):
    job, _ = export(make_package(rows=["Gone"]), title_fields=["titleName"])
    make_package(rows=["Came"])

    assert table(*files_of(work(run_again(job, None))).values()) == [["Title Name"], ["Came"]]


def test_writers_take_withdrawn_holdings_and_a_leading_column(tmp_path):
    make_package(rows=["Gone"])
    gone = make_package(rows=["Came"]).holdings.filter(withdrawn=True).annotate(change=Value("DELETED"))
    sink = Sink(out := io.BytesIO(), tmp_path)

    FORMATS["csv"].write([Table.of(gone, ["titleName"], {"Change": "change"})], sink)

    assert (table(out.getvalue()), sink.titles) == ([["Change", "Title Name"], ["DELETED", "Gone"]], 1)


def test_xlsx_has_the_same_cells_as_text_and_needs_no_apostrophes():
    package = wiley()
    _, as_csv = export(package)

    _, files = export(package, format="xlsx")

    assert list(files) == [name.replace(".csv", ".xlsx") for name in as_csv]
    for workbook, text in zip(files.values(), as_csv.values(), strict=True):
        cells = list(openpyxl.load_workbook(io.BytesIO(workbook)).active.iter_rows())
        assert [[cell.value or "" for cell in row] for row in cells] == table(text.replace(b"'=", b"="))
        assert {cell.data_type for row in cells for cell in row if cell.value} == {"s"}
