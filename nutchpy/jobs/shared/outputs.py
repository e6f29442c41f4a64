"""Folders of results, which appear whole or not at all."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nutchpy.errors import InputError
from nutchpy.storage.lock import exclusive_creating

PART = "part-00000"


def require_absent(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path}: already exists; remove it or name another output")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yields a folder to fill, which becomes `path` on a clean exit."""
    require_absent(path)
    # A fixed name, so that a rerun clears away what a killed run left.
    work = path.with_name(f".{path.name}.draft")
    with exclusive_creating(work):
        draft = work / "output"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            yield draft
            draft.rename(path)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    shutil.rmtree(work, ignore_errors=True)


def write_text(path: Path, pieces: Iterable[str]) -> int:
    """Returns the number of pieces."""
    count = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        for piece in pieces:
            file.write(piece)
            count += 1
    return count


def write_dump(folder: Path, pieces: Iterable[str], name: str = PART) -> int:
    """A new folder with one text file. Returns the number of pieces."""
    with new_folder(folder) as draft:
        return write_text(draft / name, pieces)
