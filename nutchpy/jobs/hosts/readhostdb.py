"""Rows of a hostdb as text."""

from itertools import chain
from pathlib import Path
from typing import Any, Literal

from nutchpy.config.options import hostdb as options
from nutchpy.jobs.context import Context
from nutchpy.jobs.shared.expressions.variables import RECORDS
from nutchpy.jobs.shared.outputs import write_dump
from nutchpy.model.cells import inert
from nutchpy.model.javatext import iso_time, java_float
from nutchpy.storage.hostdb import STATUS_COLUMNS, HostDb
from nutchpy.storage.sql import open_sql, sql_budget
from nutchpy.storage.sqltext import quote
from nutchpy.storage.table import Snapshot

Layout = Literal["table", "hostnames", "homepages"]

_FILE = "part-m-00000"
_HEADER = (
    "hostname\tunfetched\tfetched\tgone\tredirTemp\tredirPerm\tnotModified\tnumRecords\t"
    "dnsFail\tcnxFail\tsumFail\tscore\tlastCheck\thomepage\tmetadata\n"
)
_COLUMNS = f"""host, {", ".join(STATUS_COLUMNS.values())}, {RECORDS}, dns_failures,
    connection_failures, dns_failures + connection_failures,
    score, last_check, homepage, metadata"""
_ONE_CELL = str.maketrans("\t\r\n", "   ")


def lookup(ctx: Context, hostdb: Path, host: str) -> str | None:
    """The host's row, without its name."""
    source = f"{HostDb(hostdb).snapshot().scan()} WHERE host = {quote(host.lower())}"
    with open_sql(sql_budget(ctx.settings)) as sql:
        rows = sql.all(f"SELECT {_COLUMNS} FROM {source}")
    return "\t".join(_cells(rows[0])[1:]) if rows else None


def dump(
    ctx: Context, hostdb: Path, out: Path, layout: Layout = "table", condition: str | None = None
) -> int:
    """Write the hosts, in order, into the new folder `out`. Returns their number."""
    header = [_HEADER] if layout == "table" and ctx.settings[options.DUMP_HEADER] else []
    selected = {"table": _COLUMNS, "hostnames": "host", "homepages": "homepage"}[layout]

    def write(snapshot: Snapshot) -> int:
        source = f"{snapshot.scan()} WHERE {condition or 'true'} ORDER BY host"
        with open_sql(sql_budget(ctx.settings)) as sql:
            rows = (row for row in sql.rows(f"SELECT {selected} FROM {source}") if row[0])
            cells = (_cells(row) if layout == "table" else [_cell(row[0])] for row in rows)
            lines = ("\t".join(row) + "\n" for row in cells)
            return write_dump(out, chain(header, lines), _FILE) - len(header)

    return HostDb(hostdb).read(write)


def _cells(row: tuple[Any, ...]) -> list[str]:
    host, *counts, score, last_check, homepage, metadata = row
    checked = iso_time(last_check).replace("T", " ")
    pairs = "".join(f"{key}:{value}|||" for key, value in metadata.items())
    numbers = [*map(str, counts), java_float(score)]
    return [_cell(host), *numbers, checked, _cell(homepage or ""), _cell(pairs)]


def _cell(text: str) -> str:
    return inert(text.translate(_ONE_CELL))
