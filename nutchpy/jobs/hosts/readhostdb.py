"""Rows of a hostdb as text."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal

from nutchpy.config.options import hostdb as options
from nutchpy.jobs.context import Context
from nutchpy.jobs.shared.outputs import write_dump
from nutchpy.model.cells import inert
from nutchpy.model.javatext import iso_time, java_float
from nutchpy.storage.hostdb import STATUS_COLUMNS, HostDatum, HostDb
from nutchpy.storage.sql import open_sql, sql_budget
from nutchpy.storage.sqltext import ALWAYS, Condition, quote
from nutchpy.storage.table import Snapshot

Layout = Literal["table", "hostnames", "homepages"]

_FILE = "part-m-00000"
_HEADER = (
    "hostname\tunfetched\tfetched\tgone\tredirTemp\tredirPerm\tnotModified\tnumRecords\t"
    "dnsFail\tcnxFail\tsumFail\tscore\tlastCheck\thomepage\tmetadata\n"
)
_ONE_CELL = str.maketrans("\t\r\n", "   ")


@dataclass(slots=True)
class _HostRow(HostDatum):
    host: str = ""


def lookup(ctx: Context, hostdb: Path, host: str) -> str | None:
    """The host's row, without its name."""
    named = Condition(f"host = {quote(host.lower())}")
    with open_sql(sql_budget(ctx.settings)) as sql:
        rows = HostDb(hostdb).read(lambda db: list(sql.records(_HostRow, db.scan().where(named))))
    return "\t".join(_table_cells(rows[0])[1:]) if rows else None


def dump(
    ctx: Context, hostdb: Path, out: Path, layout: Layout = "table", condition: Condition = ALWAYS
) -> int:
    """Write the hosts, in order, into the new folder `out`. Returns their number."""
    header = [_HEADER] if layout == "table" and ctx.settings[options.DUMP_HEADER] else []

    def line(row: _HostRow) -> str:
        if layout == "table":
            return "\t".join(_table_cells(row))
        return _cell(row.host if layout == "hostnames" else row.homepage or "")

    def write(snapshot: Snapshot) -> int:
        with open_sql(sql_budget(ctx.settings)) as sql:
            rows = sql.records(_HostRow, snapshot.scan().where(condition), order_by="host")
            lines = (f"{text}\n" for text in map(line, rows) if text)
            return write_dump(out, chain(header, lines), _FILE) - len(header)

    return HostDb(hostdb).read(write)


def _table_cells(row: _HostRow) -> list[str]:
    by_status = [getattr(row, name) for name in STATUS_COLUMNS.values()]
    failures = [row.dns_failures, row.connection_failures]
    return [
        _cell(row.host),
        *map(str, [*by_status, sum(by_status), *failures, sum(failures)]),
        java_float(row.score),
        iso_time(row.last_check).replace("T", " "),
        _cell(row.homepage or ""),
        _cell("".join(f"{key}:{value}|||" for key, value in row.metadata.items())),
    ]


def _cell(text: str) -> str:
    return inert(text.translate(_ONE_CELL))
