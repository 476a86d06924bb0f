import mmap
from contextlib import suppress


def pages(size: int) -> mmap.mmap:
    """A buffer that begins at a page of memory, and takes up memory only as it is filled."""
    buffer = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
    with suppress(AttributeError, OSError):  # Not every system has huge pages.
        buffer.madvise(mmap.MADV_HUGEPAGE)
    return buffer
