"""DuckDB sessions that keep to a memory budget and spill to disk."""

import errno
import itertools
import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import duckdb

from nutchpy.config.options.engine import MEMORY_MB
from nutchpy.config.settings import Settings
from nutchpy.engine.base import usable_cores
from nutchpy.errors import StorageError
from nutchpy.storage.connections import USE_SESSION, connected
from nutchpy.storage.schemas import schema_of
from nutchpy.storage.sqltext import Counted, Relation, columns, quote, scan

T = TypeVar("T")

_BATCH_ROWS = 4096
PARQUET = "FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1"
# DuckDB gives an errno only as the system's text for it, at the end of its message.
_WRITE_FAILURES = tuple(
    f": {os.strerror(code)}" for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
)


class OutOfMemoryError(StorageError):
    """A query needed more than its session's budget. The session can go on."""


@dataclass(frozen=True)
class TempTable(Counted):
    """A result that lasts as long as its session."""


class Sql:
    """One connection. `scratch` is a folder for files that last no longer than the session."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, scratch: Path) -> None:
        self.connection = connection
        self.scratch = scratch
        self._numbers = itertools.count()

    def run(self, statement: str) -> None:
        with _as_storage_errors():
            self.connection.execute(statement)

    def store(self, query: str) -> TempTable:
        """Run a query once, for a result that is needed several times."""
        name = f"_stored_{next(self._numbers)}"
        return TempTable(name, int(self.value(f"CREATE TABLE {name} AS {query}")))

    def drop(self, *tables: TempTable) -> None:
        """Free their memory before the session ends."""
        if tables:
            self.run("".join(f"DROP TABLE {table};" for table in tables))

    def view(self, name: str, source: Relation) -> None:
        """Give rows a name that a user's own query can use."""
        self.run(f"CREATE OR REPLACE VIEW {name} AS FROM {source}")

    def all(self, query: str) -> list[tuple[Any, ...]]:
        with _as_storage_errors():
            return self.connection.execute(query).fetchall()

    def value(self, query: str) -> Any:
        return self.all(query)[0][0]

    def count(self, rows: Relation) -> int:
        return int(self.value(f"SELECT count(*) FROM {rows}"))

    def has_rows(self, rows: Relation) -> bool:
        return bool(self.all(f"SELECT 1 FROM {rows} LIMIT 1"))

    def rows(self, query: str, batch: int = _BATCH_ROWS) -> Iterator[tuple[Any, ...]]:
        """Stream the result. Other statements may run meanwhile."""
        with _as_storage_errors(), self.connection.cursor() as cursor:
            cursor.execute(USE_SESSION).execute(query)
            while rows := cursor.fetchmany(batch):
                yield from rows

    def records(
        self, record: type[T], rows: Relation, order_by: str = "", batch: int = _BATCH_ROWS
    ) -> Iterator[T]:
        """Stream instances of a dataclass, from the columns that are named after its fields."""
        order = f" ORDER BY {order_by}" if order_by else ""
        query = f"SELECT {columns(schema_of(record))} FROM {rows}{order}"
        return itertools.starmap(record, self.rows(query, batch))

    def copy(self, query: str, path: Path) -> int:
        """Write one Parquet file. Returns the number of rows."""
        target = quote(path.absolute())
        return int(self.value(f"COPY ({query}) TO {target} ({PARQUET}, USE_TMP_FILE false)"))

    def share(self, query: str) -> Relation:
        """Like `store`, but in a scratch file, which other sessions and processes can read."""
        path = self.scratch_path().with_suffix(".parquet")
        self.copy(query, path)
        return scan([path])

    def scatter(self, query: str, column: str) -> dict[int, list[Path]]:
        """Write the rows to scratch files by the value of an integer column, which is left out."""
        folder = self.scratch_path()
        self.run(f"COPY ({query}) TO {quote(folder)} (FORMAT parquet, PARTITION_BY ({column}))")
        return {
            int(group.name.partition("=")[2]): sorted(group.iterdir())
            for group in folder.glob(f"{column}=*")
        }

    def scratch_path(self) -> Path:
        """An unused name in the scratch folder."""
        return self.scratch.absolute() / uuid.uuid4().hex


def sql_budget(settings: Settings, sharers: int = 1) -> int:
    """Megabytes for one session. DuckDB overshoots its limit, and Python needs room too."""
    return max(128, settings[MEMORY_MB] * 2 // 5 // sharers)


@contextmanager
def open_sql(
    megabytes: int, near: Path | None = None, threads: int | None = None, reusable: bool = True
) -> Iterator[Sql]:
    """A session whose scratch folder lies in `near`, or else with the system's temporary files.

    A caller that changes a DuckDB setting must say that the connection is not `reusable`.
    """
    with (
        tempfile.TemporaryDirectory(prefix="nutchpy-", dir=near) as scratch,
        sql_in(Path(scratch), megabytes, threads, reusable) as sql,
    ):
        yield sql


@contextmanager
def sql_in(
    scratch: Path, megabytes: int, threads: int | None = None, reusable: bool = True
) -> Iterator[Sql]:
    """Like `open_sql`, with a scratch folder that the caller makes and removes."""
    options = {
        "memory_limit": quote(f"{megabytes}MB"),
        "temp_directory": quote((scratch / "spill").absolute()),
        # Each thread needs working memory of its own, so many cores can exhaust a small budget.
        "threads": str(max(1, min(threads or usable_cores(), megabytes // 128))),
    }
    with _as_storage_errors(), connected(options, reusable) as connection:
        yield Sql(connection, scratch)


@contextmanager
def _as_storage_errors() -> Iterator[None]:
    """A mistake in our own SQL is a bug, and passes through as it is."""
    try:
        yield
    except duckdb.Error as error:
        is_bug = isinstance(error, duckdb.ProgrammingError | duckdb.DataError)
        if is_bug and not isinstance(error, duckdb.InvalidInputException):
            raise
        cause = str(error).splitlines()[0]
        if isinstance(error, duckdb.OutOfMemoryException):
            raise OutOfMemoryError(f"{cause}; raise {MEMORY_MB.name} or free some disk") from error
        if cause.endswith(_WRITE_FAILURES):
            advice = "what was stored before is unchanged"
        else:
            advice = "`nutchpy check` names damaged files"
        raise StorageError(f"{cause}; {advice}") from error
