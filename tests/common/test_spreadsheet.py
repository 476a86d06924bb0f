import csv
import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from common.spreadsheet import CsvWriter, XlsxWriter, guard, unguard, write_csv

AWKWARD = st.text(alphabet="a1=+-@'\" ,\t\r\n\uff1d\u00e9", max_size=5)


def test_csv_has_a_bom_crlf_and_rfc_4180_quoting():
    out = io.BytesIO()

    count = write_csv(out, ["Title", "Line"], [['Café "Noir"', -3], ["a,b\nc", None]])

    assert count == 2
    assert out.getvalue().decode() == '\ufeffTitle,Line\r\n"Café ""Noir""",-3\r\n"a,b\nc",\r\n'


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "  =1", "\uff1d1", "'=1"])
def test_formulas_get_an_apostrophe(text):
    assert guard(text) == f"'{text}"


@pytest.mark.parametrize("text", ["", "-", "a=1", "'Tis pity", "1-22"])
def test_other_text_is_left_alone(text):
    assert guard(text) == unguard(text) == text


@settings(derandomize=True)
@given(AWKWARD)
def test_unguard_reverses_guard(text):
    assert unguard(guard(text)) == text


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.lists(AWKWARD, min_size=2, max_size=3), max_size=4))
def test_encoded_rows_come_out_like_rows_of_cells(rows):
    by_row, by_block, lines = io.BytesIO(), io.BytesIO(), []
    writer = CsvWriter(by_row)
    for row in rows:
        writer.write_row(row)
        line = io.StringIO()
        csv.writer(line).writerow(row)
        lines.append(line.getvalue().removesuffix("\r\n").encode())

    CsvWriter(by_block).write_encoded(lines)

    assert by_block.getvalue() == by_row.getvalue()


def workbook_of(tmp_path, rows, **options):
    out = io.BytesIO()
    writer = XlsxWriter(out, tmp_path, **options)
    assert writer.write_table("Titles", ["Name"], rows) == len(rows)
    writer.close()
    return openpyxl.load_workbook(out)


def test_xlsx_cells_are_text(tmp_path):
    texts = ["9780306406157", "=1+1", "<r>a & b</r>", "0012"]

    sheet = workbook_of(tmp_path, [[text] for text in texts])["Titles"]

    assert [(cell.value, cell.data_type) for (cell,) in sheet.iter_rows(min_row=2)] == [(text, "s") for text in texts]


def test_xlsx_continues_on_further_sheets(tmp_path):
    book = workbook_of(tmp_path, [["a"], ["b"], ["c"]], sheet_rows=3)

    assert {sheet.title: list(sheet.values) for sheet in book} == {
        "Titles": [("Name",), ("a",), ("b",)],
        "Titles 2": [("Name",), ("c",)],
    }


def test_xlsx_keeps_the_rest_of_a_long_cell(tmp_path):
    text = "".join(f"{number};" for number in range(12_000))

    book = workbook_of(tmp_path, [[text]])

    start, notice = book["Titles"]["A2"].value.split(" [")
    places, pieces = zip(*list(book["Long cells"].values)[1:], strict=True)
    assert (start + "".join(pieces), notice) == (text, 'continued on the sheet "Long cells"]')
    assert set(places) == {"Titles!A2"}
