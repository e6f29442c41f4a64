"""A table keyed by URL: immutable Parquet parts, and a manifest whose replacement is the commit."""

import bisect
import copy
import re
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TypeVar

import pyarrow as pa

from nutchpy.config.options.db import PRESERVE_BACKUP
from nutchpy.config.options.engine import PART_ROWS
from nutchpy.config.settings import Settings
from nutchpy.engine.base import Engine
from nutchpy.errors import InputError, StorageError
from nutchpy.storage import partitions
from nutchpy.storage.files import MANIFEST, StoredFile, read_manifest, sync, write_manifest
from nutchpy.storage.lock import exclusive, exclusive_creating
from nutchpy.storage.meta import Meta
from nutchpy.storage.partitions import Part
from nutchpy.storage.records import write_table
from nutchpy.storage.rereading import reread_after_commit
from nutchpy.storage.schemas import with_host
from nutchpy.storage.sql import Sql, TempTable, sql_budget, sql_in
from nutchpy.storage.sqltext import Condition, Relation, scan, url_is

T = TypeVar("T")

PREVIOUS = "manifest.previous.json"
_WORK = ".work"
_FIRST_VERSION = "v000001"
_VERSION = re.compile(r"v\d{6,}")


@dataclass(frozen=True)
class Snapshot:
    """One version of a table. Its files last until two more versions have been committed."""

    path: Path
    version: int
    parts: tuple[Part, ...]
    meta: Meta
    schema: pa.Schema

    @property
    def folder(self) -> Path:
        return self.path / f"v{self.version:06}"

    @property
    def files(self) -> list[Path]:
        return [self.folder / part.file.name for part in self.parts]

    @property
    def rows(self) -> int:
        return sum(part.file.rows for part in self.parts)

    def scan(self) -> Relation:
        """Every row, with the schema's columns and `host`."""
        return scan(self.files, with_host(self.schema))

    def rows_of(self, url: str) -> Relation:
        """One URL's rows. Only the part that would hold them is read."""
        lows = [part.low for part in self.parts]
        file = self.files[bisect.bisect_right(lows, partitions.key_of(url)) - 1]
        return scan([file], with_host(self.schema)).where(url_is(url))

    def damage(self) -> list[str]:
        return [fault for part in self.parts if (fault := part.file.damage(self.folder))]


