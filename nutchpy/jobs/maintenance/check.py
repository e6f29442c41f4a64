"""Verify everything that a crawl folder stores. Takes no lock and changes nothing."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from nutchpy.errors import InputError, MissingExtraError, NewerFormatError, NutchError, StorageError
from nutchpy.jobs.context import Context
from nutchpy.jobs.shared.view import commit_stamps, require_crawl
from nutchpy.search.folder import IndexFolder, backend, shards
from nutchpy.search.semantic.stored import VECTORS, Manifest
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.exported import ledger_folder
from nutchpy.storage.files import FORMAT, MANIFEST, read_manifest
from nutchpy.storage.hostdelays import read_delays
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.lineage import read_lineage
from nutchpy.storage.previous import previous_file
from nutchpy.storage.rereading import reread_after_commit
from nutchpy.storage.run import read_run
from nutchpy.storage.schemas import PARSE_DATA, URL_ONLY
from nutchpy.storage.segment import DATA, Segment, list_segments
from nutchpy.storage.sql import open_sql, sql_budget
from nutchpy.storage.sqltext import Relation, scan, subquery
from nutchpy.storage.table import PREVIOUS, Table

# Where `check -restore` puts what it cannot mend.
DAMAGED = "damaged"
# Exists from the start of a restore to its end, and holds what is being made again.
RESTORING = ".restoring"
_VERSION_FOLDER = "v" + "[0-9]" * 6


class DamageKind(StrEnum):
    TABLE = auto()
    BACKUP = auto()  # a table's previous version
    SEGMENT = auto()
    COPIES = auto()  # the crawldb points to pages that no segment holds
    INDEX = auto()
    VECTORS = auto()
    FILE = auto()
    RESTORE = auto()  # one that has not finished


@dataclass(frozen=True)
class Damage:
    kind: DamageKind
    path: Path
    faults: list[str]  # each names a file


@dataclass(frozen=True)
class Checked:
    damage: list[Damage]
    counts: Counter[str]  # of the things checked, by DamageKind


class _DamageFoundError(StorageError):
    """Carries the faults, so that they are looked for again if a writer was at work."""

    def __init__(self, faults: list[str]) -> None:
        super().__init__(faults[0])
        self.faults = faults


def check(ctx: Context, crawl: Path) -> Checked:
    folder = folder_to_check(crawl)
    damage: list[Damage] = []
    counts: Counter[str] = Counter()
    if (crawl / RESTORING).exists():
        damage.append(Damage(DamageKind.RESTORE, crawl, [f"{crawl}: a restore has not finished"]))
    for kind, path, find_faults in _checks(ctx, folder):
        counts[kind] += 1
        # The versions of a table share files, so one fault would be reported twice.
        if any(found.path == path for found in damage):
            continue
        spans_crawl = kind is DamageKind.COPIES
        stamp = partial(commit_stamps, crawl) if spans_crawl else partial(_modified_time, path)
        if faults := _lasting_faults(find_faults, stamp):
            _require_readable(path)
            damage.append(Damage(kind, path, faults))
    return Checked(damage, counts)


def folder_to_check(crawl: Path) -> CrawlFolder:
    """It need not have a crawldb, as long as there is something to rebuild one from."""
    folder = CrawlFolder(crawl)
    if not folder.segments.is_dir() and not (crawl / RESTORING).exists():
        require_crawl(folder)
    return folder


def _checks(
    ctx: Context, folder: CrawlFolder
) -> Iterator[tuple[DamageKind, Path, Callable[[], list[str]]]]:
    for path in _table_paths(folder):
        _require_known_format(path / MANIFEST)
        yield DamageKind.TABLE, path, partial(table_faults, path, MANIFEST)
        if (path / PREVIOUS).exists():
            yield DamageKind.BACKUP, path, partial(table_faults, path, PREVIOUS)
    for segment in _segments(folder):
        _require_known_format(segment.path / MANIFEST)
        yield DamageKind.SEGMENT, segment.path, partial(_segment_faults, segment)
    yield DamageKind.COPIES, folder.segments, partial(_missing_copies, ctx, folder)
    for index in (IndexFolder(folder.index), *shards(folder.indexes)):
        if index.path.exists():
            yield DamageKind.INDEX, index.path, partial(_index_faults, index)
        if (manifest := index.path / VECTORS / MANIFEST).exists():
            _require_known_format(manifest)
            yield DamageKind.VECTORS, manifest.parent, partial(_vector_faults, index.path)
    yield DamageKind.FILE, folder.run_file, partial(_run_faults, folder)
    ledgers = sorted(ledger_folder(folder).glob("[!.]*.parquet"))
    for path in filter(Path.exists, (previous_file(folder), folder.templates, *ledgers)):
        yield DamageKind.FILE, path, partial(_parquet_faults, path)


def _lasting_faults(find_faults: Callable[[], list[str]], stamp: Callable[[], object]) -> list[str]:
    """A file that a writer replaced while it was being read is no fault."""

    def require_sound() -> None:
        if faults := find_faults():
            raise _DamageFoundError(faults)

    try:
        reread_after_commit(require_sound, stamp)
    except _DamageFoundError as found:
        return found.faults
    except (MissingExtraError, NewerFormatError):
        raise  # the index may well be sound, and a restore would discard it
    except (NutchError, OSError) as error:
        return [_without_advice(error)]
    return []


def _require_readable(path: Path) -> None:
    """A file that this user may not read is not damaged, and a restore must not discard it."""
    for file in (path, *path.rglob("[!.]*")):
        if file.exists() and not os.access(file, os.R_OK):
            raise InputError(f"{file}: permission denied; run `check` as the crawl's owner")


def _modified_time(path: Path) -> int | None:
    """A commit is a rename, which changes the time of the folder that it is in."""
    try:
        return path.stat().st_mtime_ns
    except FileNotFoundError:
        return None


def _without_advice(error: object) -> str:
    """Messages end in "; what to do", and `check` gives a remedy of its own."""
    path, colon, cause = str(error).rpartition(": ")
    return path + colon + cause.rsplit("; ", 1)[0]


def _table_paths(folder: CrawlFolder) -> list[Path]:
    """The crawldb, the linkdb and whatever other tables lie in the folder."""
    others = (folder.segments, folder.index, folder.indexes, folder.path / DAMAGED)
    tops = (path for path in folder.path.glob("[!.]*") if path not in others)
    versions = (
        version
        for top in tops
        for version in (*top.glob(_VERSION_FOLDER), *top.glob(f"[!.]*/{_VERSION_FOLDER}"))
    )
    # A first commit that was killed leaves the first version and no manifest.
    paths = {v.parent for v in versions if v.name != "v000001" or (v.parent / MANIFEST).exists()}
    if (folder.linkdb / MANIFEST).exists():
        paths.add(folder.linkdb)
    return [folder.crawldb, *sorted(paths - {folder.crawldb})]


def table_faults(path: Path, manifest: str) -> list[str]:
    """What is wrong with the version that `manifest` names, in a table of any kind."""
    if not (path / manifest).is_file():
        return [f"{path / manifest}: missing"]
    try:
        return _any_table(path).snapshot(manifest).damage()
    except NutchError:
        return [f"{path / manifest}: not a readable manifest"]


def restore_previous(path: Path) -> None:
    _any_table(path).restore_previous()


def _any_table(path: Path) -> Table:
    """Seen through the one column that every table has."""
    header = _read_header(path / MANIFEST) or _read_header(path / PREVIOUS)
    return Table(path, header[0] if header else path.name, URL_ONLY)


def _read_header(manifest: Path) -> tuple[str, int] | None:
    """Its kind and format, if they can be read."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads(manifest.read_bytes())
        return str(stored["kind"]), int(stored["format"])
    return None


