"""The ledger behind `export -since`: each exported row's hash, and when it last changed or went.

A row can change with no fetch, and `prune` deletes old copies, so only exports can tell what
earlier exports held. Every change is dated after all the exports that lacked it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from nutchpy.errors import StorageError
from nutchpy.storage.files import replacing
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.lock import exclusive
from nutchpy.storage.schemas import schema_of
from nutchpy.storage.sql import PARQUET, Sql
from nutchpy.storage.sqltext import Relation, quote, scan


def ledger_folder(crawl: CrawlFolder) -> Path:
    return crawl.path / "exported"


@dataclass(slots=True)
class _Entry:
    id: str
    url: str  # the page's
    hash: str | None  # None once it has gone
    changed_time: int


class Ledger:
    """Of one kind of row: `pages` or `chunks`."""

    def __init__(self, crawl: CrawlFolder, kind: str) -> None:
        self.path = ledger_folder(crawl) / f"{kind}.parquet"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Exports take turns, so that they record the crawl's states in order."""
        self.path.parent.mkdir(exist_ok=True)
        with exclusive(self.path.parent, f".{self.path.stem}.lock", wait=-1):
            yield

    def scan(self) -> Relation:
        return scan([self.path] if self.path.exists() else [], schema_of(_Entry))

    def record(self, sql: Sql, rows: Relation, dated: int, now: int) -> int:
        """Store the `id`, `url` and `hash` of all the rows there are now.

        `dated` is when the crawl last changed. Returns the time from which changes are known.
        """
        try:
            first, latest = self._times() if self.path.exists() else (None, 0)
            now = max(now, latest + 1)
            # Dating them `now` would bring them again for a TIME taken just before this export.
            changed = dated if latest < dated < now else now
            first = first or changed
            with replacing(self.path) as draft:
                sql.run(f"""
                    COPY (SELECT id, coalesce(new.url, old.url) AS url, new.hash,
                                 if(old.id IS NOT NULL AND old.hash IS NOT DISTINCT FROM new.hash,
                                    old.changed_time, {changed}::BIGINT) AS changed_time
                          FROM {rows} new FULL JOIN {self.scan()} old USING (id))
                    TO {quote(draft.absolute())} ({PARQUET}, USE_TMP_FILE false,
                        KV_METADATA {{first: '{first}', latest: '{now}'}})""")
        except (pa.ArrowException, KeyError, ValueError):
            raise StorageError(f"{self.path}: damaged; remove it, and export in full") from None
        return first

    def _times(self) -> tuple[int, int]:
        stored = pq.read_metadata(self.path).metadata or {}
        return int(stored[b"first"]), int(stored[b"latest"])
