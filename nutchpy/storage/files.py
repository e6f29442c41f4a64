"""Durable files: syncing, atomic replacement, checksums and versioned manifests."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nutchpy.errors import InputError, NewerFormatError, StorageError

FORMAT = 2
MANIFEST = "manifest.json"


def sync(path: Path) -> None:
    """Flush a file, or a folder's entries, to the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path, which takes the place of `path` on a clean exit."""
    temporary = path.with_name(f".{path.name}.tmp")
    try:
        yield temporary
        sync(temporary)
        temporary.replace(path)
    except OSError as error:
        error.filename = error.filename or str(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)
    sync(path.parent)


def write_manifest(path: Path, kind: str, content: dict[str, Any]) -> None:
    with replacing(path) as temporary:
        temporary.write_text(json.dumps({"format": FORMAT, "kind": kind, **content}), "utf-8")


def read_manifest(path: Path, kind: str) -> dict[str, Any]:
    folder = path.parent
    try:
        manifest = json.loads(path.read_bytes())
        found, version = manifest.pop("kind"), int(manifest.pop("format"))
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(_absence(folder, kind)) from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise StorageError(f"{path}: damaged; `nutchpy check` says what can be saved") from None
    if found != kind:
        raise InputError(f"{folder}: this is a {found}, not a {kind}")
    if version > FORMAT:
        raise NewerFormatError(
            f"{folder}: stored in format {version}, but this nutchpy reads only up to format "
            f"{FORMAT}; upgrade nutchpy"
        )
    return dict(manifest)


def _absence(folder: Path, kind: str) -> str:
    if not folder.exists():
        return f"{folder}: no such {kind}"
    if (folder / kind / MANIFEST).exists():
        return f"{folder}: not a {kind}; did you mean {folder / kind}?"
    if any(folder.glob("*/part-*/data")):
        return f"{folder}: this {kind} is in Nutch's own format; see `nutchpy import -help`"
    return f"{folder}: not a {kind} (it has no {MANIFEST})"


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


@dataclass(frozen=True)
class StoredFile:
    """A finished Parquet file, as a manifest names it."""

    name: str
    rows: int
    size: int
    crc32: int

    @classmethod
    def seal(cls, path: Path, rows: int) -> "StoredFile":
        sync(path)
        return cls(path.name, rows, path.stat().st_size, _checksum(path))

    def damage(self, folder: Path) -> str | None:
        """What is wrong with the file, if anything."""
        path = folder / self.name
        if not path.is_file():
            return f"{path}: missing"
        if (size := path.stat().st_size) != self.size:
            return f"{path}: {size} bytes in place of {self.size}"
        return f"{path}: wrong checksum" if _checksum(path) != self.crc32 else None
