"""Stream the sheets of an .xlsx workbook, with each cell as the text that was meant."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from common.archives import DAMAGE, ZIP_MAGICS, open_zip
from common.errors import InputError

# Rows are streamed, but the other parts, above all the table of distinct texts, are held whole.
MAX_HELD_BYTES = 64 * 2**20
MAX_COLUMNS = 500
MAX_ROWS = 1_048_576
# openpyxl builds a whole row in memory before any limit on columns can apply. Excel's widest has about 100,000 tags.
MAX_TAGS_IN_A_ROW = 400_000
_PARSED_PARTS = re.compile(r"xl/(?:worksheets/[^/]+|sharedStrings|styles)\.xml")
# The end of a row or of a shared string, after which openpyxl frees it.
_ROW_END = re.compile(rb"</(?:\w+:)?(?:row|si)>|<(?:\w+:)?row\b[^<>]*/>")


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        if file.read(4) not in ZIP_MAGICS:
            return False
        with open_zip(file) as archive:
            names = archive.namelist()
            if "mimetype" in names or "word/document.xml" in names or "xl/workbook.bin" in names:
                raise InputError("This kind of document cannot be read. Save it as .xlsx or text.")
            if "xl/workbook.xml" not in names:
                return False
            held = sum(
                entry.file_size
                for entry in archive.infolist()
                if not entry.filename.startswith(("xl/worksheets/", "xl/media/"))
            )
    if held > MAX_HELD_BYTES:
        raise InputError(
            f"The workbook holds over {MAX_HELD_BYTES // 2**20} MB of distinct text. "
            "Save it as tab-delimited text, which has no such limit."
        )
    return True


def sheets(path: Path) -> Iterator[tuple[str, Iterator[tuple[int, list[str]]]]]:
    """Yield the name and the non-blank rows of each visible sheet."""
    import openpyxl  # slow to import, and few jobs need it

    with path.open("rb") as file:  # given a path, openpyxl would judge by its extension
        with open_zip(file) as archive, _naming_damage():
            _refuse_endless_rows(archive)
        with _naming_damage(), warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    yield sheet.title, _rows(sheet)


def _refuse_endless_rows(archive: zipfile.ZipFile) -> None:
    for name in filter(_PARSED_PARTS.fullmatch, archive.namelist()):
        with archive.open(name) as part:
            tags = 0
            while block := part.read(2**16):
                tags = 0 if _ROW_END.search(block) else tags + block.count(b"<")
                if tags > MAX_TAGS_IN_A_ROW:
                    raise InputError(
                        "The workbook has far more cells in one row, or more formatting, than Excel allows. "
                        "Save it as tab-delimited text."
                    )


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs declare a wrong size, which would cut rows off
    with _naming_damage():
        for number, row in enumerate(sheet.iter_rows(), 1):
            if number > MAX_ROWS:  # a forged row number, up to which openpyxl would yield blank rows
                raise InputError(f"A sheet has more than {MAX_ROWS:,} rows.")
            if any(cell.value is not None for cell in row[MAX_COLUMNS:]):
                raise InputError(f"Line {number:,} has more than {MAX_COLUMNS} columns.")
            cells = [_text(cell) for cell in row[:MAX_COLUMNS]]
            if "".join(cells).strip():
                yield number, cells


def _text(cell: Any) -> str:
    match cell.value:
        case None:
            return ""
        case str() as text:
            return text.replace("_x000D_", "")  # how Excel escapes a carriage return
        case datetime.date() as date:
            # Excel turns 2002-01 into a full date, and only its format shows that no day was typed.
            shown = re.sub(r'\[.*?\]|".*?"', "", cell.number_format).lower()
            return date.isoformat()[: 10 if "d" in shown else 7 if "m" in shown else 4]
        case bool() as flag:
            return str(flag).upper()
        case int() | float() as number if number % 1 == 0:
            # A format such as 0000-0000 is how people keep an identifier's leading zeros.
            width = cell.number_format.count("0") if _is_padded(cell.number_format) else 0
            return str(int(number)).zfill(width)
        case other:
            return str(other)


def _is_padded(number_format: str) -> bool:
    return not number_format.strip('0-\\"')


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    # SyntaxError is the base of both XML parsers' errors.
    except (*DAMAGE, LookupError, NotImplementedError, SyntaxError, TypeError) as error:
        raise InputError("The workbook is damaged. Open it and save it again.") from error
