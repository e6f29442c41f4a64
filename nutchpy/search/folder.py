"""An index folder: which back end keeps it, in which format, and who may write to it.

`index.json` is written after an index's first commit, so a folder without it holds no index,
and a folder changes back end at the moment that it is replaced.
"""

import importlib
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from nutchpy.errors import InputError, MissingExtraError, NutchError, StorageError
from nutchpy.search.backends.base import Backend, Reader
from nutchpy.storage.files import read_manifest, write_manifest
from nutchpy.storage.rereading import reread_after_commit

WHOOSH, TANTIVY = "whoosh", "tantivy"
DONE = "index.done"
_MARKER = "index.json"
_SEEN = "segments.json"
_KIND = "search index"
# The way that text is analysed and fields are laid out.
_LAYOUT = 1
_WORK = ".work"
# Present from the start of a first commit, or a change of back end, until its end.
_UNFINISHED = ".unfinished"


def backend(name: str) -> Backend:
    try:
        return cast(Backend, importlib.import_module(f"nutchpy.search.backends.{name}.index"))
    except ModuleNotFoundError as error:
        if error.name != TANTIVY:
            raise
        raise MissingExtraError("a Tantivy index", TANTIVY) from None


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    """The libraries raise all manner of errors for a damaged file, and Rust's panics besides."""
    try:
        yield
    except BaseException as error:
        is_fault = isinstance(error, Exception) or type(error).__name__ == "PanicException"
        if isinstance(error, NutchError) or not is_fault:
            raise
        raise StorageError(
            f"{path}: cannot read the index ({type(error).__name__}: {error}); if it is damaged, "
            "delete the folder and run `nutchpy crawl` or `nutchpy index` to make it again"
        ) from error


@dataclass(frozen=True)
class IndexFolder:
    path: Path

    def exists(self) -> bool:
        return (self.path / _MARKER).is_file()

    def kind(self) -> str:
        """The name of the back end."""
        if not self.exists():
            raise InputError(f"{self.path}: no index here; `nutchpy index` makes one")
        marker = read_manifest(self.path / _MARKER, _KIND)
        if marker.get("layout") != _LAYOUT or marker.get("backend") not in (WHOOSH, TANTIVY):
            raise StorageError(
                f"{self.path}: a {marker.get('backend')} index in format {marker.get('layout')}, "
                f"but this nutchpy reads only format {_LAYOUT}; upgrade nutchpy"
            )
        return str(marker["backend"])

    def stamp(self) -> object:
        """Changes with each commit. None while a commit is being tidied away."""
        try:
            return backend(self.kind()).stamp(self.path)
        except FileNotFoundError:
            return None

    def reader(self) -> Reader:
        def open_reader() -> Reader:
            with naming_damage(self.path):
                return backend(self.kind()).open_reader(self.path)

        return reread_after_commit(open_reader, self.stamp)

    @contextmanager
    def writing(self, kind: str | None = None) -> Iterator["Writing"]:
        """Lock the folder. `kind` defaults to what is there, or else Whoosh."""
        from nutchpy.storage.lock import exclusive

        kind = kind or (self.kind() if self.exists() else WHOOSH)
        backend(kind)
        self._refuse_foreign()
        self.path.mkdir(parents=True, exist_ok=True)
        with exclusive(self.path):
            writing = Writing(self, kind)
            writing.sweep()
            try:
                writing.work.mkdir()
                yield writing
            finally:
                shutil.rmtree(writing.work, ignore_errors=True)

    def _refuse_foreign(self) -> None:
        if self.exists():
            self.kind()
        elif self.path.is_file() or (
            any(self.path.glob("[!.]*")) and not (self.path / _UNFINISHED).exists()
        ):
            raise InputError(f"{self.path}: not a nutchpy index, nor an empty folder; move it away")

    def damage(self) -> list[str]:
        """What is wrong with the index, found by reading all of it."""
        try:
            reader = self.reader()
            with naming_damage(self.path):
                reader.verify()
                urls = [url for url, _ in reader.versions()]
                sound = sum(_is_stored(reader, url) for url in set(urls))
        except NutchError as error:
            return [str(error)]
        if sound == len(urls) == reader.count:
            return []
        return [f"{self.path}: only {sound} of {reader.count} documents can be read"]


def _is_stored(reader: Reader, url: str) -> bool:
    address = reader.find(url)
    return address is not None and reader.document(address).id == url


class Writing:
    """A locked index folder. `work` is for scratch files, and goes when the lock does."""

    def __init__(self, folder: IndexFolder, kind: str) -> None:
        self.folder = folder
        self.kind = kind
        self.work = folder.path.absolute() / _WORK

    @property
    def is_new(self) -> bool:
        """Whether the next commit starts from nothing."""
        return not self.folder.exists() or self.folder.kind() != self.kind

    def commit(self, built: Iterable[Any], deleted: Iterable[str] = ()) -> None:
        path, is_new = self.folder.path, self.is_new
        if is_new:
            (path / _UNFINISHED).touch()
        backend(self.kind).commit(path, built, deleted)
        if is_new:
            write_manifest(path / _MARKER, _KIND, {"backend": self.kind, "layout": _LAYOUT})
            self._sweep_others()

    def seen_segments(self) -> list[str]:
        """The names of the segments that this index has been given."""
        path = self.folder.path / _SEEN
        return list(read_manifest(path, "segment list")["names"]) if path.exists() else []

    def note_segments(self, names: list[str]) -> None:
        if self.is_new:
            self.commit(())
        if names != self.seen_segments():
            write_manifest(self.folder.path / _SEEN, "segment list", {"names": names})

    def sweep(self) -> None:
        """Clear away what a killed writer left."""
        shutil.rmtree(self.work, ignore_errors=True)
        self._sweep_others()
        if self.folder.exists():
            with naming_damage(self.folder.path):
                backend(self.folder.kind()).sweep(self.folder.path)

    def _sweep_others(self) -> None:
        path = self.folder.path
        if not (path / _UNFINISHED).exists():
            return
        live = backend(self.folder.kind()) if self.folder.exists() else None
        for file in path.iterdir():
            ours = file.name in (_MARKER, _SEEN, DONE, _UNFINISHED) or file.name.startswith(".lock")
            if file.is_file() and not ours and not (live and live.owns(file.name)):
                file.unlink()
        (path / _UNFINISHED).unlink()


def shards(folder: Path) -> list[IndexFolder]:
    """The finished shards in a folder such as `crawl/indexes`."""
    return [IndexFolder(done.parent) for done in sorted(folder.glob(f"*/{DONE}"))]


def find_indexes(folder: Path) -> list[IndexFolder]:
    """A crawl's `index`, or else its shards. The folder may also be one of those itself."""
    for index in (IndexFolder(folder / "index"), IndexFolder(folder)):
        if index.exists():
            return [index]
    if found := shards(folder / "indexes") or shards(folder):
        return found
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    raise InputError(f"{folder}: no index here; `nutchpy crawl` or `nutchpy index` makes one")
