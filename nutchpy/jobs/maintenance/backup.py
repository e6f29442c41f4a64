"""Keep a copy of a crawl folder up to date. The crawl is only read, and never locked."""

import json
import os
import stat
import zlib
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from nutchpy.config.options.querylog import LOG_DAYS
from nutchpy.errors import InputError, StorageError
from nutchpy.jobs.context import Context
from nutchpy.jobs.maintenance.check import DAMAGED, RESTORING, lost_copies
from nutchpy.jobs.shared.view import CrawlView, read_crawl, require_crawl
from nutchpy.model.paths import AnyPath
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.files import MANIFEST, StoredFile, read_manifest, write_manifest
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.listing import ATTEMPTS, Listing, is_transient, list_crawl
from nutchpy.storage.lock import exclusive
from nutchpy.storage.mirror import Mirror
from nutchpy.storage.querylog import LOG_FILE, QueryLog
from nutchpy.storage.sqltext import Condition, listed

_RECORD, _KIND = ".backup.json", "record of a backup"
_CRAWLDB = f"crawldb/{MANIFEST}"
# No two crawls first fetch a URL in the same millisecond, and moving a crawl does not change this.
_PAGE_KEY = "md5(url || ' ' || added_time)"
_SAMPLE_SIZE = 100
_ADVICE = "nothing was changed there. Name a new folder, or remove that one"


@dataclass(frozen=True)
class _Record:
    """What a copy remembers."""

    source: str
    sample: list[str] = field(default_factory=list)  # the _PAGE_KEY of some pages
    rounds: list[int] = field(default_factory=list)  # when each was generated
    held: dict[str, str] = field(default_factory=dict)  # as Mirror takes it
    crawldbs: list[int] = field(default_factory=list)  # checksums that its manifest may have


def backup(ctx: Context, crawl: AnyPath, dest: AnyPath) -> Counter[str]:
    """`dest` must be new, empty, or an earlier copy of this crawl."""
    crawl, dest = Path(crawl), Path(dest)
    require_crawl(CrawlFolder(crawl))
    _require_apart(crawl, dest)
    _read_record(crawl, dest)  # before a lock file is left in somebody's folder
    dest.mkdir(stat.S_IMODE(crawl.stat().st_mode) | stat.S_IRWXU, parents=True, exist_ok=True)
    with exclusive(dest):
        record = _read_record(crawl, dest)
        sample, rounds = read_crawl(ctx, crawl, lambda view: (_sample(view), _rounds(view)))
        _require_copy_of(ctx, crawl, dest, record)
        mirror = Mirror(crawl, dest, record.held)
        listing = _stage(crawl, mirror, _query_log(ctx, crawl))
        try:
            _require_named_files(crawl, dest, listing, mirror)
            _require_stored_pages(ctx, crawl, record.held.keys() - mirror.wanted.keys())
        except StorageError:
            mirror.clear_staging()
            raise

        crawldb = zlib.crc32(listing.commits[_CRAWLDB])
        done = _Record(str(crawl.resolve()), sample, rounds, mirror.wanted, [crawldb])
        # After a kill from here on, these paths may be the old ones or the new.
        unsure = dict.fromkeys(mirror.staged, "")
        either = [*record.crawldbs, crawldb]
        _write_record(dest, replace(done, held=record.held | unsure, crawldbs=either))
        mirror.publish(listing)
        _write_record(dest, done)
    unchanged = (listing.files | listing.commits.keys()) - mirror.staged.keys()
    return Counter({**mirror.counts, "files_unchanged": len(unchanged)})


def _query_log(ctx: Context, crawl: Path) -> bytes | None:
    """None if there is none, or SQLite cannot read it: then it is copied as it is."""
    try:
        return QueryLog(crawl, ctx.settings[LOG_DAYS]).snapshot()
    except StorageError:
        return None


def _stage(crawl: Path, mirror: Mirror, query_log: bytes | None) -> Listing:
    """Each try copies only what is new since the last, so it soon catches up with a writer."""

    def list_now() -> Listing:
        listing = list_crawl(crawl)
        if query_log is not None and LOG_FILE in listing.files:
            listing.files -= {LOG_FILE, f"{LOG_FILE}-journal"}
            listing.commits[LOG_FILE] = query_log
        return listing

    listing = list_now()
    for _ in range(ATTEMPTS):
        gone = mirror.stage(listing)
        # With no commit since, no commit named the files that went.
        if not gone or (later := list_now()).has_same_commits(listing):
            listing.files -= gone
            return listing
        listing = later
    raise StorageError(f"{crawl}: changes too fast to be copied; try again later")


def _require_apart(crawl: Path, dest: Path) -> None:
    one, other = crawl.resolve(), dest.resolve()
    if one.is_relative_to(other) or other.is_relative_to(one):
        raise InputError(f"{dest}: the copy and the crawl, {crawl}, must lie outside each other")


