"""However a table file is damaged, reading it gives rows of storable text or a message."""

import datetime
import gzip
import io
import os
import random
import zipfile

import openpyxl
import pytest

from common.errors import InputError
from common.tables import rows
from common.text import storable

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 4)) * 25
TEXT = 'sep=;\ntitle;id\n"Études; ""rurales""\n2";1777-537X\r\nOther;\n'
SPLINTERS = [b"", b"\0", b'"', b"\xff\xff", b"\x00\xd8", b"<", b"-1", b"1e999", b"9" * 30, b"nan", b"&#0;", b"_x0000_"]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return out.getvalue()


def damaged(data, chance):
    start = chance.randrange(len(data))
    splinter = chance.choice([*SPLINTERS, chance.randbytes(2)])
    return data[:start] + splinter + data[start + chance.choice([len(splinter), len(splinter), 1, 9]) :]


def workbook_parts():
    book = openpyxl.Workbook()
    book.active.append(["title", 1.5, 9780748633807, True, datetime.date(2002, 1, 1), datetime.timedelta(1), "=A1"])
    book.save(out := io.BytesIO())
    archive = zipfile.ZipFile(out)
    return {name: archive.read(name) for name in archive.namelist() if not name.startswith(("docProps", "xl/theme"))}


PARTS = workbook_parts()


def damaged_inside(chance):
    name = chance.choice([*PARTS, *["xl/worksheets/sheet1.xml"] * 5])
    return zipped(PARTS | {name: damaged(PARTS[name], chance)})


FILES = {
    "utf-8": lambda chance: damaged(TEXT.encode(), chance),
    "utf-16": lambda chance: damaged(TEXT.encode("utf-16"), chance),
    "gzip": lambda chance: damaged(gzip.compress(TEXT.encode(), mtime=0), chance),
    "zip": lambda chance: damaged(zipped({"é.txt": TEXT}, chance.choice([0, 8, 12, 14])), chance),
    "xlsx": lambda chance: damaged(zipped(PARTS), chance),
    "xlsx parts": damaged_inside,
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", FILES)
def test_damage_gives_rows_or_a_message(tmp_path, kind):
    path, chance, crashes = tmp_path / "file", random.Random(kind), set()
    for _ in range(ROUNDS):
        path.write_bytes(FILES[kind](chance))
        try:
            assert all(cell == storable(cell) for _, cells in rows(path) for cell in cells)
        except InputError:
            pass
        except Exception as error:
            crashes.add(f"{error!r:.70}")

    assert crashes == set()


@pytest.mark.parametrize(
    "data",
    [
        zipped({"é.txt": TEXT}).replace("é".encode(), b"\xff\xff"),
        zipped({"a": TEXT}, zipfile.ZIP_BZIP2).replace(b"BZh", b"BZx"),
        zipped({"a": TEXT}, zipfile.ZIP_LZMA).replace(b"\x05\x00]", b"\x05\x00\xff"),
        zipped(PARTS | {"[Content_Types].xml": b"<Types/>"}),
    ],
    ids=["name", "bzip2", "lzma", "no workbook part"],
)
def test_each_kind_of_damage_that_fuzzing_found_is_named(tmp_path, data):
    (tmp_path / "file").write_bytes(data)

    with pytest.raises(InputError, match="damaged"):
        list(rows(tmp_path / "file"))
