"""An index folder: which back end keeps it, in which layout, and who may write to it.

`index.json` is written after an index's first commit, so a folder without it holds no index.
"""

import errno
import importlib
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

from nutchpy.errors import InputError, MissingExtraError, NewerFormatError, NutchError, StorageError
from nutchpy.search.backends.base import STAGING, Backend, Reader
from nutchpy.search.fields import LAYOUT
from nutchpy.storage.files import read_manifest, write_manifest
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.rereading import reread_after_commit

WHOOSH, TANTIVY = "whoosh", "tantivy"
DONE = "index.done"
_MARKER = "index.json"
_SEEN = "segments.json"
_KIND = "search index"
_WORK = ".work"
# Present during a first commit or a change of back end, so that leftovers are known to be ours.
_UNFINISHED = ".unfinished"
# These say nothing about the files.
_LOCAL_FAILURES = (errno.EACCES, errno.EMFILE, errno.ENFILE, errno.ENOMEM)


def backend(name: str) -> Backend:
    try:
        return cast(Backend, importlib.import_module(f"nutchpy.search.backends.{name}.index"))
    except ModuleNotFoundError as error:
        if error.name != TANTIVY:
            raise
        raise MissingExtraError("a Tantivy index", TANTIVY) from None


class IndexDamageError(StorageError):
    def __init__(self, fault: str) -> None:
        super().__init__(fault)
        self.fault = fault

    def __str__(self) -> str:
        return (
            f"{self.fault}; if it is damaged, delete the folder and run `nutchpy crawl` or "
            "`nutchpy index` to make it again"
        )


@dataclass(frozen=True)
class Marker:
    """The content of `index.json`."""

    backend: str
    layout: int
    # Some documents were copied from an older layout, and may lack fields that today's have.
    stale_fields: bool = False

    @property
    def is_outdated(self) -> bool:
        return self.layout < LAYOUT or self.stale_fields


@dataclass(frozen=True)
class IndexFolder:
    path: Path

    def exists(self) -> bool:
        return (self.path / _MARKER).is_file()

    def require(self) -> None:
        """Raise unless this is an index in a layout that can be read."""
        self.marker()

    def marker(self) -> Marker:
        if not self.exists():
            raise InputError(f"{self.path}: no index here; `nutchpy index` makes one")
        stored = read_manifest(self.path / _MARKER, _KIND)
        kind, layout = stored.get("backend"), stored.get("layout")
        if not isinstance(kind, str) or not isinstance(layout, int):
            raise IndexDamageError(f"{self.path / _MARKER}: names no back end and layout")
        if layout > LAYOUT or kind not in (WHOOSH, TANTIVY):
            raise NewerFormatError(
                f"{self.path}: a {kind} index in format {layout}, but this nutchpy reads only "
                f"Whoosh and Tantivy indexes up to format {LAYOUT}; upgrade nutchpy"
            )
        return Marker(kind, layout, stored.get("stale_fields", False))

    def kind(self) -> str:
        """The name of the back end."""
        return self.marker().backend

    def seen_segments(self) -> list[str]:
        """The names of the segments that this index has been given, while pages point to them."""
        path = self.path / _SEEN
        return list(read_manifest(path, "segment list")["names"]) if path.exists() else []

    def stamp(self) -> object:
        """Changes with each commit. None if a commit has just removed the file that tells."""
        try:
            return backend(self.kind()).stamp(self.path)
        except FileNotFoundError:
            return None

    def reader(self) -> Reader:
        def open_reader() -> Reader:
            library = backend(self.kind())
            with self._reading_files():
                return library.open_reader(self.path)

        return reread_after_commit(open_reader, self.stamp)

    @contextmanager
    def writing(self, kind: str | None = None) -> Iterator["LockedIndex"]:
        """Lock the folder. `kind` defaults to what is there, or else Whoosh."""
        from nutchpy.storage.lock import exclusive

        self._require_ours_or_empty()
        if kind:
            _require_installed(kind)
        self.path.mkdir(parents=True, exist_ok=True)
        with exclusive(self.path):
            index = LockedIndex(self, kind or (self.kind() if self.exists() else WHOOSH))
            index.sweep()
            try:
                index.work.mkdir()
                yield index
            finally:
                shutil.rmtree(index.work, ignore_errors=True)

    def delete(self) -> None:
        """The marker goes first, so that no reader opens what is left."""
        if self.path.exists():
            (self.path / _UNFINISHED).touch()
            (self.path / _MARKER).unlink(missing_ok=True)
            shutil.rmtree(self.path)

    def _require_ours_or_empty(self) -> None:
        if self.exists():
            self.require()
        elif self.path.is_file() or (
            any(self.path.glob("[!.]*")) and not (self.path / _UNFINISHED).exists()
        ):
            raise InputError(f"{self.path}: not a nutchpy index, nor an empty folder; move it away")

    def damage(self) -> list[str]:
        """What is wrong with the index, found by reading all of it."""
        try:
            reread_after_commit(self.verify, self.stamp)
        except IndexDamageError as error:
            return [error.fault]
        except NutchError as error:
            return [str(error)]
        return []

    def verify(self) -> None:
        """Read the whole index, and raise IndexDamageError if any of it cannot be read."""
        reader = self.reader()
        with self._reading_files():
            reader.verify()
            urls = [url for url, _ in reader.versions()]
            sound = sum(_is_stored(reader, url) for url in set(urls))
        if not sound == len(urls) == reader.count:
            raise IndexDamageError(
                f"{self.path}: only {sound} of {reader.count} documents can be read"
            )

    @contextmanager
    def _reading_files(self) -> Iterator[None]:
        """For code that only reads the files and takes no other input, so they are at fault."""
        try:
            yield
        except BaseException as error:
            if not _is_unexpected(error):
                raise
            cause = f"{type(error).__name__}: {error}"
            raise IndexDamageError(f"{self.path}: cannot read the index ({cause})") from error