def _require_known_format(manifest: Path) -> None:
    """A newer format must not be taken for damage."""
    if (header := _read_header(manifest)) and header[1] > FORMAT:
        read_manifest(manifest, header[0])  # raises, and says to upgrade


def _segments(folder: CrawlFolder) -> list[Segment]:
    """Including those that have lost their manifest."""
    found = list_segments(folder.segments) if folder.segments.is_dir() else []
    return [s for s in found if s.exists() or any(s.path.glob("*/*.parquet"))]


def _segment_faults(segment: Segment) -> list[str]:
    if not segment.exists():
        return [f"{segment.path / MANIFEST}: missing"] if segment.path.exists() else []
    return json_faults(segment) or segment.damage()


def json_faults(segment: Segment) -> list[str]:
    """What is wrong with the files that describe the segment."""
    try:
        for read in (Segment.state, Segment.scope, read_lineage, read_delays):
            read(segment)
    except NutchError as error:
        return [_without_advice(error)]
    except (KeyError, TypeError, ValueError, AttributeError):
        return [f"{segment.path}: one of its JSON files is damaged"]
    return []


def lost_copies(folder: CrawlFolder, rows: Relation) -> Relation:
    """The `url` and `segment` of the crawldb rows whose copy is in no sound file."""
    files = []
    for segment in _segments(folder):
        if not json_faults(segment):
            chunks = (chunk for chunk in segment.state().chunks if DATA in chunk)
            sound = [chunk for chunk in chunks if not chunk[DATA].damage(segment.path / DATA)]
            files += segment.files(DATA, sound)
    stored = subquery(f"SELECT url, fetch_time AS copy_time FROM {scan(files, PARSE_DATA)}")
    return subquery(f"""SELECT url, segment FROM {rows} ANTI JOIN {stored} USING (url, copy_time)
                        WHERE segment IS NOT NULL""")


def _missing_copies(ctx: Context, folder: CrawlFolder) -> list[str]:
    if table_faults(folder.crawldb, MANIFEST):
        return []
    with open_sql(sql_budget(ctx.settings)) as sql:
        lost = lost_copies(folder, CrawlDb(folder.crawldb).snapshot().scan())
        rows = sql.all(f"SELECT segment, count(*), min(url) FROM {lost} GROUP BY 1 ORDER BY 1")
    return [
        f"{folder.segments / name}: lacks the stored copy of {count} live pages, such as {url}"
        for name, count, url in rows
    ]


def _index_faults(index: IndexFolder) -> list[str]:
    if not index.exists():
        is_unfinished = (index.path / ".unfinished").exists() or not any(index.path.glob("[!.]*"))
        return [] if is_unfinished else [f"{index.path / 'index.json'}: missing"]
    backend(index.kind())  # raises if its library is not installed
    try:
        index.seen_segments()
    except (KeyError, TypeError):
        return [f"{index.path}: its list of segments is damaged"]
    return index.damage()


def _vector_faults(index: Path) -> list[str]:
    parts = manifest.parts if (manifest := Manifest.read(index)) else ()
    return [fault for part in parts if (fault := part.damage(index / VECTORS))]


def _run_faults(folder: CrawlFolder) -> list[str]:
    try:
        read_run(folder)
    except (TypeError, NutchError):
        return [f"{folder.run_file}: damaged"]
    return []


def _parquet_faults(path: Path) -> list[str]:
    """The file has no checksum, so all of it is read."""
    try:
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(1024, use_threads=False):
                batch.validate(full=True)
    except (pa.ArrowException, OSError, ValueError):
        return [f"{path}: damaged"]
    return []