class Table:
    def __init__(self, path: Path, kind: str, schema: pa.Schema, order: str = "url") -> None:
        self.path = path
        self.kind = kind
        self.schema = schema
        self.order = order

    def exists(self) -> bool:
        return (self.path / MANIFEST).is_file()

    def require(self) -> None:
        """Raise unless this is a table of the right kind, in a format that can be read."""
        self.snapshot()

    def snapshot(self, manifest: str = MANIFEST) -> Snapshot:
        stored = read_manifest(self.path / manifest, self.kind)
        try:
            parts = tuple(Part(part["low"], StoredFile(**part["file"])) for part in stored["parts"])
            meta = Meta.from_json(stored["meta"])
            return Snapshot(self.path, stored["version"], parts, meta, self.schema)
        except (KeyError, TypeError, AttributeError):
            raise StorageError(f"{self.path / manifest}: damaged; run `nutchpy check`") from None

    def read(self, reader: Callable[[Snapshot], T]) -> T:
        """Run `reader`, and again on the newest version if writers removed the one it had."""
        return reread_after_commit(lambda: reader(self.snapshot()), lambda: self.snapshot().version)

    @contextmanager
    def writing(
        self, settings: Settings, engine: Engine, create: bool = False
    ) -> Iterator["Transaction"]:
        """Lock the table. What the block changes is published, all at once, on a clean exit."""
        if self.exists() or not create:
            self.require()
        elif self.path.exists() and not self._is_vacant():
            raise InputError(f"{self.path}: not a {self.kind}, and not an empty folder")
        with exclusive_creating(self.path):
            work = self.path / _WORK
            shutil.rmtree(work, ignore_errors=True)
            work.mkdir()
            try:
                with sql_in(work, sql_budget(settings)) as sql:
                    transaction = Transaction(self, settings, engine, sql, work)
                    yield transaction
                    self._commit(transaction)
                self._tidy(settings[PRESERVE_BACKUP])
            finally:
                shutil.rmtree(work, ignore_errors=True)
                if not self.exists():
                    shutil.rmtree(self.path / _FIRST_VERSION, ignore_errors=True)

    def restore_previous(self) -> None:
        with exclusive(self.path):
            self._write(self.snapshot(PREVIOUS))
            (self.path / PREVIOUS).unlink()
            self._tidy(link_old=False)

    def _is_vacant(self) -> bool:
        """Whether the folder is empty, apart from what a killed first commit may have left."""
        if not self.path.is_dir():
            return False
        names = (entry.name for entry in self.path.iterdir())
        return all(name.startswith(".") or name == _FIRST_VERSION for name in names)

    def _commit(self, transaction: "Transaction") -> None:
        before = transaction.before
        after = replace(before, parts=tuple(transaction.parts), meta=transaction.meta)
        if after.parts != before.parts or not self.exists():
            after = replace(after, version=before.version + 1)
            shutil.rmtree(after.folder, ignore_errors=True)
            after.folder.mkdir()
            for source, target in zip(transaction.files, after.files, strict=True):
                _link_or_copy(source, target)
            sync(after.folder)
            if self.exists():
                self._keep_as_previous()
        elif after.meta == before.meta:
            return
        self._write(after)

    def _keep_as_previous(self) -> None:
        """The manifest is on the disk already, and the commit will sync this second name."""
        temporary = self.path / _WORK / PREVIOUS
        _link_or_copy(self.path / MANIFEST, temporary)
        temporary.replace(self.path / PREVIOUS)

    def _write(self, snapshot: Snapshot) -> None:
        parts = [asdict(part) for part in snapshot.parts]
        content = {"version": snapshot.version, "parts": parts, "meta": snapshot.meta.to_json()}
        write_manifest(self.path / MANIFEST, self.kind, content)

    def _tidy(self, link_old: bool) -> None:
        current = self.snapshot()
        previous = replace(current, version=current.version - 1).folder
        _point(self.path / "current", current.folder)
        _point(self.path / "old", previous if link_old and previous.exists() else None)
        for entry in self.path.iterdir():
            if _VERSION.fullmatch(entry.name) and entry not in (current.folder, previous):
                shutil.rmtree(entry)