@contextmanager
def verify_on_error(*folders: IndexFolder) -> Iterator[None]:
    """After an unexpected error, name the index that is damaged. If none is, it was a bug.

    The error's type cannot tell: a damaged file makes the libraries raise almost anything.
    """
    try:
        yield
    except BaseException as error:
        if not _is_unexpected(error):
            raise
        for folder in folders:
            for fault in _damage_as_of(folder, _file_states(folder.path)):
                raise IndexDamageError(fault) from error
        if isinstance(error, Exception):
            raise
        raise RuntimeError(f"Tantivy panicked: {error}") from error


def _is_unexpected(error: BaseException) -> bool:
    # A Rust panic is no Exception, and its class cannot be imported.
    is_panic = type(error).__name__ == "PanicException"
    is_local = isinstance(error, OSError) and error.errno in _LOCAL_FAILURES
    is_expected = is_local or isinstance(error, NutchError)
    return is_panic or (isinstance(error, Exception) and not is_expected)


@lru_cache(maxsize=64)
def _damage_as_of(folder: IndexFolder, file_states: object) -> list[str]:
    """Remembered, or a query that meets a bug would make a server read everything each time."""
    return folder.damage()


def _file_states(path: Path) -> object:
    try:
        return frozenset((file.name, file.stat().st_ctime_ns) for file in path.iterdir())
    except OSError:
        return object()


def _is_stored(reader: Reader, url: str) -> bool:
    address = reader.find(url)
    return address is not None and reader.document(address).id == url


def _require_installed(kind: str) -> None:
    backend(kind)


class LockedIndex:
    """An index folder under its lock. `work` is for scratch files, and goes when the lock does."""

    def __init__(self, folder: IndexFolder, kind: str) -> None:
        self.folder = folder
        self.kind = kind
        self.work = folder.path.absolute() / _WORK
        self._starts_stale = False

    @property
    def needs_rewrite(self) -> bool:
        """Whether what is there has another back end or older terms, and cannot be added to."""
        if not self.folder.exists():
            return False
        marker = self.folder.marker()
        return marker.backend != self.kind or marker.layout < LAYOUT

    def commit(self, built: Iterable[Any], deleted: Iterable[str] = ()) -> None:
        """Add and delete documents. Creates the index if there is none."""
        assert not self.needs_rewrite
        if self.folder.exists():
            backend(self.kind).commit(self.folder.path, built, deleted)
        else:
            self.replace(built, self._starts_stale)

    def replace(self, built: Iterable[Any], stale_fields: bool = False) -> None:
        """Put a new index in place of the old one, which answers until then.

        After a kill between the commit and the marker, the next writer only rebuilds it again.
        """
        if not self.folder.exists() or self.folder.kind() != self.kind:
            (self.folder.path / _UNFINISHED).touch()
        backend(self.kind).replace(self.folder.path, built)
        self._write_marker(Marker(self.kind, LAYOUT, stale_fields))
        self._sweep_other_backends()

    def note_stale_fields(self) -> None:
        """Call before adding documents that were made for an older layout."""
        if self.folder.exists():
            self._write_marker(Marker(self.kind, LAYOUT, stale_fields=True))
        else:
            self._starts_stale = True

    def note_segments(self, names: list[str]) -> None:
        if not self.folder.exists():
            self.commit(())
        if names != self.folder.seen_segments():
            write_manifest(self.folder.path / _SEEN, "segment list", {"names": names})

    def sweep(self) -> None:
        """Clear away what a killed writer left."""
        shutil.rmtree(self.work, ignore_errors=True)
        self._sweep_other_backends()
        if self.folder.exists():
            with verify_on_error(self.folder):
                backend(self.folder.kind()).sweep(self.folder.path)

    def _write_marker(self, marker: Marker) -> None:
        write_manifest(self.folder.path / _MARKER, _KIND, asdict(marker))

    def _sweep_other_backends(self) -> None:
        path = self.folder.path
        if not (path / _UNFINISHED).exists():
            return
        live = backend(self.folder.kind()) if self.folder.exists() else None
        for file in path.iterdir():
            ours = file.name in (_MARKER, _SEEN, DONE, _UNFINISHED) or file.name.startswith(".lock")
            if file.is_file() and not ours and not (live and live.owns(file.name)):
                file.unlink()
        shutil.rmtree(path / STAGING, ignore_errors=True)
        (path / _UNFINISHED).unlink()


def shards(folder: Path) -> list[IndexFolder]:
    """The finished shards in a folder such as `crawl/indexes`."""
    return [IndexFolder(done.parent) for done in sorted(folder.glob(f"*/{DONE}"))]


def find_indexes(folder: Path) -> list[IndexFolder]:
    """A crawl's `index`, or else its shards. The folder may also be one of those itself.

    While the crawl runs, an index of its latest pages comes first.
    """
    crawl = CrawlFolder(folder)
    whole = [index for index in map(IndexFolder, (crawl.index, folder)) if index.exists()]
    early = [index for index in [IndexFolder(crawl.early_index)] if index.exists()]
    if found := early + (whole[:1] or shards(crawl.indexes) or shards(folder)):
        return found
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    from nutchpy.storage.lock import is_locked

    if is_locked(folder):
        raise InputError(f"{folder}: no index here yet, but a crawl is running; try again soon")
    raise InputError(
        f"{folder}: no index here; `nutchpy crawl` makes one, and finishes a crawl that was stopped"
    )
