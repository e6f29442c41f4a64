"""Counts of crawldb records by host, domain or HTTP status, written as `COUNT<tab>KEY` lines."""

from collections.abc import Callable, Sequence
from pathlib import Path

from nutchpy.jobs.context import Context
from nutchpy.jobs.shared.domains import with_domain
from nutchpy.jobs.shared.outputs import require_absent, write_dump
from nutchpy.model.status import Status
from nutchpy.model.urls import domain_of, is_ip_literal, suffix_of
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.schemas import DATUM, with_host
from nutchpy.storage.sql import Sql, open_sql, sql_budget
from nutchpy.storage.sqltext import Condition, Relation, listed, scan, subquery

FETCHED = Condition(f"status IN {listed([Status.DB_FETCHED, Status.DB_NOTMODIFIED])}")


def _tld_of(host: str) -> str:
    return host if is_ip_literal(host) else host.rstrip(".").rpartition(".")[2]


GROUPINGS: dict[str, Callable[[str], str]] = {
    "host": str,
    "domain": domain_of,
    "suffix": lambda host: suffix_of(host) or _tld_of(host),
    "tld": _tld_of,
}


def domain_stats(ctx: Context, crawldbs: Sequence[Path], out: Path, mode: str) -> int:
    """Fetched pages by one of GROUPINGS, with two totals. Returns the number of lines."""

    def counts(sql: Sql, records: Relation) -> str:
        hosts = _by_group(sql, records, mode)
        return f"""SELECT key, n FROM {hosts} WHERE fetched
                   UNION ALL SELECT if(fetched, 'FETCHED', 'NOT_FETCHED'), n FROM {hosts}"""

    return _tally(ctx, crawldbs, out, counts)


def crawl_completion(ctx: Context, crawldbs: Sequence[Path], out: Path, mode: str) -> int:
    def counts(sql: Sql, records: Relation) -> str:
        hosts = _by_group(sql, records, mode)
        return f"SELECT key || if(fetched, ' FETCHED', ' UNFETCHED') AS key, n FROM {hosts}"

    return _tally(ctx, crawldbs, out, counts)


def protocol_stats(ctx: Context, crawldbs: Sequence[Path], out: Path) -> int:
    # The target of a redirect starts with its source's code, without having been requested.
    asked = f"last_fetch_time IS NOT NULL OR status <> {Status.DB_UNFETCHED:d} OR retries > 0"
    key = f"if(({asked}) AND http_code > 0, http_code::VARCHAR, 'UNFETCHED')"
    return _tally(ctx, crawldbs, out, lambda _, rows: f"SELECT {key} AS key, 1 AS n FROM {rows}")


def _by_group(sql: Sql, records: Relation, mode: str) -> Relation:
    hosts = sql.store(
        f"SELECT host, {FETCHED} AS fetched, count(*) AS n FROM {records} GROUP BY ALL"
    )
    grouped = with_domain(sql, hosts, GROUPINGS[mode])
    return subquery(f"SELECT domain AS key, fetched, n FROM {grouped}")


def _tally(
    ctx: Context, crawldbs: Sequence[Path], out: Path, counts: Callable[[Sql, Relation], str]
) -> int:
    """`counts` makes a query for `key` and `n` from the records. Equal keys are added up."""
    require_absent(out)
    distinct = {path.resolve(): path for path in crawldbs}.values()
    files = (file for path in distinct for file in CrawlDb(path).snapshot().files)
    records = scan(files, with_host(DATUM))
    with open_sql(sql_budget(ctx.settings)) as sql:
        rows = sql.rows(f"SELECT sum(n), key FROM ({counts(sql, records)}) GROUP BY 2 ORDER BY 2")
        return write_dump(out, (f"{count}\t{key}\n" for count, key in rows))
