"""Statistics and records of `webpage`, as 2.x's readdb shows them."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nutchpy.jobs.context import Context
from nutchpy.jobs.nutch2.webpage import STATUS_NAMES
from nutchpy.jobs.reports.sql.cells import as_text
from nutchpy.jobs.reports.sql.query import query, whole_webpage
from nutchpy.jobs.shared.outputs import write_dump
from nutchpy.plugins.urlrules.javaregex import JavaPattern
from nutchpy.storage.sqltext import host_sql, quote

# The columns that a record shows only when asked to.
EXTRAS = {
    "headers": ("headers",),
    "links": ("outlinks", "inlinks"),
    "content": ("content",),
    "text": ("text",),
}
_ALWAYS = (
    "baseUrl, status, fetchTime, prevFetchTime, fetchInterval, retriesSinceFetch, modifiedTime, "
    "prevModifiedTime, protocolStatus, contentType, signature, parseStatus, title, score, reprUrl, "
    "batchId, markers, metadata"
)
_ENTRY_LINES = {
    "markers": "marker {} : \t{}\n",
    "metadata": "metadata {} : \t{}\n",
    "outlinks": "outlink:\t{}\t{}\n",
    "inlinks": "inlink:\t{}\t{}\n",
    "headers": "header:\t{}\t{}\n",
}


@dataclass(frozen=True)
class Stats:
    retries: Counter[int]
    # Each status's count by host; there is one host, "", unless hosts were asked for.
    statuses: dict[int, Counter[str]]
    # Lowest, mean and highest; empty if there are no URLs.
    scores: tuple[float, ...]


def status_text(status: int | None) -> str:
    return f"{status or 0} ({STATUS_NAMES.get(status or 0, 'null')})"


def stats(ctx: Context, crawl: Path, by_host: bool) -> Stats:
    host = host_sql("baseUrl") if by_host else "''"
    statement = f"""
        SELECT coalesce(status, 0), {host}, retriesSinceFetch, count(*),
               min(score), sum(score), max(score)
        FROM webpage GROUP BY ALL ORDER BY ALL"""
    with query(ctx, crawl, statement) as result:
        groups = list(result.rows)
    retries: Counter[int] = Counter()
    statuses: dict[int, Counter[str]] = {}
    for status, host, retry, count, *_ in groups:
        retries[retry] += count
        statuses.setdefault(status, Counter())[host] += count
    if not groups:
        return Stats(retries, statuses, ())
    *_, lows, sums, highs = zip(*groups, strict=True)
    return Stats(retries, statuses, (min(lows), sum(sums) / retries.total(), max(highs)))


def describe(ctx: Context, crawl: Path, url: str, extras: Collection[str]) -> str | None:
    found = list(_records(ctx, crawl, extras, f"WHERE baseUrl = {quote(url)}"))
    return _text(found[0]) if found else None


def dump(ctx: Context, crawl: Path, out: Path, regex: str | None, extras: Collection[str]) -> int:
    """Write the records into the new folder `out`. Returns their number.

    They are sorted by row key, unless `extras` make them too bulky for that.
    """
    pattern = None if regex is None else JavaPattern(regex, "-regex")
    records = _records(ctx, crawl, extras, None if extras else "ORDER BY id")
    wanted = (row for row in records if not pattern or pattern.fullmatch(row["baseUrl"]))
    return write_dump(out, (f"{row['baseUrl']}\t{_text(row)}\n" for row in wanted))


def _records(
    ctx: Context, crawl: Path, extras: Collection[str], clauses: str | None
) -> Iterator[dict[str, Any]]:
    chosen = (name for extra, names in EXTRAS.items() if extra in extras for name in names)
    selected = ", ".join(["id AS key", _ALWAYS, *chosen])
    statement = f"SELECT {selected} FROM webpage {clauses}"
    with query(ctx, crawl, statement) if clauses else whole_webpage(ctx, crawl, selected) as result:
        for row in result.rows:
            yield dict(zip(result.columns, row, strict=True))


def _text(record: dict[str, Any]) -> str:
    lines: list[str] = []
    for name, value in record.items():
        if name in _ENTRY_LINES:
            lines += (_ENTRY_LINES[name].format(*entry) for entry in value.items())
        elif name in ("content", "text"):
            lines.append(f"{name}:start:\n{as_text(value)}\n{name}:end:\n")
        elif name == "status":
            lines.append(f"status:\t{status_text(value)}\n")
        else:
            lines.append(f"{name}:\t{as_text(value, '0' if name.endswith('Time') else 'null')}\n")
    return "".join(lines)
