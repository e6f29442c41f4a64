"""Records to and from Parquet files."""

from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from operator import attrgetter
from pathlib import Path
from typing import Any, Generic, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from nutchpy.errors import StorageError
from nutchpy.storage.files import StoredFile
from nutchpy.storage.schemas import default_of, schema_of
from nutchpy.storage.sqltext import Counted, scan

T = TypeVar("T")

# Bulky and never repeated, so dictionaries and statistics would only cost time.
_BULK_COLUMNS = ("body", "text")


def to_table(records: Sequence[object], schema: pa.Schema) -> pa.Table:
    """Each column is the records' attribute of that name."""
    arrays = [_array(list(map(attrgetter(field.name), records)), field) for field in schema]
    return pa.Table.from_arrays(arrays, schema=schema)


def _array(items: list[Any], field: pa.Field) -> pa.Array:
    if field.type != pa.binary() or None in items:
        return pa.array(items, field.type)
    # Bodies: Arrow's builder would copy them several times as it grew, and hold the GIL meanwhile.
    offsets = pa.array([0, *accumulate(map(len, items))], pa.int32()).buffers()[1]
    return pa.Array.from_buffers(
        field.type, len(items), [None, offsets, pa.py_buffer(b"".join(items))]
    )


def write_records(path: Path, records: Sequence[object], schema: pa.Schema) -> StoredFile:
    """Write a finished part, sorted by URL."""
    write_table(path, to_table(sorted(records, key=attrgetter("url")), schema))
    return StoredFile.seal(path, len(records))


def write_table(path: Path, table: pa.Table) -> None:
    bulky = any(name in _BULK_COLUMNS for name in table.schema.names)
    try:
        pq.write_table(
            table,
            path,
            compression="zstd",
            compression_level=1,
            use_dictionary=not bulky,
            write_statistics=["url"],
            store_schema=False,
        )
    except OSError as error:
        raise StorageError(f"{path}: cannot write: {error.strerror or error}") from error


def read_records(
    path: Path, record: type[T], batch_rows: int = 1024, skip: Collection[str] = ()
) -> Iterator[T]:
    """Stream instances of a dataclass. The fields in `skip` are left at their defaults."""
    for batch in read_batches(path, schema_of(record), batch_rows, skip):
        yield from map(record, *map(values, batch.columns))


def values(column: pa.Array) -> list[Any]:
    """A column as Python values, with maps as dicts."""
    if column.null_count == len(column):
        return [None] * len(column)
    items: list[Any] = column.to_pylist()
    if pa.types.is_map(column.type):
        return [dict(pairs or ()) for pairs in items]
    return items


def read_batches(
    path: Path, schema: pa.Schema, batch_rows: int, skip: Collection[str] = ()
) -> Iterator[pa.RecordBatch]:
    """Batches with the schema's columns. Those that the file lacks hold their defaults."""
    try:
        with pq.ParquetFile(path) as file:
            stored = set(file.schema_arrow.names).difference(skip)
            names = [name for name in schema.names if name in stored]
            for batch in file.iter_batches(batch_rows, columns=names, use_threads=False):
                arrays = [
                    batch.column(column.name) if column.name in stored else _filler(column, batch)
                    for column in schema
                ]
                yield pa.RecordBatch.from_arrays(arrays, schema.names)
    except (pa.ArrowException, OSError) as error:
        raise _unreadable(path, error) from error


def _filler(column: pa.Field, batch: pa.RecordBatch) -> pa.Array:
    return pa.repeat(pa.scalar(default_of(column), column.type), batch.num_rows)


def has_values(path: Path, name: str) -> bool:
    """Whether a column of text is anything but null."""
    batches = read_batches(path, pa.schema([(name, pa.string())]), 65_536)
    return any(batch.column(name).null_count < batch.num_rows for batch in batches)


def column_bytes(path: Path, name: str) -> int:
    """A column's size before compression, from the file's footer alone."""
    try:
        footer = pq.read_metadata(path)
    except (pa.ArrowException, OSError) as error:
        raise _unreadable(path, error) from error
    groups = map(footer.row_group, range(footer.num_row_groups))
    place = footer.schema.names.index(name)
    return sum(group.column(place).total_uncompressed_size for group in groups)


def _unreadable(path: Path, error: Exception) -> StorageError:
    cause = str(error).splitlines()[0]
    return StorageError(f"{path}: {cause}; `nutchpy check` names damaged files")


class Staging(Generic[T]):
    """Collects any number of records in files named after `stem`, with only a batch in memory."""

    def __init__(self, stem: Path, record: type[T], batch_rows: int = 20_000) -> None:
        self._stem = stem
        self._schema = schema_of(record)
        self._batch_rows = batch_rows
        self._batch: list[T] = []
        self._paths: list[Path] = []
        self.count = 0

    def add(self, record: T) -> None:
        self._batch.append(record)
        self.count += 1
        if len(self._batch) >= self._batch_rows:
            self._flush()

    def finish(self) -> Counted:
        """All that was added."""
        self._flush()
        # The files have the schema's columns, and DuckDB plans faster if it is not told so.
        return Counted(str(scan(self._paths, None if self._paths else self._schema)), self.count)

    def _flush(self) -> None:
        if self._batch:
            self._paths.append(Path(f"{self._stem}-{len(self._paths)}.parquet"))
            write_table(self._paths[-1], to_table(self._batch, self._schema))
            self._batch = []
