import fcntl
import hashlib
import io
import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from mmap import mmap
from pathlib import Path
from typing import Any

from common import memory

BLOCK_BYTES = 2 * 2**20
MOST_BLOCKS = 3


class Draft(io.RawIOBase):
    """A new file that is hashed and sent to disk while it is written, so that storing it has little left to do.

    Whole blocks bypass the system's cache, where they would cost time and push the database out of memory.
    """

    def __init__(self, path: Path) -> None:
        self.hash = hashlib.sha256()
        self._block = memory.pages(BLOCK_BYTES)
        self._saving: deque[Future[mmap]] = deque()
        self._thread = ThreadPoolExecutor(1)
        self._file = io.FileIO(path, "w")

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        """Takes only what fits in the block, so put a `BufferedWriter` in front."""
        taken = memoryview(data)[: BLOCK_BYTES - self._block.tell()]
        self._block.write(taken)
        self.hash.update(taken)
        if self._block.tell() == BLOCK_BYTES:
            self._saving.append(self._thread.submit(self._save, self._block))
            has_enough = len(self._saving) == MOST_BLOCKS
            self._block = self._saving.popleft().result() if has_enough else memory.pages(BLOCK_BYTES)
        return len(taken)

    def close(self) -> None:
        if not self.closed:
            super().close()
            with self._file, self._thread:
                for saving in self._saving:
                    saving.result()
                self._save(self._block)

    def _save(self, block: mmap) -> mmap:
        data = memoryview(block)[: block.tell()]
        while data:
            with suppress(AttributeError, OSError):  # Not every system or file system can bypass.
                fcntl.fcntl(self._file, fcntl.F_SETFL, os.O_DIRECT if len(data) == BLOCK_BYTES else 0)
            data = data[self._file.write(data) :]
        block.seek(0)
        return block
