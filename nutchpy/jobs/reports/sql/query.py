"""Running a user's SELECT where it can change nothing and read only the crawl."""

import glob
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb

from nutchpy.errors import InputError
from nutchpy.jobs.context import Context
from nutchpy.jobs.nutch2.webpage import open_webpage, webpage_slices
from nutchpy.jobs.reports.sql.views import Viewed, open_views
from nutchpy.model.javatext import java_float
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.sql import Sql, open_sql, sql_budget
from nutchpy.storage.sqltext import quote

VIEWS = ("crawldb", "linkdb", "pages", "webpage")
# Other table functions read files or change the session.
_TABLE_FUNCTIONS = ("generate_series", "json_each", "json_tree", "range", "unnest")
_ONLY_SELECT = "sql is read-only: expected one SELECT, DESCRIBE, SUMMARIZE or SHOW statement"
# Rows can hold whole pages.
_BATCH_ROWS = 64


@dataclass(frozen=True)
class Result:
    """`rows` can be read once, and only while the query is open."""

    columns: list[str]
    types: list[str]
    rows: Iterator[tuple[Any, ...]]
    views: set[str]  # those that the query names


@contextmanager
def query(ctx: Context, crawl: Path, statement: str) -> Iterator[Result]:
    with _session(ctx, crawl) as (sql, _), _blaming_the_query():
        yield _result(sql, statement, _checked(sql, statement))


@contextmanager
def whole_webpage(ctx: Context, crawl: Path, columns: str = "*") -> Iterator[Result]:
    """Every row, in no order, in memory that does not grow with the crawl."""
    with _session(ctx, crawl) as (sql, viewed):
        slices = webpage_slices(sql, viewed)
        results = (_result(sql, f"SELECT {columns} FROM {part}", {"webpage"}) for part in slices)
        first = next(results)
        yield replace(first, rows=(row for part in chain([first], results) for row in part.rows))


@contextmanager
def _session(ctx: Context, crawl: Path) -> Iterator[tuple[Sql, Viewed]]:
    with open_sql(sql_budget(ctx.settings)) as sql:
        viewed = open_views(sql, CrawlFolder(crawl))
        open_webpage(sql, viewed)
        _confine(sql, viewed.files)
        yield sql, viewed


def _result(sql: Sql, statement: str, views: set[str]) -> Result:
    cursor = sql.connection.execute(statement)
    names, types, *_ = zip(*cursor.description, strict=True)
    kinds = list(map(str, types))
    return Result(_distinct(names), kinds, _rows(cursor, kinds), views)


def _confine(sql: Sql, files: list[Path]) -> None:
    paths = {str(path.absolute()) for path in files}
    allowed = ", ".join(map(quote, paths | set(map(glob.escape, paths))))
    sql.run(f"""
        SET preserve_insertion_order = true;
        -- DuckDB takes all strings for short, and would store a join's bodies, not stream them.
        SET disabled_optimizers = 'build_side_probe_side';
        SET old_implicit_casting = true; -- as in MySQL, LIKE takes maps and numbers
        SET allowed_paths = [{allowed}];
        SET enable_external_access = false;
        SET lock_configuration = true""")


def _checked(sql: Sql, statement: str) -> set[str]:
    """Refuse all but a plain query. Returns the views that it names."""
    kinds = [parsed.type for parsed in sql.connection.extract_statements(statement)]
    if kinds != [duckdb.StatementType.SELECT]:
        raise InputError(_ONLY_SELECT)
    nodes: list[dict[str, Any]] = []
    json.loads(sql.value(f"SELECT json_serialize_sql({quote(statement)})"), object_hook=_to(nodes))
    if nodes[-1]["error"]:
        raise InputError(_ONLY_SELECT)
    for node in nodes:
        if node.get("type") == "TABLE_FUNCTION":
            name = node["function"].get("function_name", "")
            if name.lower() not in _TABLE_FUNCTIONS:
                raise InputError(f"sql reads only {', '.join(VIEWS)}; {name}() is not allowed")
    return {str(node.get("table_name")).lower() for node in nodes} & set(VIEWS)


def _to(nodes: list[dict[str, Any]]) -> Any:
    """A hook for `json.loads` that notes each object, the outermost last."""

    def note(node: dict[str, Any]) -> dict[str, Any]:
        nodes.append(node)
        return node

    return note


@contextmanager
def _blaming_the_query() -> Iterator[None]:
    try:
        yield
    except (duckdb.IOException, duckdb.OutOfMemoryException):
        raise
    except duckdb.Error as error:
        cause = " ".join(str(error).partition("\n\n")[0].split())
        if isinstance(error, duckdb.CatalogException) and "Table with name" in cause:
            # DuckDB's own guess is usually one of its system tables.
            cause = f"{cause.partition(' Did you mean')[0]} The views are {', '.join(VIEWS)}"
        raise InputError(cause) from None


def _distinct(names: tuple[str, ...]) -> list[str]:
    """JSON and SQLite cannot hold two columns of one name."""
    taken: dict[str, str] = {}
    for name in names:
        while name.lower() in taken:
            name += "_"
        taken[name.lower()] = name
    return list(taken.values())


def _rows(cursor: duckdb.DuckDBPyConnection, types: list[str]) -> Iterator[tuple[Any, ...]]:
    """With scores as dumps show them: 0.1, not 0.10000000149."""
    singles = {place for place, kind in enumerate(types) if kind == "FLOAT"}
    while rows := cursor.fetchmany(_BATCH_ROWS):
        for row in rows:
            yield tuple(
                float(java_float(cell)) if place in singles and cell is not None else cell
                for place, cell in enumerate(row)
            )
