"""A row for each page, as JSON Lines, CSV or Parquet."""

import csv
import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from more_itertools import constrained_batches

from nutchpy.jobs.shared.outputs import write_text
from nutchpy.model.cells import inert
from nutchpy.storage.pages import Page

FIELD_PREFIX = "field."

Row = dict[str, Any]

_VALUES_BY_NAME = pa.map_(pa.string(), pa.list_(pa.string()))
_SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("url", "title", "text", "author", "date", "lang")),
        ("content_type", pa.string()),
        ("fetch_time", pa.timestamp("ms", "UTC")),
        ("score", pa.float32()),
        ("signature", pa.string()),
        ("truncated", pa.bool_()),
        ("fields", _VALUES_BY_NAME),
        ("metadata", _VALUES_BY_NAME),
    ]
)
_ROW_GROUP_CHARACTERS = 8 << 20
_ROW_GROUP_ROWS = 10_000
# Some readers end a line at these, though JSON does not.
_LINE_BREAKS = ("\x85", "\u2028", "\u2029")


def row_of(page: Page) -> Row:
    datum, data = page.datum, page.data
    found = dict(data.metadata)
    described = {key: ", ".join(found.pop(key, ())) or None for key in ("author", "date", "lang")}
    chosen = [key for key in found if key.startswith(FIELD_PREFIX)]
    fields = {key.removeprefix(FIELD_PREFIX): found.pop(key) for key in chosen}
    seeded = {key: [value] for key, value in datum.metadata.items() if not key.startswith("_")}
    return {
        "url": datum.url,
        "title": data.title,
        "text": page.text,
        **described,
        "content_type": data.content_type,
        "fetch_time": datetime.fromtimestamp(data.fetch_time // 1000, UTC),
        "score": float(f"{datum.score:.7g}"),
        "signature": data.signature,
        "truncated": data.truncated,
        "fields": fields,
        "metadata": found | seeded,
    }


def as_json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, default=datetime.isoformat)
    for character in _LINE_BREAKS:
        text = text.replace(character, f"\\u{ord(character):04x}")
    return text


def write_jsonl(path: Path, rows: Iterable[Row]) -> None:
    write_text(path, (f"{as_json(row)}\n" for row in rows))


def write_csv(path: Path, rows: Iterable[Row], field_names: Sequence[str]) -> None:
    """Each field has a column, with a line for each of its values."""
    columns = [name for name in _SCHEMA.names if name != "fields"]
    with path.open("w", encoding="utf-8", newline="") as file:
        # Quoting every cell keeps it whole in a spreadsheet that splits at semicolons too.
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow([*columns, *(FIELD_PREFIX + name for name in field_names)])
        for row in rows:
            fields = ("\n".join(row["fields"].get(name, ())) for name in field_names)
            writer.writerow(map(_cell, [*(row[name] for name in columns), *fields]))


def write_parquet(path: Path, rows: Iterable[Row]) -> None:
    groups = constrained_batches(
        rows, _ROW_GROUP_CHARACTERS, _ROW_GROUP_ROWS, lambda row: len(row["text"]), strict=False
    )
    with pq.ParquetWriter(path, _SCHEMA, compression="zstd") as writer:
        for group in groups:
            writer.write_table(pa.Table.from_pylist(list(group), _SCHEMA))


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
