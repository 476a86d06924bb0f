import hashlib
import io
import random
import zipfile

import pytest

from jobs.storage.drafts import Draft


@pytest.mark.parametrize("size", [0, 1, 300_007])
def test_a_file_is_whole_and_hashed_however_it_is_written(tmp_path, size):
    pick = random.Random(size)
    source = io.BytesIO(content := pick.randbytes(size))
    draft = Draft(tmp_path / "file")

    with io.BufferedWriter(draft, 64) as out:
        out.writelines(iter(lambda: source.read(pick.choice([1, 50, 5000, 50_000])), b""))

    assert (tmp_path / "file").read_bytes() == content
    assert draft.hash.hexdigest() == hashlib.sha256(content).hexdigest()


def test_a_writer_that_would_seek_back_still_gets_the_right_hash(tmp_path):
    draft = Draft(tmp_path / "file")

    with io.BufferedWriter(draft) as out, zipfile.ZipFile(out, "w") as archive:
        archive.writestr("sheet", "cells")

    assert zipfile.ZipFile(tmp_path / "file").read("sheet") == b"cells"
    assert draft.hash.hexdigest() == hashlib.sha256((tmp_path / "file").read_bytes()).hexdigest()
