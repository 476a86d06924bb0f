import hashlib
import io
import os
from pathlib import Path
from typing import Any

WRITE_BACK_BYTES = 8 * 2**20


class Draft(io.FileIO):
    """A new file that is hashed and sent to disk while it is written, so that storing it has little left to do."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "w+")
        self._path = path
        self._hash = hashlib.sha256()
        self._hashed = self._written_back = 0
        self._in_order = True

    def write(self, data: Any) -> int:
        self._in_order &= self.tell() == self._hashed
        size = super().write(data)
        if self._in_order:
            self._hash.update(memoryview(data)[:size])
            self._hashed += size
        if self._hashed - self._written_back >= WRITE_BACK_BYTES and hasattr(os, "posix_fadvise"):
            # Starts writing the new pages and frees those that are done, which would push the database out of memory.
            os.posix_fadvise(self.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            self._written_back = self._hashed
        return size

    def sha256(self) -> str:
        """Empty unless the file was written once from start to end, which a zip file is not."""
        return self._hash.hexdigest() if self._in_order and self._hashed == self._path.stat().st_size else ""
