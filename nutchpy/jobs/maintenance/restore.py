"""Mend what `check` finds, so that the crawl can go on. What cannot be mended is set aside."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from nutchpy.errors import InputError, NutchError
from nutchpy.jobs.context import Context
from nutchpy.jobs.index.step import sync_index
from nutchpy.jobs.invertlinks import invertlinks
from nutchpy.jobs.maintenance.check import (
    DAMAGED,
    Damage,
    Kind,
    check,
    folder_to_check,
    lost_copies,
    open_table,
    read_descriptions,
    table_faults,
)
from nutchpy.jobs.updatedb import updatedb
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.files import MANIFEST
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.lock import exclusive
from nutchpy.storage.pending import pending_segments, segments_in
from nutchpy.storage.run import crawl_lock
from nutchpy.storage.schemas import DATUM, with_host
from nutchpy.storage.segment import GENERATE, Segment
from nutchpy.storage.sqltext import scan
from nutchpy.storage.table import PREVIOUS

_FORGOTTEN = ("segment", "copy_time", "etag", "last_modified", "body_hash", "parse_rules")


def remedy(folder: CrawlFolder, damage: Damage) -> str:
    """What `restore` would do about it."""
    if damage.kind is not Kind.TABLE:
        return _REMEDIES[damage.kind]
    if folder.linkdb in (damage.path, damage.path.parent):
        return "makes the linkdb again from the segments"
    if not table_faults(open_table(damage.path), PREVIOUS):
        return "returns to the previous version"
    if damage.path == folder.crawldb:
        return (
            "has no sound previous version, and so rebuilds it from what is left and the segments"
        )
    return "has no sound previous version, and so sets it aside"


_REMEDIES = {
    Kind.BACKUP: "gives up this previous version; the current one is sound",
    Kind.SEGMENT: "drops the damaged files, and makes their pages due again",
    Kind.COPIES: "makes these pages due again",
    Kind.INDEX: "sets it aside, and makes the crawl's index again",
    Kind.FILE: "sets it aside; the crawl does not depend on it",
}


def restore(ctx: Context, crawl: Path, roll_back: bool = False) -> Iterator[str]:
    """Yields a line for each thing done. `roll_back` steps even a sound crawldb back a version."""
    folder = folder_to_check(crawl)
    with crawl_lock(crawl, create=True):
        yield from _Restorer(ctx, folder, check(ctx, crawl).damage).run(roll_back)


@dataclass(frozen=True)
class _Restorer:
    ctx: Context
    folder: CrawlFolder
    damage: list[Damage]

    def run(self, roll_back: bool) -> Iterator[str]:
        folder, db = self.folder, CrawlDb(self.folder.crawldb)
        tables = self._paths(Kind.TABLE)
        if roll_back and db.path not in tables:
            if table_faults(db, PREVIOUS):
                raise InputError(f"{db.path}: there is no sound previous version to return to")
            tables.insert(0, db.path)
        for path in self._paths(Kind.BACKUP):
            with exclusive(path):
                (path / PREVIOUS).unlink()
            yield f"{path}: gave up the previous version"
        for path in (*self._paths(Kind.FILE), *self._paths(Kind.INDEX)):
            yield self._set_aside(path)
        yield from (self._mend_segment(Segment(path)) for path in self._paths(Kind.SEGMENT))
        links = [path for path in tables if folder.linkdb in (path, path.parent)]
        # Tables within the crawldb first, since rebuilding it reads them.
        for path in sorted(set(tables) - set(links), reverse=True):
            yield self._mend_table(path)
        yield from self._refetch_lost(db)
        if links:
            yield self._set_aside(folder.linkdb)
            paths = [s.path for s in segments_in(folder.segments) if s.state().chunks]
            invertlinks(self.ctx, folder.linkdb, paths, normalize=False, filter=False)
            yield f"{folder.linkdb}: made again from the segments"
        if folder.index in self._paths(Kind.INDEX):
            sync_index(self.ctx, folder.path)
            yield f"{folder.index}: made again from the segments"

    def _paths(self, kind: Kind) -> list[Path]:
        return [damage.path for damage in self.damage if damage.kind is kind]

    def _set_aside(self, path: Path) -> str:
        aside = self.folder.path / DAMAGED
        aside.mkdir(exist_ok=True)
        target = Path(tempfile.mkdtemp(prefix=f"{path.name}-", dir=aside), path.name)
        if path.is_dir():
            with exclusive(path):
                path.rename(target)
        else:
            path.rename(target)
        return f"{path}: set aside as {target}"

    def _mend_table(self, path: Path) -> str:
        table = open_table(path)
        if not table_faults(table, PREVIOUS):
            table.restore_previous()
            return f"{path}: returned to the previous version"
        return self._rebuild_crawldb() if path == self.folder.crawldb else self._set_aside(path)

    def _rebuild_crawldb(self) -> str:
        """From its sound parts, and every segment applied again: that changes no sound record."""
        ctx, old = self.ctx, CrawlDb(self.folder.crawldb)
        new, segments = CrawlDb(self.folder.path / ".rebuilt"), segments_in(self.folder.segments)
        shutil.rmtree(new.path, ignore_errors=True)
        with new.writing(ctx.settings, ctx.engine, create=True) as update:
            scope = next((s.scope() for s in reversed(segments) if s.state().lists), None)
            update.meta.scope = scope.mode if scope else None
            with suppress(NutchError):
                snapshot = old.snapshot()
                update.meta = replace(snapshot.meta, absorbed={})
                parts = zip(snapshot.parts, snapshot.files, strict=True)
                if sound := [path for part, path in parts if not part.file.damage(snapshot.folder)]:
                    update.upsert(f"SELECT * EXCLUDE (host) FROM {scan(sound, with_host(DATUM))}")
        if old.purged.exists():
            shutil.copytree(old.purged.path, new.purged.path, symlinks=True)
        updatedb(ctx, new.path, [s.path for s in segments if s.state().chunks])
        aside = f"{self._set_aside(old.path)}, and" if old.path.exists() else f"{old.path}:"
        new.path.rename(old.path)
        return f"{aside} rebuilt from the segments; inject the seeds again"

    def _mend_segment(self, segment: Segment) -> str:
        try:
            read_descriptions(segment)
        except NutchError:
            return self._set_aside(segment.path)
        with segment.locked():
            is_pending = self._reopen(segment)
            with segment.editing() as state:
                if any(file.damage(segment.path / GENERATE) for file in state.lists):
                    state.lists, state.finished = [], []
                chunks = state.chunks
                state.chunks = [
                    chunk
                    for chunk in chunks
                    if not any(file.damage(segment.path / part) for part, file in chunk.items())
                ]
                if is_pending and state.chunks != chunks:
                    state.finished = []
        if not state.chunks and not (is_pending and state.lists):
            return self._set_aside(segment.path)
        return f"{segment.path}: dropped the damaged files"

    def _reopen(self, segment: Segment) -> bool:
        """Whether it is pending. If so it is applied afresh, since its chunks are counted."""
        db = CrawlDb(self.folder.crawldb)
        if table_faults(db, MANIFEST):
            return False
        state = segment.state()
        with db.writing(self.ctx.settings, self.ctx.engine) as update:
            absorbed = update.meta.absorbed
            if absorbed.get(state.id, -1) >= len(state.chunks):
                return False
            absorbed.pop(state.id, None)
        return True

    def _refetch_lost(self, db: CrawlDb) -> Iterator[str]:
        with db.writing(self.ctx.settings, self.ctx.engine) as update:
            count = update.sql.keep("lost", f"FROM {lost_copies(self.folder, update.scan())}")
            cleared = ", ".join(f"nullif({name}, {name}) AS {name}" for name in _FORGOTTEN)
            rows = f"{update.scan()} SEMI JOIN lost USING (url)"
            due = f"SELECT url, {cleared}, {self.ctx.now()} AS fetch_time FROM {rows}"
            update.update(due, *_FORGOTTEN, "fetch_time")
        if count:
            yield f"{count} pages have lost their stored copy, and are due again"
        if pending := pending_segments(db.path, db.snapshot().meta, self.folder.segments):
            names = ", ".join(segment.name for segment in pending)
            yield f"still to be applied, by `nutchpy crawl` or `updatedb`: {names}"
