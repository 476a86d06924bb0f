import errno
import hashlib
import io
import random
import resource
import signal
from unittest.mock import Mock

import pytest

from jobs.storage import drafts

BLOCK = 2**14


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(drafts, "BLOCK_BYTES", BLOCK)


@pytest.mark.parametrize("size", [0, 1, BLOCK, BLOCK + 1, 20 * BLOCK + 7])
@pytest.mark.parametrize("can_bypass", [True, False])
def test_a_file_is_whole_and_hashed_however_it_is_written(tmp_path, monkeypatch, size, can_bypass):
    if not can_bypass:
        monkeypatch.setattr(drafts.fcntl, "fcntl", Mock(side_effect=OSError(errno.EINVAL, "")))
    pick = random.Random(size)
    source = io.BytesIO(content := pick.randbytes(size))
    draft = drafts.Draft(tmp_path / "file")

    with io.BufferedWriter(draft, 64) as out:
        out.writelines(iter(lambda: source.read(pick.choice([1, 50, 5000, 3 * BLOCK])), b""))

    assert (tmp_path / "file").read_bytes() == content
    assert draft.hash.hexdigest() == hashlib.sha256(content).hexdigest()


@pytest.mark.parametrize("size", [2 * BLOCK + 1, 3 * BLOCK, 20 * BLOCK])
def test_a_write_that_fails_in_the_thread_is_raised(tmp_path, size):
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2 * BLOCK, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"), io.BufferedWriter(drafts.Draft(tmp_path / "file")) as out:
            out.write(bytes(size))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
