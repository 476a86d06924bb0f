import csv
import errno
import io
import resource
import shutil
import subprocess
import zipfile

import openpyxl
import pytest

from common import xlsx
from exports.eholdings.fields import HOLDING_FIELDS
from exports.marc.columns import HEADINGS
from jobs.run import Stopped
from tests.exports.eholdings.support import export
from tests.holdings.factories import make_package, row


def workbook_of(titles):
    package = make_package(rows=[row(title, key=str(number)) for number, title in enumerate(titles)])
    _, files = export(package, format="xlsx", title_fields=["titleName"])
    return openpyxl.load_workbook(io.BytesIO(files["Package_packagetitles.xlsx"]))


def written(folder, headings, blocks, wrote=lambda rows: None):
    with (path := folder / "out.xlsx").open("wb") as out:
        xlsx.write_workbook(out, folder, "Rows", headings, blocks, wrote)
    return path


def test_cells_are_text_in_a_column_that_fits_them(db):
    texts = ["0012", "9780306406157", "<r>a & b</r>", "=1+1"]

    sheet = workbook_of(texts)["Titles"]

    cells = [(cell.value, cell.data_type, cell.number_format) for (cell,) in sheet.iter_rows(min_row=2)]
    assert cells == [(text, "s", "@") for text in texts]
    assert int(sheet.column_dimensions["A"].width) == 16


def test_a_table_with_no_rows_has_its_headings(tmp_path):
    assert list(openpyxl.load_workbook(written(tmp_path, ["A", "B"], []))["Rows"].values) == [("A", "B")]


def test_no_two_columns_on_offer_have_one_heading():
    for headings in ([field.heading for field in HOLDING_FIELDS.values()], list(HEADINGS.values())):
        assert sorted(set(headings)) == sorted(headings)


def test_a_table_continues_on_further_sheets(db, monkeypatch):
    monkeypatch.setattr(xlsx, "SHEET_ROWS", 3)

    assert {sheet.title: list(sheet.values) for sheet in workbook_of("abc")} == {
        "Titles": [("Title Name",), ("a",), ("b",)],
        "Titles 2": [("Title Name",), ("c",)],
    }


def test_the_rest_of_a_long_cell_is_kept(db):
    text = "".join(f"{number};" for number in range(12_000))

    book = workbook_of([text])

    start, notice = book["Titles"]["A2"].value.split(" [")
    places, pieces = zip(*list(book["Long cells"].values)[1:], strict=True)
    assert (start + "".join(pieces), notice) == (text, 'continued on the sheet "Long cells"]')
    assert set(places) == {"Titles!A2"}


def test_a_long_cell_is_named_by_its_sheet_column_and_row(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "SHEET_ROWS", 3)
    short, wide = ["x"] * 27, "\N{MUSICAL SYMBOL G CLEF}" * 20_000  # Excel counts each of these as two.

    book = openpyxl.load_workbook(written(tmp_path, [*map(str, range(27))], [[short] * 3, [[*short[1:], wide]]]))

    [(place, rest)] = list(book["Long cells"].values)[1:]
    assert (place, book["Rows 2"]["AA3"].value.partition(" [")[0] + rest) == ("Rows 2!AA3", wide)


def test_a_sheet_ends_before_its_xml_is_too_large_for_a_zip_entry(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "SHEET_BYTES", 100_000)
    blocks = [[[f"{block} {row} é", "", "0"] for row in range(20)] for block in range(100)]

    path = written(tmp_path, ["A", "B", "C"], blocks)

    sheets = openpyxl.load_workbook(path).worksheets
    assert [row[0] for sheet in sheets for row in list(sheet.values)[1:]] == [r[0] for rows in blocks for r in rows]
    assert 80_000 < max(entry.file_size for entry in zipfile.ZipFile(path).infolist()) < 110_000


@pytest.mark.parametrize("calls", [1, 3])
def test_progress_is_told_of_each_block_and_can_stop_either_pass(tmp_path, calls):
    seen = []

    def wrote(rows):
        seen.append(rows)
        if len(seen) == calls:
            raise Stopped

    with pytest.raises(Stopped):
        written(tmp_path, ["A"], [[["a"], ["b"]], [["c"]]], wrote)

    assert (seen, [path.name for path in tmp_path.iterdir()]) == ([0, 0, 2][:calls], ["out.xlsx"])


def test_the_librarys_failure_to_write_is_an_os_error_and_leaves_nothing(tmp_path):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_the_disk(rows):
        if rows:
            resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, before[1]))

    try:
        with pytest.raises(OSError, match="File too large") as failure:
            written(tmp_path, ["A"], [[["a"]] * 20_000] * 2, fill_the_disk)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)

    assert (failure.value.errno, [path.name for path in tmp_path.iterdir()]) == (errno.EFBIG, ["out.xlsx"])


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_reads_every_cell_as_the_same_text(tmp_path):
    texts = ["0012", "9780306406157", "1e5", "2027-01-02", "TRUE", "=1+1", "{=1+1}", "@a", "'a", " spaced "]
    texts += [
        "<r><t>a & b</t></r>",
        'two\n"lines"',
        "_x0041_",
        "Dvořák 電子 \N{MUSICAL SYMBOL G CLEF}",
        "http://a.example",
    ]
    rows = [[text, str(number)] for number, text in enumerate(texts)]
    path = written(tmp_path, ["Text", "Number"], [rows])

    # The filter's options: commas, double quotes, UTF-8, and quotes around every text cell but no other.
    convert = ["--convert-to", "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,true", "--outdir", tmp_path, path]
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", *convert], check=True)

    with path.with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file, quoting=csv.QUOTE_NONNUMERIC)) == [["Text", "Number"], *rows]
