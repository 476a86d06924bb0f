import csv
import datetime
import gzip
import io
import re
import tracemalloc
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.errors import InputError
from common.tables import SAMPLE_BYTES, rows


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "file"

    def read(data):
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return list(rows(path))

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("delimiter", "\t,;|")
def test_encodings_line_ends_and_delimiters(read, encoding, line_end, delimiter):
    data = "title,id\n\n , \nÉtudes françaises – Zürich,1\n".replace(",", delimiter).replace("\n", line_end)
    expected = [(1, ["title", "id"]), (4, ["Études françaises – Zürich", "1"])]
    assert read(data.encode(encoding)) == read(gzip.compress(data.encode(encoding))) == expected


@pytest.mark.parametrize(("text", "encoding"), [("Chudo\x9eestvennoe", "utf-8"), ("Microsoft¿s ¿ Food¿", "cp1252")])
def test_messy_text_keeps_its_encoding(read, text, encoding):
    assert read(text.encode(encoding)) == [(1, [text])]


def test_first_accent_may_come_late(read):
    assert read((b"a" * 999 + b"\n") * 600 + "Café".encode("cp1252"))[-1] == (601, ["Café"])


def test_sample_may_end_inside_a_character(read):
    text = "a" * (SAMPLE_BYTES - 1) + "日本語"
    assert read(text) == [(1, [text])]


def test_quotation_marks_that_wrap_no_cell_are_text(read):
    assert read('"Race" and Class\t1\t\t\n"Unclosed\t2\t\t\nA disc of 12"\t3\t\t\n"A ""b""\nc"\t4\t\t\nEnd\t5\t\t') == [
        (1, ['"Race" and Class', "1", "", ""]),
        (2, ['"Unclosed', "2", "", ""]),
        (3, ['A disc of 12"', "3", "", ""]),
        (4, ['A "b"\nc', "4", "", ""]),
        (6, ["End", "5", "", ""]),
    ]


@given(
    st.lists(st.lists(st.text('a é,;"\n', max_size=6), min_size=2, max_size=2), max_size=5),
    st.sampled_from("\t,;"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_reads_whatever_the_csv_module_writes(read, table, delimiter, quoting):
    table = [["id", *cells] for cells in table]
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, quoting=quoting).writerows(table)
    assert [cells for _, cells in read(f"sep={delimiter}\n{out.getvalue()}")] == table


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (bytes(range(256)) * 9, "neither delimited text"),
        (bytes(999), "neither delimited text"),
        (b'"a",' * 20_000, "more than 16,384 cells"),
        (b"a" * 2_000_000, "Line 1 is over"),
        ("é\n".encode() + (b"a" * 999 + b"\n") * 600 + b"\xe9\n", "starts as UTF-8"),
    ],
    ids=["binary", "zeros", "endless cells", "endless line", "two encodings"],
)
def test_refusals(read, data, message):
    with pytest.raises(InputError, match=message):
        read(data)


def test_workbook_cells_read_as_they_were_meant(read):
    book = openpyxl.Workbook()
    day = datetime.date(2002, 1, 1)
    cells = [(9780748633807, "General"), (280836, "0000\\-0000"), (day, "mmm-yy"), (day, "m/d/yy"), (1.5, "0.0")]
    for column, (value, number_format) in enumerate(cells, 2):
        book.active.cell(3, column, value).number_format = number_format
    book.create_sheet("Workings").append(["hidden"])
    book["Workings"].sheet_state = "hidden"
    book.save(out := io.BytesIO())
    assert read(out.getvalue()) == [(3, ["", "9780748633807", "00280836", "2002-01", "2002-01-01", "1.5"])]


def test_workbook_with_millions_of_cells_in_a_row_is_refused_unparsed(read):
    openpyxl.Workbook().save(blank := io.BytesIO())
    row = b"<sheetData><row>" + b"<c/>" * 4_000_000 + b"</row></sheetData>"
    with zipfile.ZipFile(blank) as source, zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as book:
        for name in source.namelist():
            book.writestr(name, re.sub(rb"<sheetData ?/>|<sheetData></sheetData>", row, source.read(name)))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="far more cells in one row"):
            read(out.getvalue())
        assert tracemalloc.get_traced_memory()[1] < 10 * 2**20
    finally:
        tracemalloc.stop()


def test_workbook_cell_past_the_last_column_is_not_dropped(read):
    book = openpyxl.Workbook()
    book.active.cell(2, 501, "far")
    book.save(out := io.BytesIO())
    with pytest.raises(InputError, match="Line 2 has more than 500 columns"):
        read(out.getvalue())
