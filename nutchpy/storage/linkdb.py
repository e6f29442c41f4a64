"""The linkdb: one row for each distinct (url, from_url, anchor)."""

from pathlib import Path

from nutchpy.storage.schemas import INLINK, LINK_SOURCE
from nutchpy.storage.sql import Sql
from nutchpy.storage.table import Snapshot, Table


class LinkDb(Table):
    def __init__(self, path: Path) -> None:
        path = path.parent if path.name == "current" else path
        super().__init__(path, "linkdb", INLINK, order="url, from_url, anchor")
        # When each page's links were fetched, so that an old segment cannot bring back old links.
        self.sources = Table(path / "sources", "link source table", LINK_SOURCE)

    def inlinks(self, sql: Sql, url: str) -> list[tuple[str, str]]:
        """Pairs of the linking URL and its anchor."""

        def look_up(snapshot: Snapshot) -> list[tuple[str, str]]:
            return sql.all(f"SELECT from_url, anchor FROM {snapshot.rows_of(url)} ORDER BY ALL")

        return self.read(look_up)
