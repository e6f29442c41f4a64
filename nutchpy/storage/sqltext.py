"""Pieces of SQL. A whole query is a `str`; what follows FROM or WHERE has a type of its own."""

import glob
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from nutchpy.model.urls import HOST_PATTERN
from nutchpy.storage.schemas import default_of

_SCALARS = {
    pa.bool_(): "BOOLEAN",
    pa.int8(): "TINYINT",
    pa.int16(): "SMALLINT",
    pa.int32(): "INTEGER",
    pa.int64(): "BIGINT",
    pa.float32(): "FLOAT",
    pa.float64(): "DOUBLE",
    pa.string(): "VARCHAR",
    pa.binary(): "BLOB",
}


@dataclass(frozen=True)
class Condition:
    """A test of one row. It prints in parentheses, so it is safe beside any operator."""

    text: str

    def __str__(self) -> str:
        return f"({self.text})"

    def __and__(self, other: "Condition") -> "Condition":
        return Condition(f"{self} AND {other}")

    def __or__(self, other: "Condition") -> "Condition":
        return Condition(f"{self} OR {other}")

    def __invert__(self) -> "Condition":
        return Condition(f"NOT {self}")


ALWAYS, NEVER = Condition("true"), Condition("false")
_FEW_FILES = 3
# The scheme, host and port of the column `url`.
SITE_SQL = "regexp_extract(url, '^[^/]*//[^/?]*')"


@dataclass(frozen=True)
class Relation:
    """Rows: a table's name or a query in parentheses. It can follow FROM or JOIN."""

    text: str

    def __str__(self) -> str:
        return self.text

    def where(self, condition: Condition) -> "Relation":
        return subquery(f"FROM {self} WHERE {condition}")


@dataclass(frozen=True)
class Counted(Relation):
    """Rows whose number is known without a query."""

    rows: int


@dataclass(frozen=True)
class _Select(Relation):
    """Takes conditions into its own WHERE: DuckDB binds every column anew in each subquery."""

    select: str
    condition: Condition | None = None

    def where(self, condition: Condition) -> Relation:
        both = self.condition & condition if self.condition else condition
        return _Select(f"({self.select} WHERE {both})", self.select, both)


def url_is(url: str) -> Condition:
    return Condition(f"url = {quote(url)}")


def subquery(query: str) -> Relation:
    return Relation(f"({query})")


def scan(
    paths: Iterable[Path], schema: pa.Schema | None = None, numbered: bool = False
) -> Relation:
    """The rows of Parquet files, with the schema's columns whether or not each file has them.

    Only scratch files may go without a `schema`, and then there must be at least one.
    `numbered` adds the columns `file_index` and `file_row_number`.
    """
    places = ("file_index", "file_row_number") if numbered else ()
    paths = list(paths)
    files = ", ".join(quote(glob.escape(str(path.absolute()))) for path in paths)
    if not files:
        assert schema is not None
        nulls = [f'NULL::{sql_type(field.type)} AS "{field.name}"' for field in schema]
        zeros = [f"0 AS {name}" for name in places]
        return subquery(f"SELECT {', '.join([*nulls, *zeros])} WHERE false")
    options = "hive_partitioning = false"
    if schema is not None and not _have_exactly(paths, schema):
        options += f", schema = {_schema_option(schema)}"
    select = f"SELECT {', '.join(['*', *places])} FROM read_parquet([{files}], {options})"
    return _Select(f"({select})", select)


def _have_exactly(paths: Sequence[Path], schema: pa.Schema) -> bool:
    """Worth asking of a few files, since a schema doubles the time that DuckDB needs to plan."""
    wanted = schema.names, schema.types  # DuckDB marks some columns as never null, which is as good
    try:
        return len(paths) <= _FEW_FILES and all(
            _stored_columns(path, path.stat().st_mtime_ns) == wanted for path in paths
        )
    except (OSError, pa.ArrowException):
        return False  # the query will say what is wrong


@lru_cache(maxsize=64)
def _stored_columns(path: Path, changed: int) -> tuple[list[str], list[pa.DataType]]:
    schema = pq.read_metadata(path).schema.to_arrow_schema()
    return schema.names, schema.types


def _schema_option(schema: pa.Schema) -> str:
    """As JSON, which DuckDB binds much faster than a map literal."""
    described = {
        column.name: {
            "name": column.name,
            "type": sql_type(column.type),
            "default_value": _default_text(column),
        }
        for column in schema
    }
    kind = "MAP(VARCHAR, STRUCT(name VARCHAR, type VARCHAR, default_value VARCHAR))"
    return f"{quote(json.dumps(described))}::JSON::{kind}"


def _default_text(column: pa.Field) -> str | None:
    default = default_of(column)
    return None if default is None else str(default)


def default_sql(column: pa.Field) -> str:
    text = _default_text(column)
    return f"{'NULL' if text is None else quote(text)}::{sql_type(column.type)}"


def quote(value: object) -> str:
    """A SQL string literal."""
    return "'" + str(value).replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def listed(values: Iterable[object]) -> str:
    """The right-hand side of `IN`, for integers or text."""
    items = (str(int(value)) if isinstance(value, int) else quote(value) for value in values)
    return f"({', '.join(items) or 'NULL'})"


def host_sql(url: str = "url") -> str:
    """The SQL twin of `host_of`. Splitting is four times as fast, and does for plain URLs."""
    authority = f"split_part({url}, '/', 3)"
    plain = "^https?://[a-z0-9.-]+"
    return f"""CASE WHEN regexp_matches({url}, '{plain}/') THEN {authority}
        WHEN regexp_matches({url}, '{plain}:[0-9]+/') THEN split_part({authority}, ':', 1)
        ELSE lower(regexp_extract({url}, {quote(HOST_PATTERN)}, 1)) END"""


@cache
def sql_type(kind: pa.DataType) -> str:
    if pa.types.is_map(kind):
        return f"MAP({sql_type(kind.key_type)}, {sql_type(kind.item_type)})"
    if pa.types.is_list(kind):
        return f"{sql_type(kind.value_type)}[]"
    return _SCALARS[kind]


def columns(schema: pa.Schema) -> str:
    return ", ".join(f'"{name}"' for name in schema.names)
