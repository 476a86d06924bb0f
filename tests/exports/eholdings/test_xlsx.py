import io

import openpyxl

from exports.eholdings.formats import xlsx
from tests.exports.eholdings.support import export
from tests.holdings.factories import make_package, row


def workbook_of(titles):
    package = make_package(rows=[row(title, key=str(number)) for number, title in enumerate(titles)])
    _, files = export(package, format="xlsx", title_fields=["titleName"])
    return openpyxl.load_workbook(io.BytesIO(files["Package_packagetitles.xlsx"]))


def test_cells_are_text_in_a_column_that_fits_them(db):
    texts = ["0012", "9780306406157", "<r>a & b</r>", "=1+1"]

    sheet = workbook_of(texts)["Titles"]

    cells = [(cell.value, cell.data_type, cell.number_format) for (cell,) in sheet.iter_rows(min_row=2)]
    assert cells == [(text, "s", "@") for text in texts]
    assert int(sheet.column_dimensions["A"].width) == 16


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
