"""Verify everything that a crawl folder stores. Takes no lock and changes nothing."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import partial
from pathlib import Path

import pyarrow as pa

from nutchpy.errors import InputError, NutchError
from nutchpy.jobs.context import Context
from nutchpy.jobs.shared.view import commit_stamps, require_crawl
from nutchpy.search.folder import IndexFolder, Writing, shards
from nutchpy.storage import previous
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.files import FORMAT, MANIFEST, read_manifest
from nutchpy.storage.hostdelays import read_delays
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.lineage import read_lineage
from nutchpy.storage.records import read_records
from nutchpy.storage.run import read_run
from nutchpy.storage.schemas import PARSE_DATA
from nutchpy.storage.segment import DATA, Segment, list_segments
from nutchpy.storage.sql import open_sql, sql_budget
from nutchpy.storage.sqltext import scan
from nutchpy.storage.table import PREVIOUS, Table

# Where `check -restore` puts what it cannot mend.
DAMAGED = "damaged"
_RECHECKS = 5
_VERSION_FOLDER = "v" + "[0-9]" * 6


class Kind(StrEnum):
    TABLE = auto()
    BACKUP = auto()  # a table's previous version
    SEGMENT = auto()
    COPIES = auto()
    INDEX = auto()
    FILE = auto()


@dataclass(frozen=True)
class Damage:
    kind: Kind
    path: Path
    faults: list[str]  # each names a file


@dataclass(frozen=True)
class Checked:
    damage: list[Damage]
    counts: Counter[str]  # of the things checked, by Kind


def check(ctx: Context, crawl: Path) -> Checked:
    folder = folder_to_check(crawl)
    damage: list[Damage] = []
    counts: Counter[str] = Counter()
    for kind, path, find_faults in _checks(ctx, folder):
        counts[kind] += 1
        # The versions of a table share files, so one fault would be told twice.
        if all(found.path != path for found in damage) and (faults := _steady(crawl, find_faults)):
            damage.append(Damage(kind, path, faults))
    return Checked(damage, counts)


def folder_to_check(crawl: Path) -> CrawlFolder:
    """Segments alone will do, since a lost crawldb can be made from them."""
    folder = CrawlFolder(crawl)
    if not folder.segments.is_dir():
        require_crawl(folder)
    return folder


def _checks(
    ctx: Context, folder: CrawlFolder
) -> Iterator[tuple[Kind, Path, Callable[[], list[str]]]]:
    for table in _tables(folder):
        yield Kind.TABLE, table.path, partial(table_faults, table, MANIFEST)
        if (table.path / PREVIOUS).exists():
            yield Kind.BACKUP, table.path, partial(table_faults, table, PREVIOUS)
    for segment in _segments(folder):
        _kind_in(segment.path / MANIFEST)
        yield Kind.SEGMENT, segment.path, partial(_segment_faults, segment)
    yield Kind.COPIES, folder.segments, partial(_missing_copies, ctx, folder)
    for index in (IndexFolder(folder.index), *shards(folder.indexes)):
        if index.path.exists():
            yield Kind.INDEX, index.path, partial(_index_faults, index)
    yield Kind.FILE, folder.run_file, partial(_run_faults, folder)
    if (texts := previous.previous_file(folder)).exists():
        yield Kind.FILE, texts, partial(_parquet_faults, texts)


def _steady(crawl: Path, find_faults: Callable[[], list[str]]) -> list[str]:
    """A file that a writer replaced while it was being read is no fault."""
    for _ in range(_RECHECKS):
        before = commit_stamps(crawl)
        try:
            faults = find_faults()
        except (NutchError, OSError) as error:
            faults = [str(error).partition("; ")[0]]
        if not faults or commit_stamps(crawl) == before:
            break
    return faults


def _tables(folder: CrawlFolder) -> list[Table]:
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
    paths |= {path for path in [folder.linkdb] if (path / MANIFEST).exists()}
    return [open_table(path) for path in (folder.crawldb, *sorted(paths - {folder.crawldb}))]


def open_table(path: Path) -> Table:
    """For reading and restoring only, since its columns are not known."""
    kind = _kind_in(path / MANIFEST) or _kind_in(path / PREVIOUS) or path.name
    return Table(path, kind, pa.schema([]))


def _kind_in(manifest: Path) -> str | None:
    """Raises for a newer format, which must not be taken for damage."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads(manifest.read_bytes())
        if stored["format"] > FORMAT:
            read_manifest(manifest, stored["kind"])
        return str(stored["kind"])
    return None


def table_faults(table: Table, manifest: str) -> list[str]:
    if not (table.path / manifest).is_file():
        return [f"{table.path / manifest}: missing"]
    try:
        return table.snapshot(manifest).damage()
    except NutchError:
        return [f"{table.path / manifest}: not a readable manifest"]


def _segments(folder: CrawlFolder) -> list[Segment]:
    """With those that have lost their manifest."""
    found = list_segments(folder.segments) if folder.segments.is_dir() else []
    return [s for s in found if s.exists() or any(s.path.glob("*/*.parquet"))]


def _segment_faults(segment: Segment) -> list[str]:
    if not segment.exists():
        return [f"{segment.path / MANIFEST}: missing"] if segment.path.exists() else []
    read_descriptions(segment)
    return segment.damage()


def read_descriptions(segment: Segment) -> None:
    """Raises if any of the segment's JSON files is damaged."""
    for read in (Segment.state, Segment.scope, read_lineage, read_delays):
        read(segment)


def lost_copies(folder: CrawlFolder, rows: str) -> str:
    """A FROM item of the `url` and `segment` of crawldb rows whose copy is in no sound file."""
    files = []
    for segment in _segments(folder):
        with suppress(NutchError):
            chunks = (chunk for chunk in segment.state().chunks if DATA in chunk)
            sound = [chunk for chunk in chunks if not chunk[DATA].damage(segment.path / DATA)]
            files += segment.files(DATA, sound)
    stored = f"(SELECT url, fetch_time AS copy_time FROM {scan(files, PARSE_DATA)})"
    return f"""(SELECT url, segment FROM {rows} ANTI JOIN {stored} USING (url, copy_time)
                WHERE segment IS NOT NULL)"""


def _missing_copies(ctx: Context, folder: CrawlFolder) -> list[str]:
    db = CrawlDb(folder.crawldb)
    if table_faults(db, MANIFEST):
        return []
    with open_sql(sql_budget(ctx.settings)) as sql:
        lost = lost_copies(folder, db.snapshot().scan())
        rows = sql.all(f"SELECT segment, count(*), min(url) FROM {lost} GROUP BY 1 ORDER BY 1")
    return [
        f"{folder.segments / name}: lacks the stored copy of {count} live pages, such as {url}"
        for name, count, url in rows
    ]


def _index_faults(index: IndexFolder) -> list[str]:
    if not index.exists():
        is_unfinished = (index.path / ".unfinished").exists() or not any(index.path.glob("[!.]*"))
        return [] if is_unfinished else [f"{index.path / 'index.json'}: missing"]
    Writing(index, index.kind()).seen_segments()
    return [fault.partition("; if it is damaged")[0] for fault in index.damage()]


def _run_faults(folder: CrawlFolder) -> list[str]:
    try:
        read_run(folder)
    except (TypeError, InputError):
        return [f"{folder.run_file}: damaged"]
    return []


def _parquet_faults(path: Path) -> list[str]:
    for _ in read_records(path, previous.PreviousText):
        pass
    return []
