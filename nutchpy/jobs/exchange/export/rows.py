"""Rows as JSON Lines, CSV or Parquet."""

import csv
import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from more_itertools import constrained_batches

from nutchpy.jobs.exchange.export.contents import FIELD_PREFIX, Row
from nutchpy.jobs.shared.outputs import write_text
from nutchpy.model.cells import inert

_VALUES_BY_NAME = pa.map_(pa.string(), pa.list_(pa.string()))
_MAIN_CONTENT = ("main_text", "markdown")
PAGES = pa.schema(
    [
        *((name, pa.string()) for name in ("url", "title", "text", "author", "date", "lang")),
        ("content_type", pa.string()),
        ("fetch_time", pa.timestamp("ms", "UTC")),
        ("score", pa.float32()),
        ("signature", pa.string()),
        ("truncated", pa.bool_()),
        ("fields", _VALUES_BY_NAME),
        ("metadata", _VALUES_BY_NAME),
        *((name, pa.string()) for name in _MAIN_CONTENT),
    ]
)
CHUNKS = pa.schema(
    [
        *((name, pa.string()) for name in ("id", "page_url", "url", "title")),
        ("headings", pa.list_(pa.string())),
        *((name, pa.string()) for name in ("text", "hash")),
    ]
)
DELETED = pa.field("deleted", pa.bool_())
_LIVE = {DELETED.name: False}
_ROW_GROUP_CHARACTERS = 8 << 20
_ROW_GROUP_ROWS = 10_000
# Some readers end a line at these, though JSON does not.
_LINE_BREAKS = ("\x85", "\u2028", "\u2029")


def as_json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, default=datetime.isoformat)
    for character in _LINE_BREAKS:
        text = text.replace(character, f"\\u{ord(character):04x}")
    return text


def write_jsonl(path: Path, rows: Iterable[Row]) -> None:
    write_text(path, (f"{as_json(row)}\n" for row in rows))


def write_csv(
    path: Path, rows: Iterable[Row], schema: pa.Schema, field_names: Sequence[str]
) -> None:
    """Each field has a column, with a line for each of its values."""
    columns = [name for name in schema.names if name != "fields"]
    # These keep the places that they had before there were later columns.
    place = columns.index(_MAIN_CONTENT[0]) if field_names else 0
    columns[place:place] = [FIELD_PREFIX + name for name in field_names]
    with path.open("w", encoding="utf-8", newline="") as file:
        # Quoting every cell keeps it whole in a spreadsheet that splits at semicolons too.
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(columns)
        for row in rows:
            fields = {FIELD_PREFIX + k: "\n".join(v) for k, v in row.get("fields", {}).items()}
            writer.writerow(map(_cell, map((_LIVE | row | fields).get, columns)))


def write_parquet(path: Path, rows: Iterable[Row], schema: pa.Schema) -> None:
    groups = constrained_batches(
        rows, _ROW_GROUP_CHARACTERS, _ROW_GROUP_ROWS, _characters, strict=False
    )
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        for group in groups:
            writer.write_table(pa.Table.from_pylist([_LIVE | row for row in group], schema))


def _characters(row: Row) -> int:
    return sum(len(row.get(name, "")) for name in ("text", *_MAIN_CONTENT))


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case str():
            return inert(value.replace("\0", ""))
        case datetime():
            return value.isoformat()
        case _:
            return as_json(value)
