"""Mend what `check` finds, so that the crawl can go on. What cannot be mended is set aside.

A table or index that is to be made again first moves into the folder RESTORING. So the rename
that takes it away also records the work still to do, and a rerun after a kill finds it there.
The last step moves that folder into DAMAGED.
"""

import uuid
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from nutchpy.errors import InputError, NutchError
from nutchpy.jobs.context import Context
from nutchpy.jobs.index.embed import embed
from nutchpy.jobs.index.step import sync_index
from nutchpy.jobs.invertlinks import invertlinks
from nutchpy.jobs.maintenance.check import (
    DAMAGED,
    RESTORING,
    Damage,
    DamageKind,
    check,
    folder_to_check,
    json_faults,
    lost_copies,
    restore_previous,
    table_faults,
)
from nutchpy.jobs.updatedb import updatedb
from nutchpy.search.semantic.stored import Manifest, model_name
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.files import MANIFEST, sync
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.lineage import applied_chunks
from nutchpy.storage.lock import exclusive
from nutchpy.storage.meta import Meta
from nutchpy.storage.pending import pending_segments, segments_in
from nutchpy.storage.run import crawl_lock
from nutchpy.storage.schemas import DATUM, URL_ONLY
from nutchpy.storage.segment import GENERATE, Segment
from nutchpy.storage.sqltext import default_sql, scan, subquery
from nutchpy.storage.table import PREVIOUS

# What a crawldb row says about its stored copy.
_COPY_COLUMNS = ("segment", "copy_time", "etag", "last_modified", "body_hash", "parse_rules")
_REMEDIES = {
    DamageKind.BACKUP: "gives up this previous version; the current one is sound",
    DamageKind.SEGMENT: "drops the damaged files, and makes their pages due again",
    DamageKind.COPIES: "makes these pages due again",
    DamageKind.INDEX: "sets it aside, and makes the crawl's index again",
    DamageKind.VECTORS: "embeds the lost passages again",
    DamageKind.FILE: "sets it aside; the crawl does not depend on it",
    DamageKind.RESTORE: "finishes it",
}


