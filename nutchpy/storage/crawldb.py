"""The crawldb: one CrawlDatum for each known URL."""

from pathlib import Path

from nutchpy.model.datum import CrawlDatum
from nutchpy.model.scope import CrawlScope
from nutchpy.model.status import DB_STATUS_AFTER
from nutchpy.storage.schemas import DATUM, URL_ONLY
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import columns, default_sql
from nutchpy.storage.table import Snapshot, Table, Transaction

DATUM_COLUMNS = columns(DATUM)


class CrawlDb(Table):
    def __init__(self, path: Path) -> None:
        # Nutch scripts sometimes name the link.
        super().__init__(path.parent if path.name == "current" else path, "crawldb", DATUM)
        # URLs that `db.update.purge.*` removed, so that links do not bring them back.
        self.purged = Table(self.path / "purged", "table of purged URLs", URL_ONLY)

    def get(self, sql: Sql, url: str) -> CrawlDatum | None:
        found = self.read(lambda snapshot: list(sql.records(CrawlDatum, snapshot.rows_of(url))))
        return found[0] if found else None


def crawl_scope(sql: Sql, db: Snapshot | Transaction) -> CrawlScope | None:
    """The remembered `-scope`, around the present seeds."""
    if not (mode := db.meta.scope):
        return None
    seeds = sql.rows(f"SELECT url FROM {db.scan()} WHERE distance = 0")
    return CrawlScope.from_seeds(mode, (url for (url,) in seeds))


def db_status_sql(fetch_status: str) -> str:
    """DB_STATUS_AFTER for a column of fetch statuses; NULL where that has no entry."""
    cases = " ".join(f"WHEN {fetch:d} THEN {db:d}" for fetch, db in DB_STATUS_AFTER.items())
    return f"CASE {fetch_status} {cases} END"


def new_datum_sql(**expressions: str) -> str:
    """A select list of every column: the given SQL expressions, and defaults for the rest."""
    assert expressions.keys() <= set(DATUM.names), expressions
    return ", ".join(
        f'{expressions.get(column.name) or default_sql(column)} AS "{column.name}"'
        for column in DATUM
    )
