import gzip
import random
import zipfile

import pytest

from common.archives import members
from common.errors import InputError

DATA = random.Random(1).randbytes(5000)


def read(path):
    return [(member.name, member.stream.read()) for member in members(path)]


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_content_decides_and_not_the_name(tmp_path, pack):
    path = tmp_path / "misleading.zip"
    path.write_bytes(pack(DATA))
    assert read(path) == [("", DATA)]


def test_zip_yields_its_documents_in_order(tmp_path):
    files = {"b.txt": b"b", "folder/": b"", "__MACOSX/._b.txt": b"x", "folder/.DS_Store": b"x", "../a": b"a"}
    assert read(zipped(tmp_path / "a", files)) == [("b.txt", b"b"), ("../a", b"a")]


def test_a_read_me_is_passed_over_unless_it_is_all_there_is(tmp_path):
    files = {"docs/Read me.txt": b"x", "Terms.PDF": b"x", "bread-menus.txt": b"a"}
    assert read(zipped(tmp_path / "a", files)) == [("bread-menus.txt", b"a")]
    assert read(zipped(tmp_path / "a", {"README": b"x"})) == [("README", b"x")]


def test_empty_zip_is_refused(tmp_path):
    with pytest.raises(InputError, match="zip file is empty"):
        read(zipped(tmp_path / "a", {}))


@pytest.mark.parametrize("kept_bytes", [5, 2000, -3])
def test_archives_cut_short_are_named(tmp_path, kept_bytes):
    path = zipped(tmp_path / "a", {"a": DATA})
    for packed in (path.read_bytes(), gzip.compress(DATA)):
        path.write_bytes(packed[:kept_bytes])
        with pytest.raises(InputError, match="cut short"):
            read(path)


def test_gzip_bomb_is_refused_early(tmp_path):
    path = tmp_path / "bomb"
    path.write_bytes(gzip.compress(bytes(2**23)) * 1000)
    chunks = []
    with pytest.raises(InputError, match="200 times its size"):
        chunks.extend(len(chunk) for each in members(path) for chunk in iter(lambda s=each.stream: s.read(2**20), b""))
    assert sum(chunks) < 2**27


def test_zip_bomb_is_refused_unread(tmp_path):
    with pytest.raises(InputError, match="200 times its size"):
        next(members(zipped(tmp_path / "bomb", {"a": bytes(2**26)})))
