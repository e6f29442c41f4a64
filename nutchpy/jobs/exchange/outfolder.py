"""Adding files to an output folder that may hold other files too."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nutchpy.errors import InputError
from nutchpy.storage.files import read_manifest, sync, write_manifest
from nutchpy.storage.lock import exclusive

_WORK = ".nutchpy-draft"
_MOVING, _KIND = "moving.json", "list of new files"


def make_folder(path: Path) -> None:
    if path.exists() and not path.is_dir():
        raise InputError(f"{path}: not a folder")
    path.mkdir(parents=True, exist_ok=True)


@contextmanager
def draft_inside(out: Path) -> Iterator[Path]:
    """A hidden, empty folder in `out`, for one run at a time. A killed run's files are removed."""
    make_folder(out)
    work = out.absolute() / _WORK
    work.mkdir(exist_ok=True)
    with exclusive(work):
        try:
            _undo_move(work)
            shutil.rmtree(work / "files", ignore_errors=True)
            (work / "files").mkdir()
            yield work / "files"
        finally:
            _undo_move(work)
            shutil.rmtree(work, ignore_errors=True)


@contextmanager
def adding_files(out: Path) -> Iterator[Path]:
    """Yields a folder whose files move into `out` on a clean exit. Their names must be unused.

    If the move is interrupted, the next run takes those files out again, so that it does not put
    a second set beside them.
    """
    with draft_inside(out) as draft:
        yield draft
        files, journal = sorted(draft.iterdir()), draft.with_name(_MOVING)
        write_manifest(journal, _KIND, {"names": [file.name for file in files]})
        for file in files:
            sync(file)
            file.rename(out / file.name)
        sync(out)
        journal.unlink()


def _undo_move(work: Path) -> None:
    if (journal := work / _MOVING).exists():
        for name in read_manifest(journal, _KIND)["names"]:
            (work.parent / Path(name).name).unlink(missing_ok=True)
        journal.unlink()
