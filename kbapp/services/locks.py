"""Locks on the data folder that end with their process, however it dies."""

import fcntl
from typing import Self

from common.env import HOME


class Lock:
    # lockf rather than flock: forked children must not inherit the lock and outlive its owner with it.
    def __init__(self, name: str) -> None:
        self.file = (HOME / f"{name}.lock").open("a+")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def share(self) -> None:
        fcntl.lockf(self.file, fcntl.LOCK_SH)

    def take(self) -> None:
        fcntl.lockf(self.file, fcntl.LOCK_EX)

    def try_to_take(self) -> bool:
        try:
            fcntl.lockf(self.file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return False
        return True

    def release(self) -> None:
        self.file.close()
