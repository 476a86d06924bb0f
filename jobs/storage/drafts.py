import hashlib
import io
from pathlib import Path
from typing import Any


class Draft(io.FileIO):
    """A new file that is hashed as it is written, so that storing it need not read it again."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "w")
        self.hash = hashlib.sha256()

    def seekable(self) -> bool:
        """Overwriting would invalidate the hash. `zipfile` writes an unseekable file sequentially."""
        return False

    def write(self, data: Any) -> int:
        written = super().write(data)
        self.hash.update(memoryview(data)[:written])
        return written
