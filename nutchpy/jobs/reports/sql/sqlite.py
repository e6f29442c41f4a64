"""Storing a query's result in a SQLite database."""

import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from typing import Any

from nutchpy.errors import InputError
from nutchpy.jobs.reports.sql.cells import as_text
from nutchpy.jobs.reports.sql.query import Result, identifier


def write_table(result: Result, path: Path) -> tuple[str, int]:
    """Replace one table, all at once, and leave any others. Returns its name and its length.

    It is named after the view that the query reads, or `result` if that is not just one.
    """
    (name,) = result.views if len(result.views) == 1 else ("result",)
    declared = ", ".join(map(_column, result.columns, result.types))
    blanks = ", ".join("?" * len(result.columns))
    is_new = not path.exists()
    try:
        with closing(sqlite3.connect(path.absolute())) as database, database:
            database.execute("BEGIN")
            database.execute(f"DROP TABLE IF EXISTS {name}")
            database.execute(f"CREATE TABLE {name} ({declared})")
            rows = (tuple(map(_stored, row)) for row in result.rows)
            count = database.executemany(f"INSERT INTO {name} VALUES ({blanks})", rows).rowcount
    except BaseException as error:
        if is_new:
            path.unlink(missing_ok=True)
        if isinstance(error, sqlite3.Error | OverflowError):
            raise InputError(f"{path}: {error}") from None
        raise
    return name, count


def _column(name: str, kind: str) -> str:
    if kind.endswith(("INT", "INTEGER")) or kind == "BOOLEAN":
        affinity = "INTEGER"
    elif kind.partition("(")[0] in ("FLOAT", "DOUBLE", "DECIMAL") and not kind.endswith("]"):
        affinity = "REAL"
    else:
        affinity = "BLOB" if kind == "BLOB" else "TEXT"
    return f"{identifier(name)} {affinity}"


def _stored(value: Any) -> Any:
    if isinstance(value, Decimal):
        return float(value)
    return value if isinstance(value, int | float | str | bytes | None) else as_text(value)
