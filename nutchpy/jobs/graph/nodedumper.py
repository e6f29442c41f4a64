"""Lists of a graph's nodes, highest first."""

import secrets
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from nutchpy.jobs.context import Context
from nutchpy.jobs.hosts.tallies import GROUPINGS
from nutchpy.jobs.shared.domains import with_domain
from nutchpy.jobs.shared.outputs import PART, new_folder, write_text
from nutchpy.model.javatext import float32, java_float
from nutchpy.storage.sql import open_sql, sql_budget
from nutchpy.storage.sqltext import subquery
from nutchpy.storage.webgraph import read_graph

_AGGREGATES = {"sum": "sum(value)", "max": "max(value)"}


@dataclass(frozen=True)
class Listing:
    column: Literal["score", "inlinks", "outlinks"] = "score"
    top_n: int | None = None
    # `host` or `domain`, and `sum` or `max`.
    group: tuple[str, str] | None = None
    separator: str = "\t"
    sequence_file: bool = False


def nodedumper(ctx: Context, webgraphdb: Path, out: Path, listing: Listing) -> int:
    """Write into the new folder `out`. Returns the number of entries."""
    nodes = read_graph(webgraphdb).nodes()
    with new_folder(out) as draft, open_sql(sql_budget(ctx.settings)) as sql:
        entries = subquery(f'SELECT url AS key, "{listing.column}" AS value, host FROM {nodes}')
        if listing.group:
            mode, aggregate = listing.group
            grouped = with_domain(sql, entries, GROUPINGS[mode])
            entries = subquery(f"""SELECT domain AS key, {_AGGREGATES[aggregate]} AS value
                                   FROM {grouped} GROUP BY domain""")
        limit = "" if listing.top_n is None else f"LIMIT {listing.top_n:d}"
        rows = sql.rows(f"SELECT key, value FROM {entries} ORDER BY value DESC, key {limit}")
        if listing.sequence_file:
            return _write_sequence_file(draft / PART, rows)
        lines = (f"{key}{listing.separator}{java_float(value)}\n" for key, value in rows)
        return write_text(draft / PART, lines)


def _write_sequence_file(path: Path, rows: Iterable[tuple[Any, ...]]) -> int:
    """Hadoop's SequenceFile, version 6: Text keys and FloatWritable values, not compressed."""
    classes = (_hadoop_text(f"org.apache.hadoop.io.{name}") for name in ("Text", "FloatWritable"))
    count = 0
    with path.open("wb") as file:
        file.write(b"SEQ\x06" + b"".join(classes) + struct.pack(">??i", False, False, 0))
        file.write(secrets.token_bytes(16))  # the sync marker
        for key, value in rows:
            text = _hadoop_text(key)
            lengths = struct.pack(">ii", len(text) + 4, len(text))
            file.write(lengths + text + struct.pack(">f", float32(value)))
            count += 1
    return count


def _hadoop_text(text: str) -> bytes:
    """UTF-8 after its length. Above 127, a first byte counts the length's bytes down from 0x90."""
    encoded = text.encode()
    if len(encoded) < 128:
        return bytes([len(encoded)]) + encoded
    length = len(encoded).to_bytes(4).lstrip(b"\0")
    return bytes([0x90 - len(length)]) + length + encoded
