"""Which part holds a URL, and rewriting only the parts that changes fall in.

A URL's key is the start of its host's MD5 followed by the URL. Each part holds a range of keys,
so a host stays together unless it alone is too big, and a part that outgrows its size is split.
"""

import hashlib
import uuid
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from nutchpy.model.urls import host_of
from nutchpy.storage.files import StoredFile
from nutchpy.storage.schemas import with_host
from nutchpy.storage.sql import OutOfMemoryError, Sql, open_sql
from nutchpy.storage.sqltext import (
    ALWAYS,
    Condition,
    Counted,
    Relation,
    host_sql,
    quote,
    scan,
    sql_type,
    subquery,
)

# The name by which a merge query knows the rows that a part had.
OLD = Relation("old")
_HASH_DIGITS = 8
_SAMPLES_PER_PART = 200
_NOT_WORTH_STORING = 5_000  # rows, whose keys are quicker to work out again


@dataclass(frozen=True)
class Part:
    low: str  # its first key; it ends where the next part begins
    file: StoredFile


def key_of(url: str) -> str:
    digest = hashlib.md5(host_of(url).encode(), usedforsecurity=False).hexdigest()
    return digest[:_HASH_DIGITS] + url


def key_sql(host: str) -> str:
    return f"left(md5({host}), {_HASH_DIGITS}) || url"


def range_number_sql(lows: Sequence[str], first: int = 0) -> str:
    """A binary search for the range that the column `_key` falls in."""
    if len(lows) == 1:
        return f"{first}::INTEGER"
    middle = len(lows) // 2
    below = range_number_sql(lows[:middle], first)
    above = range_number_sql(lows[middle:], first + middle)
    return f"CASE WHEN _key < {quote(lows[middle])} THEN {below} ELSE {above} END"


@dataclass(frozen=True)
class Range:
    low: str
    high: str | None
    source: int  # the number of the old part that it comes from
    whole: bool  # whether it is all of that part


@dataclass(frozen=True)
class Changes:
    """Rows that are on their way into a table."""

    plain: Relation
    keyed: Counted  # the same, each with its key in the column `_key`

    @classmethod
    def of(cls, sql: Sql, rows: Relation) -> "Changes":
        keyed = f"SELECT *, {key_sql(host_sql())} AS _key FROM {rows}"
        if isinstance(rows, Counted) and rows.rows <= _NOT_WORTH_STORING:
            return cls(rows, Counted(f"({keyed})", rows.rows))
        stored = sql.store(keyed)
        return cls(subquery(f"SELECT * EXCLUDE (_key) FROM {stored}"), stored)


def plan_ranges(
    sql: Sql, parts: Sequence[Part], paths: Sequence[Path], changes: Sequence[Counted], size: int
) -> list[Range]:
    """The parts' ranges, split where the keyed `changes` could take one past twice `size`."""
    keys = subquery(" UNION ALL ".join(f"SELECT _key FROM {table}" for table in changes))
    lows = [part.low for part in parts]
    if len(parts) > 1:
        incoming = dict(
            sql.all(f"SELECT {range_number_sql(lows)}, count(*) FROM {keys} GROUP BY 1")
        )
    else:
        incoming = {0: sum(table.rows for table in changes)}
    ranges = []
    for number, (part, high) in enumerate(zip(parts, [*lows[1:], None], strict=True)):
        cuts = []
        if incoming.get(number) and part.file.rows + incoming[number] > 2 * size:
            cuts = _cuts(sql, paths[number], keys, part.low, high, size)
        bounds = zip([part.low, *cuts], [*cuts, high], strict=True)
        ranges += [Range(low, end, number, whole=not cuts) for low, end in bounds]
    return ranges


def _within(key: str, low: str, high: str | None) -> Condition:
    return Condition(f"{key} >= {quote(low)}" + (f" AND {key} < {quote(high)}" if high else ""))


def _cuts(sql: Sql, path: Path, keys: Relation, low: str, high: str | None, size: int) -> list[str]:
    step = min(size, _SAMPLES_PER_PART)
    sample = sql.all(f"""
        SELECT _key FROM (
            SELECT {key_sql("host")} AS _key FROM {scan([path])}
            UNION ALL SELECT _key FROM {keys} WHERE {_within("_key", low, high)})
        WHERE random() < {step / size} ORDER BY _key""")
    cuts = [low]
    for number in range(step, len(sample) - step // 2, step):
        (key,), (earlier,) = sample[number], sample[number - step // 2 - 1]
        host_start = key[:_HASH_DIGITS]
        cut = key if earlier.startswith(host_start) else host_start
        if cut > cuts[-1]:
            cuts.append(cut)
    return cuts[1:]


@dataclass(frozen=True)
class Rewrite:
    """One range's work. It needs only the shared folder, so it can run on any machine."""

    span: Range
    old: Path
    merge: str  # a query over OLD and the relations in `inputs`
    inputs: dict[Relation, Relation]  # the rows behind each name that `merge` uses
    schema: pa.Schema
    order: str
    folder: Path
    megabytes: int

    def __call__(self) -> Part:
        with open_sql(self.megabytes, self.folder, threads=1) as sql:
            return self.run(sql)

    def run(self, sql: Sql) -> Part:
        span = self.span
        inside = ALWAYS if span.whole else _within(key_sql("host"), span.low, span.high)
        stored = scan([self.old], with_host(self.schema)).where(inside)
        sources = {OLD: subquery(f"SELECT * EXCLUDE (host) FROM {stored}"), **self.inputs}
        named = ", ".join(f"{name} AS NOT MATERIALIZED (FROM {s})" for name, s in sources.items())
        query = f"WITH {named} SELECT {stored_columns(self.schema)} FROM ({self.merge})"
        path = self.folder / new_part_name()
        try:
            rows = sql.copy(f"{query} ORDER BY {self.order}", path)
        except OutOfMemoryError:  # slower, but the joins and the sort each get all of it
            rows = sql.copy(f"FROM {sql.share(query)} ORDER BY {self.order}", path)
        return Part(span.low, StoredFile.seal(path, rows))


def stored_columns(schema: pa.Schema) -> str:
    typed = (f'"{field.name}"::{sql_type(field.type)} AS "{field.name}"' for field in schema)
    return f"{', '.join(typed)}, {host_sql()} AS host"


def new_part_name() -> str:
    return f"part-{uuid.uuid4().hex[:12]}.parquet"


def route_changes(
    sql: Sql, changes: Sequence[Counted], ranges: Sequence[Range], also: Collection[int]
) -> dict[int, list[Relation]]:
    """For each range to rewrite, its share of each of the keyed `changes`."""
    number = range_number_sql([span.low for span in ranges])
    shares = [
        sql.scatter(f"SELECT * EXCLUDE (_key), {number} AS _range FROM {table}", "_range")
        for table in changes
    ]
    forced = {i for i, span in enumerate(ranges) if span.source in also or not span.whole}
    routed: dict[int, list[Relation]] = {i: [] for i in sorted(forced.union(*shares))}
    for table, files in zip(changes, shares, strict=True):
        rows = {index: scan(paths) for index, paths in files.items()}
        if without := routed.keys() - files.keys():
            nothing = sql.share(f"SELECT * EXCLUDE (_key) FROM {table} LIMIT 0")
            rows |= dict.fromkeys(without, nothing)
        for index, inputs in routed.items():
            inputs.append(rows[index])
    return routed
