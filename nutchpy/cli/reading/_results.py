"""The output formats of `sql`, streamed row by row."""

import csv
import io
import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from nutchpy.cli.support.output import defused
from nutchpy.jobs.reports.sql.cells import as_text, plain
from nutchpy.model.cells import inert

if TYPE_CHECKING:
    from nutchpy.jobs.reports.sql.query import Result

# The first rows decide a table's widths. A longer cell is not cut; it pushes its row along.
_MEASURED_ROWS = 200
_WIDEST = 100


def as_table(result: "Result") -> Iterator[str]:
    from rich.cells import cell_len

    rows = ([_table_cell(value) for value in row] for row in chain([result.columns], result.rows))
    header, *first = islice(rows, _MEASURED_ROWS)
    columns = zip(header, *first, strict=True)
    widths = [max(cell_len(cell[:_WIDEST]) for cell in column) for column in columns]
    for row in chain([header, ["-" * width for width in widths]], first, rows):
        cells = zip(row, widths, strict=True)
        padded = (cell + " " * (width - cell_len(cell[:_WIDEST])) for cell, width in cells)
        yield "  ".join(padded).rstrip() + "\n"


def _table_cell(value: Any) -> str:
    return defused(as_text(value, "NULL")).replace("\n", "\\n").replace("\t", "\\t")


def as_csv(result: "Result") -> Iterator[str]:
    for row in chain([result.columns], result.rows):
        line = io.StringIO()
        csv.writer(line, lineterminator="\n").writerow(map(_csv_cell, row))
        yield line.getvalue()


def _csv_cell(value: Any) -> str:
    text = as_text(value)
    return defused(text if isinstance(plain(value), int | float) else inert(text))


def as_json(result: "Result") -> Iterator[str]:
    yield "["
    for number, row in enumerate(result.rows):
        record = dict(zip(result.columns, map(plain, row), strict=True))
        yield (",\n " if number else "") + json.dumps(record)
    yield "]\n"


FORMATS = {"table": as_table, "csv": as_csv, "json": as_json}
