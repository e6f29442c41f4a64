"""Statistics and dumps of a crawldb."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from nutchpy.config.options.db import SCORE_QUANTILES
from nutchpy.config.setting import parse_number
from nutchpy.errors import ConfigError, InputError
from nutchpy.jobs.context import Context
from nutchpy.jobs.shared.outputs import new_folder, write_dump
from nutchpy.model import layouts
from nutchpy.model.datum import CrawlDatum
from nutchpy.model.javatext import java_float
from nutchpy.model.paths import AnyPath
from nutchpy.model.status import Status
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.records import Staging
from nutchpy.storage.sql import Sql, open_sql, sql_budget
from nutchpy.storage.sqltext import ALWAYS, Condition
from nutchpy.storage.table import Snapshot

_LAYOUTS: dict[str, Callable[[CrawlDatum], str]] = {
    "normal": lambda datum: f"{datum.url}\t{layouts.datum_text(datum)}\n",
    "csv": layouts.datum_csv,
    "json": layouts.datum_json,
}
FORMATS = (*_LAYOUTS, "crawldb")


@dataclass(frozen=True)
class Stats:
    total: int
    retries: dict[int, int]
    statuses: dict[Status, int]
    # Lowest, mean and highest, each cut to thousandths as in Nutch 1.2. None if there are no URLs.
    scores: tuple[float, float, float] | None
    quantiles: dict[float, float]
    hosts: dict[Status, dict[str, int]]


@dataclass(frozen=True)
class RecordFilter:
    regex: str | None = None
    status: Status | None = None
    min_retries: int | None = None
    sample: float = 1.0
    condition: Condition = ALWAYS


def stats(ctx: Context, crawldb: AnyPath, *, by_host: bool = False) -> Stats:
    wanted = _quantiles(ctx)
    with open_sql(sql_budget(ctx.settings)) as sql:
        return CrawlDb(Path(crawldb)).read(lambda snapshot: _stats(sql, snapshot, by_host, wanted))


def lookup(ctx: Context, crawldb: AnyPath, url: str) -> CrawlDatum | None:
    with open_sql(sql_budget(ctx.settings)) as sql:
        return CrawlDb(Path(crawldb)).get(sql, url)


def dump(
    ctx: Context, crawldb: Path, out: Path, format: str = "normal", only: RecordFilter | None = None
) -> int:
    """Write the records, sorted by URL, into the new folder `out`. Returns their number."""

    def write(snapshot: Snapshot) -> int:
        with open_sql(sql_budget(ctx.settings)) as sql:
            records = _selected(sql, snapshot, only or RecordFilter())
            if format == "crawldb":
                return _write_crawldb(ctx, records, out)
            header = [layouts.CSV_HEADER] if format == "csv" else []
            return write_dump(out, chain(header, map(_LAYOUTS[format], records))) - len(header)

    return CrawlDb(crawldb).read(write)


def top_scores(ctx: Context, crawldb: Path, count: int, out: Path, minimum: float = 0.0) -> int:
    def write(snapshot: Snapshot) -> int:
        with open_sql(sql_budget(ctx.settings)) as sql:
            rows = sql.rows(f"""
                SELECT score, url FROM {snapshot.scan()} WHERE score >= {minimum}::FLOAT
                ORDER BY score DESC, url LIMIT {count}""")
            return write_dump(out, (f"{java_float(score)}\t{url}\n" for score, url in rows))

    return CrawlDb(crawldb).read(write)


def url_matcher(regex: str) -> Callable[[str], bool]:
    """Whether a whole URL matches the Java regular expression given as `-regex`."""
    from nutchpy.plugins.urlrules.javaregex import JavaPattern

    try:
        return JavaPattern(regex, "-regex").fullmatch
    except ValueError as error:
        raise InputError(f"-regex {regex}: {error}") from None


def _quantiles(ctx: Context) -> list[float]:
    try:
        wanted = sorted(map(parse_number, ctx.settings[SCORE_QUANTILES]))
        if all(0 <= quantile <= 1 for quantile in wanted):
            return wanted
    except ValueError:
        pass
    raise ConfigError(f"{SCORE_QUANTILES.name}: expected numbers from 0 to 1, such as .25,.5,.75")


def _stats(sql: Sql, snapshot: Snapshot, by_host: bool, quantiles: list[float]) -> Stats:
    source = snapshot.scan()
    groups = sql.all(f"""
        SELECT status, retries, count(*), min(cut), sum(cut), max(cut)
        FROM (SELECT *, trunc(score::DOUBLE * 1000) AS cut FROM {source}) GROUP BY ALL""")
    retries: dict[int, int] = {}
    statuses: dict[Status, int] = {}
    for status, retry, count, *_ in sorted(groups):
        retries[retry] = retries.get(retry, 0) + count
        statuses[Status(status)] = statuses.get(Status(status), 0) + count
    total, scores, levels = snapshot.rows, None, []
    if total:
        *_, lows, sums, highs = zip(*groups, strict=True)
        scores = (min(lows) / 1000, sum(sums) / total / 1000, max(highs) / 1000)
        if quantiles:
            levels = sql.value(f"SELECT quantile_cont(score, {quantiles}) FROM {source}")
    hosts: dict[Status, dict[str, int]] = {status: {} for status in statuses}
    if by_host:
        query = f"SELECT status, host, count(*) FROM {source} GROUP BY ALL ORDER BY ALL"
        for status, host, count in sql.rows(query):
            hosts[Status(status)][host] = count
    by_quantile = dict(zip(quantiles, levels, strict=False))
    return Stats(total, dict(sorted(retries.items())), statuses, scores, by_quantile, hosts)


def _selected(sql: Sql, snapshot: Snapshot, only: RecordFilter) -> Iterator[CrawlDatum]:
    wanted = only.condition
    if only.status:
        wanted &= Condition(f"status = {only.status:d}")
    if only.min_retries:
        wanted &= Condition(f"retries >= {only.min_retries}")
    records = sql.records(CrawlDatum, snapshot.scan().where(wanted), order_by="url")
    if only.regex is not None:
        matches = url_matcher(only.regex)
        records = (datum for datum in records if matches(datum.url))
    return (datum for datum in records if only.sample >= 1 or random.random() < only.sample)


def _write_crawldb(ctx: Context, records: Iterator[CrawlDatum], out: Path) -> int:
    with (
        new_folder(out) as draft,
        CrawlDb(draft).writing(ctx.settings, ctx.engine, create=True) as update,
    ):
        staging = Staging(update.sql.scratch_path(), CrawlDatum)
        for datum in records:
            staging.add(datum)
        update.upsert(staging.finish())
        return staging.count
