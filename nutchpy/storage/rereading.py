"""Readers take no lock, so a commit can remove a file that one is about to open."""

from collections.abc import Callable
from typing import TypeVar

from nutchpy.errors import InputError, StorageError

T = TypeVar("T")

_ATTEMPTS = 100


def reread_after_commit(read: Callable[[], T], stamp: Callable[[], object]) -> T:
    """Call `read`, and again if it fails during a commit. `stamp` changes with each commit."""
    for _ in range(_ATTEMPTS - 1):
        before = stamp()
        try:
            return read()
        except (InputError, StorageError, FileNotFoundError):
            if stamp() == before:
                raise
    return read()