class Transaction:
    """Changes to a locked table. `meta` may be edited freely; it is committed with the rows."""

    def __init__(
        self, table: Table, settings: Settings, engine: Engine, sql: Sql, work: Path
    ) -> None:
        self.sql = sql
        self._table = table
        self._settings = settings
        self._engine = engine
        self._work = work.absolute()
        self.before = table.snapshot() if table.exists() else self._blank()
        self.meta = copy.deepcopy(self.before.meta)
        self.parts = list(self.before.parts)

    @property
    def files(self) -> list[Path]:
        kept = {part.file.name for part in self.before.parts if self.before.version}
        folder = self.before.folder.absolute()
        names = (part.file.name for part in self.parts)
        return [(folder if name in kept else self._work) / name for name in names]

    @property
    def rows(self) -> int:
        return sum(part.file.rows for part in self.parts)

    def scan(self) -> Relation:
        """As `Snapshot.scan`, with the changes made so far."""
        return scan(self.files, with_host(self._table.schema))

    def parts_with(self, condition: Condition) -> list[int]:
        """The numbers of the parts that hold a row which meets the condition."""
        rows = scan(self.files, with_host(self._table.schema), numbered=True).where(condition)
        return [number for (number,) in self.sql.all(f"SELECT DISTINCT file_index FROM {rows}")]

    def rewrite(
        self,
        merge: Callable[..., str],
        *changes: Relation,
        also: Collection[int] = (),
        whole: Sequence[Relation] = (),
    ) -> None:
        """Rewrite each part that a row of `changes` falls in, by its column `url`.

        `merge(old, *changes, *whole)` returns the query for a part's new rows. It is given that
        part's rows, its share of each of `changes`, and all of each of `whole`. `also` numbers
        more parts to rewrite.
        """
        sql, files = self.sql, self.files
        incoming = [partitions.Changes.of(sql, rows) for rows in changes]
        keyed = [rows.keyed for rows in incoming]
        if not also and not any(rows.rows for rows in keyed):
            return
        ranges = partitions.plan_ranges(sql, self.parts, files, keyed, self._settings[PART_ROWS])
        if len(ranges) == 1 and self._engine.is_local:
            # There is nothing to share out, and the work stays in this session.
            routed, shared = {0: [rows.plain for rows in incoming]}, list(whole)
        else:
            shared = [sql.share(f"FROM {rows}") for rows in whole]
            routed = partitions.route_changes(sql, keyed, ranges, also)
            sql.drop(*(k for k in keyed if isinstance(k, TempTable)))
        names = [Relation(f"_input_{number}") for number in range(len(changes) + len(whole))]
        query, table = merge(partitions.OLD, *names), self._table
        rewrites = [
            partitions.Rewrite(
                ranges[index],
                files[ranges[index].source],
                query,
                dict(zip(names, [*shares, *shared], strict=True)),
                table.schema,
                table.order,
                self._work,
                sql_budget(self._settings, self._engine.slots),
            )
            for index, shares in routed.items()
        ]
        alone = len(rewrites) == 1 and self._engine.is_local
        done = [rewrites[0].run(sql)] if alone else self._engine.run_all(rewrites)
        written = dict(zip(routed, done, strict=True))
        parts = [written.get(i) or self.parts[span.source] for i, span in enumerate(ranges)]
        self.parts = [part for part in parts if part.file.rows] or parts[:1]
        self.parts[0] = replace(self.parts[0], low="")

    def upsert(self, rows: Relation) -> None:
        """Store the rows in place of any with the same URL."""
        self.rewrite(
            lambda old, new: f"FROM {old} ANTI JOIN {new} USING (url) UNION ALL BY NAME FROM {new}",
            rows,
        )

    def replace(self, rows: Relation) -> None:
        """Store the rows in place of all that there were."""
        self.rewrite(lambda old, new: f"FROM {new}", rows, also=range(len(self.parts)))

    def delete(self, urls: Relation) -> None:
        self.rewrite(lambda old, gone: f"FROM {old} ANTI JOIN {gone} USING (url)", urls)

    def update(self, changes: Relation, *names: str) -> None:
        """In the rows that exist, set the named columns to those of `changes` for the same URL."""
        values = ", ".join(f'if(c.url IS NULL, o."{n}", c."{n}") AS "{n}"' for n in names)
        self.rewrite(
            lambda old, new: (
                f"SELECT o.* REPLACE ({values}) FROM {old} o LEFT JOIN {new} c USING (url)"
            ),
            changes,
        )

    def _blank(self) -> Snapshot:
        path = self._work / partitions.new_part_name()
        write_table(path, with_host(self._table.schema).empty_table())
        return Snapshot(
            self._table.path, 0, (Part("", StoredFile.seal(path, 0)),), Meta(), self._table.schema
        )


def _link_or_copy(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:
        # Some file systems have no hard links.
        shutil.copyfile(source, target)
        sync(target)


def _point(link: Path, folder: Path | None) -> None:
    """Make `link` a relative link to its sibling `folder`, with no moment when it is absent."""
    if link.is_dir() and not link.is_symlink():
        shutil.rmtree(link)  # a copy of the crawl followed the link
    if folder is None:
        link.unlink(missing_ok=True)
    elif not link.is_symlink() or link.readlink().name != folder.name:
        temporary = link.with_name(f".{link.name}.tmp")
        temporary.unlink(missing_ok=True)
        # The link is a convenience, and some file systems have none.
        with suppress(OSError):
            temporary.symlink_to(folder.name)
            temporary.replace(link)