def remedy(folder: CrawlFolder, damage: Damage) -> str:
    """What `restore` would do about it."""
    if damage.kind is not DamageKind.TABLE:
        return _REMEDIES[damage.kind]
    if damage.path.is_relative_to(folder.linkdb):
        return "makes the linkdb again from the segments"
    if not table_faults(damage.path, PREVIOUS):
        return "returns to the previous version"
    if damage.path == folder.crawldb:
        return (
            "has no sound previous version, and so rebuilds it from what is left and the segments"
        )
    return "has no sound previous version, and so sets it aside"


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

    @property
    def _held(self) -> CrawlFolder:
        """The damaged originals of what is being made again, laid out as in the crawl."""
        return CrawlFolder(self.folder.path / RESTORING)

    def run(self, roll_back: bool) -> Iterator[str]:
        tables = set(self._paths(DamageKind.TABLE))
        if roll_back and self._can_roll_back():
            tables.add(self.folder.crawldb)
        self._held.path.mkdir(exist_ok=True)
        for path in self._paths(DamageKind.BACKUP):
            with exclusive(path):
                (path / PREVIOUS).unlink()
            yield f"{path}: gave up the previous version"
        yield from map(self._set_aside, self._paths(DamageKind.FILE))
        yield from (self._mend_segment(Segment(path)) for path in self._paths(DamageKind.SEGMENT))
        yield from self._mend_tables(tables)
        vectors = self._paths(DamageKind.VECTORS)
        yield from map(self._reset_vectors, filter(_lacks_manifest, vectors))
        for path in self._paths(DamageKind.INDEX):
            self._hold(path)
        yield from self._make_again()
        for path in filter(Path.exists, vectors):
            if embed(self.ctx, path.parent) is not None:
                yield f"{path}: embedded the lost passages again"
        yield from self._finish()

    def _paths(self, kind: DamageKind) -> list[Path]:
        return [damage.path for damage in self.damage if damage.kind is kind]

    def _can_roll_back(self) -> bool:
        """Raises if it cannot, unless the crawldb is mended anyway or a killed run got that far."""
        db = self.folder.crawldb
        if self._held.crawldb.exists() or db in self._paths(DamageKind.TABLE):
            return False
        if not table_faults(db, PREVIOUS):
            return True
        if self._held.path.exists():
            return False
        raise InputError(f"{db}: there is no sound previous version to return to")

    def _set_aside(self, path: Path) -> str:
        target = self._new_damaged_path(path.name) / path.name
        _move(path, target)
        return f"{path}: set aside as {target}"

    def _reset_vectors(self, path: Path) -> str:
        """An empty manifest keeps the choice of search by meaning, but not of its model."""
        with exclusive(path):
            Manifest(model_name(self.ctx.settings, None)).write(path.parent)
        return f"{path / MANIFEST}: started afresh"

    def _new_damaged_path(self, name: str) -> Path:
        return self.folder.path / DAMAGED / f"{name}-{uuid.uuid4().hex[:8]}"

    def _hold(self, path: Path) -> None:
        """Take it out of the crawl, to be made again."""
        held = self._held.path / path.relative_to(self.folder.path)
        if not path.exists():
            held.mkdir(exist_ok=True)
        elif held.exists():
            self._set_aside(path)  # what a killed restore had made of it
        elif path.is_symlink():
            held.symlink_to(path.resolve())  # a relative link would dangle there
            path.unlink()
        else:
            _move(path, held)

    def _mend_tables(self, paths: set[Path]) -> Iterator[str]:
        links = {path for path in paths if path.is_relative_to(self.folder.linkdb)}
        # Tables within the crawldb come first, since rebuilding it reads them.
        for path in sorted(paths - links, reverse=True):
            if not table_faults(path, PREVIOUS):
                restore_previous(path)
                yield f"{path}: returned to the previous version"
            elif path == self.folder.crawldb:
                self._hold(path)
            else:
                yield self._set_aside(path)
        if links:
            self._hold(self.folder.linkdb)

    def _make_again(self) -> Iterator[str]:
        """Each of these steps can be repeated."""
        ctx, folder, held = self.ctx, self.folder, self._held
        segments = segments_in(folder.segments)
        fetched = [segment.path for segment in segments if segment.state().chunks]
        if held.crawldb.exists():
            self._salvage_crawldb(segments)
            updatedb(ctx, folder.crawldb, fetched)  # this changes no record that was salvaged
            yield f"{folder.crawldb}: rebuilt from the segments; inject the seeds again"
        yield from self._refetch_lost()
        if held.linkdb.exists():
            invertlinks(ctx, folder.linkdb, fetched, normalize=False, filter=False)
            yield f"{folder.linkdb}: made again from the segments"
        if held.index.exists() or held.indexes.exists():
            sync_index(ctx, folder.path)
            embed(ctx, folder.index, merged=[held.index, held.indexes])  # with their vectors
            yield f"{folder.index}: made again from the segments"

    def _finish(self) -> Iterator[str]:
        held = self._held.path
        if not any(held.iterdir()):
            held.rmdir()
            return
        target = self._new_damaged_path("replaced")
        target.parent.mkdir(exist_ok=True)
        held.rename(target)
        for path in sorted(target.iterdir()):
            if any(path.iterdir()):
                yield f"{self.folder.path / path.name}: set aside as {path}"

    def _salvage_crawldb(self, segments: list[Segment]) -> None:
        """Add the sound parts of the damaged crawldb to a new one, which a crawl may have begun."""
        ctx, old, new = self.ctx, CrawlDb(self._held.crawldb), CrawlDb(self.folder.crawldb)
        meta, sound = Meta(), []
        if scope := next((s.scope() for s in reversed(segments) if s.state().lists), None):
            meta.scope = scope.mode
        with suppress(NutchError):  # the manifest may be what is damaged
            snapshot = old.snapshot()
            meta = replace(snapshot.meta, absorbed={})
            parts = zip(snapshot.parts, snapshot.files, strict=True)
            sound = [path for part, path in parts if not part.file.damage(snapshot.folder)]
        with new.writing(ctx.settings, ctx.engine, create=True) as update:
            if not new.exists():
                update.meta = meta
            update.upsert(
                subquery(f"FROM {scan(sound, DATUM)} ANTI JOIN {update.scan()} USING (url)")
            )
        if old.purged.exists():
            with new.purged.writing(ctx.settings, ctx.engine, create=True) as update:
                update.upsert(scan(old.purged.snapshot().files, URL_ONLY))

    def _mend_segment(self, segment: Segment) -> str:
        if json_faults(segment):
            return self._set_aside(segment.path)
        with segment.locked():
            is_pending, state = self._reset_if_pending(segment), segment.state()
            lists_sound = not any(file.damage(segment.path / GENERATE) for file in state.lists)
            chunks = [
                chunk
                for chunk in state.chunks
                if not any(file.damage(segment.path / part) for part, file in chunk.items())
            ]
            if chunks or (is_pending and lists_sound and state.lists):
                with segment.editing() as mended:
                    if not lists_sound or (is_pending and chunks != state.chunks):
                        mended.finished = []
                    mended.lists = state.lists if lists_sound else []
                    mended.chunks = chunks
                return f"{segment.path}: dropped the damaged files"
        return self._set_aside(segment.path)

    def _reset_if_pending(self, segment: Segment) -> bool:
        """Whether it is pending. If so, the crawldb's count of its chunks would become wrong."""
        if table_faults(self.folder.crawldb, MANIFEST):
            return False
        state = segment.state()
        with CrawlDb(self.folder.crawldb).writing(self.ctx.settings, self.ctx.engine) as update:
            if applied_chunks(segment, state, update.meta.absorbed) >= len(state.chunks):
                return False
            update.meta.absorbed.pop(state.id, None)
        return True

    def _refetch_lost(self) -> Iterator[str]:
        db = CrawlDb(self.folder.crawldb)
        with db.writing(self.ctx.settings, self.ctx.engine) as update:
            lost = update.sql.store(f"FROM {lost_copies(self.folder, update.scan())}")
            cleared = ", ".join(f"{default_sql(DATUM.field(c))} AS {c}" for c in _COPY_COLUMNS)
            due = subquery(f"SELECT url, {cleared}, {self.ctx.now()} AS fetch_time FROM {lost}")
            update.update(due, *_COPY_COLUMNS, "fetch_time")
        if lost.rows:
            yield f"{lost.rows} pages have lost their stored copy, and are due again"
        if pending := pending_segments(db.path, db.snapshot().meta, self.folder.segments):
            names = ", ".join(segment.name for segment in pending)
            yield f"still to be applied, by `nutchpy crawl` or `updatedb`: {names}"


def _lacks_manifest(vectors: Path) -> bool:
    try:
        return not Manifest.read(vectors.parent)
    except NutchError:
        return True


def _move(path: Path, target: Path) -> None:
    """Refuses a folder that another command is writing."""
    with exclusive(path) if path.is_dir() else nullcontext():
        target.parent.mkdir(parents=True, exist_ok=True)
        path.rename(target)
    sync(target.parent)
