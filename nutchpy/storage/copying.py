"""Copying chosen fetches out of segments' chunks into the chunks of a new segment."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from nutchpy.errors import StorageError
from nutchpy.storage.chunks import new_chunk_name
from nutchpy.storage.files import StoredFile, sync
from nutchpy.storage.records import read_batches, read_records, write_table
from nutchpy.storage.segment import FETCH, PARSE, SCHEMAS, Chunk, Segment
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import Relation, scan, subquery

Source = tuple[Segment, Chunk]
# By a fetch's URL and time.
_NewUrls = dict[tuple[str, int], str]

_CHUNK_BYTES = 16 << 20
_CHUNK_ROWS = 5_000
_BATCH_ROWS = 64
_KEY = ["url", "fetch_time"]


@dataclass(slots=True)
class _Copy:
    url: str
    fetch_time: int
    new_url: str


def scan_sources(part: str, sources: Sequence[Source]) -> Relation:
    """One part of the chunks. The added column `source` is a place in `sources`."""
    numbers = [number for number, (_, chunk) in enumerate(sources) if part in chunk]
    paths = (sources[number][0].file(part, sources[number][1]) for number in numbers)
    source = f"({numbers}::INTEGER[])[file_index::INTEGER + 1] AS source"
    stored = scan(paths, SCHEMAS[part], numbered=True)
    return subquery(f"SELECT * EXCLUDE (file_index, file_row_number), {source} FROM {stored}")


def copy_fetches(
    sql: Sql, sources: Sequence[Source], wanted: Relation, draft: Segment, url: str = "url"
) -> None:
    """Add to a described draft every part's rows for the fetches in `wanted`.

    That has the columns `source`, `url` and `fetch_time`. The copies go under the URL in its
    column named by `url`. Memory holds about two chunks.
    """
    keys = f"SELECT source, url, fetch_time, {url} AS new_url FROM {wanted}"
    key_files = sql.scatter(keys, "source")
    written: list[Chunk] = []
    # A chunk is parsed as a whole, so parsed and unparsed rows cannot share one.
    for parsed in (True, False):
        buffer = _ChunkBuffer(draft)
        for number in sorted(n for n in key_files if (PARSE in sources[n][1]) == parsed):
            buffer.add(sources[number], _read_keys(key_files[number]))
            if buffer.is_full:
                written += buffer.flush()
        written += buffer.flush()
    with draft.editing() as state:
        state.chunks += written


def _read_keys(paths: Sequence[Path]) -> _NewUrls:
    copies = (copy for path in paths for copy in read_records(path, _Copy))
    return {(copy.url, copy.fetch_time): copy.new_url for copy in copies}


def _keys(batch: pa.RecordBatch) -> Iterator[tuple[str, int]]:
    return zip(*(batch.column(name).to_pylist() for name in _KEY), strict=True)


class _ChunkBuffer:
    def __init__(self, draft: Segment) -> None:
        self._draft = draft
        self._batches: dict[str, list[pa.RecordBatch]] = defaultdict(list)
        self._bytes = self._rows = 0

    @property
    def is_full(self) -> bool:
        return self._bytes >= _CHUNK_BYTES or self._rows >= _CHUNK_ROWS

    def add(self, source: Source, new_urls: _NewUrls) -> None:
        segment, chunk = source
        for part, file in chunk.items():
            # A copy gets a new checksum, which would hide the damage for good.
            if fault := file.damage(segment.path / part):
                raise StorageError(f"{fault}; run `nutchpy check`")
            kept, schema = self._batches[part], SCHEMAS[part]
            for batch in read_batches(segment.file(part, chunk), schema, _BATCH_ROWS):
                urls = pa.array([new_urls.get(key) for key in _keys(batch)], pa.string())
                renamed = batch.set_column(schema.get_field_index("url"), "url", urls)
                chosen = renamed.filter(urls.is_valid())
                kept.append(chosen.cast(schema))
                self._bytes += chosen.nbytes
                self._rows += chosen.num_rows if part == FETCH else 0

    def flush(self) -> list[Chunk]:
        name, chunk = new_chunk_name(), {}
        for part, batches in self._batches.items():
            folder = self._draft.path / part
            folder.mkdir(exist_ok=True)
            table = pa.Table.from_batches(batches, SCHEMAS[part])
            write_table(folder / name, table.sort_by([(column, "ascending") for column in _KEY]))
            chunk[part] = StoredFile.seal(folder / name, table.num_rows)
            sync(folder)
        self._batches.clear()
        self._bytes = self._rows = 0
        return [chunk] if chunk else []
