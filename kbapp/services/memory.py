"""How much memory this process and its children may use."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

# By controller: cgroup v2 names none, and v1 has a tree for each.
LIMIT_FILES = {
    "": ("sys/fs/cgroup", ("memory.max", "memory.high")),
    "memory": ("sys/fs/cgroup/memory", ("memory.limit_in_bytes",)),
}


def allowed_bytes(root: Path = Path("/")) -> int:
    """The machine's memory, or less where a container or a systemd unit sets a limit."""
    limits = [psutil.virtual_memory().total]
    for file in _limit_files(root):
        with suppress(OSError, ValueError):  # Absent, or "max".
            limits.append(int(file.read_text()))
    return min(limits)


def _limit_files(root: Path) -> Iterator[Path]:
    """Those of the process's control group and of every group above it."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controller, path = line.split(":", 2)
        if controller in LIMIT_FILES:
            tree, names = LIMIT_FILES[controller]
            group = PurePosixPath(path.lstrip("/"))
            yield from (root / tree / each / name for each in (group, *group.parents) for name in names)