def _read_record(crawl: Path, dest: Path) -> _Record:
    if (dest / _RECORD).exists():
        try:
            return _Record(**read_manifest(dest / _RECORD, _KIND))
        except TypeError:
            raise InputError(f"{dest / _RECORD}: damaged; {_ADVICE}") from None
    if os.path.lexists(dest) and not dest.is_dir():
        raise InputError(f"{dest}: not a folder")
    if dest.exists() and not all(is_transient(path.name) for path in dest.iterdir()):
        raise InputError(f"{dest}: not empty, and not made by `backup`; name a new or empty folder")
    return _Record(str(crawl.resolve()))


def _write_record(dest: Path, record: _Record) -> None:
    write_manifest(dest / _RECORD, _KIND, asdict(record))


def _sample(view: CrawlView) -> list[str]:
    keys = f"SELECT {_PAGE_KEY} FROM {view.crawldb.scan()} WHERE added_time > 0"
    return [key for (key,) in view.sql.all(f"{keys} ORDER BY 1 LIMIT {_SAMPLE_SIZE}")]


def _rounds(view: CrawlView) -> list[int]:
    """These still tell the crawl when all of its pages have gone and come back."""
    pruned = (row.generated_time for row in view.crawldb.meta.pruned_rounds)
    return sorted({*pruned, *(segment.state().generated for segment in view.segments)})


def _require_copy_of(ctx: Context, crawl: Path, dest: Path, record: _Record) -> None:
    def shares_history(view: CrawlView) -> bool:
        if set(record.rounds).intersection(_rounds(view)):
            return True
        shared = view.crawldb.scan().where(Condition(f"{_PAGE_KEY} IN {listed(record.sample)}"))
        return view.sql.has_rows(shared)

    source = CrawlFolder(Path(record.source))
    if CrawlDb(source.crawldb).exists() and not source.path.samefile(crawl):
        raise InputError(f"{dest}: a copy of another crawl, {source.path}; {_ADVICE}")
    if record.sample and not read_crawl(ctx, crawl, shares_history):
        raise InputError(f"{dest}: a copy of a crawl that was at {source.path} before; {_ADVICE}")
    manifest = dest / _CRAWLDB
    if manifest.exists() and zlib.crc32(manifest.read_bytes()) not in record.crawldbs:
        raise InputError(f"{dest}: its crawldb has changed since it was copied; {_ADVICE}")


def _require_named_files(crawl: Path, dest: Path, listing: Listing, mirror: Mirror) -> None:
    """Each file that a manifest names must be there, and a new one must have its checksum."""
    by_name = defaultdict(list)
    for path in listing.files:
        by_name[path.rpartition("/")[2]].append(path)

    def is_sound(path: str, file: StoredFile) -> bool:
        if mirror.is_new(path):
            return not file.damage(mirror.staged[path].parent)
        return mirror.staged.get(path, dest / path).stat().st_size == file.size

    if _CRAWLDB not in listing.commits:
        raise _damaged(f"{crawl / _CRAWLDB}: missing")
    for manifest, content in listing.commits.items():
        folder, _, name = manifest.rpartition("/")
        if name != MANIFEST or folder.startswith((DAMAGED, RESTORING)):
            continue
        for file in _named_files(crawl / manifest, content):
            paths = (path for path in by_name[file.name] if path.startswith(folder))
            if not any(is_sound(path, file) for path in paths):
                raise _damaged(f"{crawl / folder}: {file.name} is missing or damaged")


def _named_files(manifest: Path, content: bytes) -> list[StoredFile]:
    files = []

    def note(item: dict[str, Any]) -> None:
        if item.keys() == StoredFile.__annotations__.keys():
            files.append(StoredFile(**item))

    try:
        json.loads(content, object_hook=note)
    except ValueError:
        raise _damaged(f"{manifest}: damaged") from None
    return files


def _require_stored_pages(ctx: Context, crawl: Path, leaving: set[str]) -> None:
    """The copy keeps a segment that the crawl has lost and still needs."""
    parts = (path.split("/") for path in leaving)
    names = [path[1] for path in parts if path[0] == "segments" and path[2:] == [MANIFEST]]

    def require(view: CrawlView) -> None:
        rows = view.crawldb.scan().where(Condition(f"segment IN {listed(names)}"))
        if view.sql.count(rows):  # they may have been merged into another
            for url, name in view.sql.all(f"FROM {lost_copies(view.folder, rows)} LIMIT 1"):
                raise _damaged(f"{view.folder.segments / name}: missing, but {url} is stored there")

    if names:
        read_crawl(ctx, crawl, require)


def _damaged(fault: str) -> StorageError:
    return StorageError(f"{fault}, so the copy stays as it was; run `nutchpy check`")
