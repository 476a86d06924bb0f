import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from common.spreadsheet import CsvWriter, guard, unguard, write_csv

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
