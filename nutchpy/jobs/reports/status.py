"""How a crawl stands, and its dead links. Times are epoch milliseconds."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path

from nutchpy.jobs.context import Context
from nutchpy.jobs.shared.view import CrawlView, next_step, read_crawl, reading
from nutchpy.model.status import ProtocolStatus, Status
from nutchpy.storage.meta import Round
from nutchpy.storage.pages import HAS_COPY, INDEXABLE
from nutchpy.storage.segment import FETCH, GENERATE
from nutchpy.storage.sqltext import host_sql, listed

TOP = 10
MOST_SOURCES = 100

_MOVED = listed((Status.DB_REDIR_PERM, Status.DB_REDIR_TEMP))
_REFUSED = listed((ProtocolStatus.ROBOTS_DENIED, ProtocolStatus.BLOCKED))
# The last attempt was a request, and it failed.
_FAILED = (
    f"(status = {Status.DB_GONE:d} OR retries > 0) AND protocol_status NOT IN {_REFUSED}"
    " AND last_fetch_time IS NOT NULL"
)
_FAILURE = """if(http_code IS NULL, replace(coalesce(protocol_message, 'failed'), url, 'URL'),
                 'HTTP ' || http_code)"""


@dataclass(frozen=True)
class HostCount:
    host: str
    reason: str
    count: int
    example: str  # one of the URLs


@dataclass(frozen=True)
class PendingSegment:
    segment: str
    waits_for: str  # fetch, parse or updatedb
    listed: int
    tried: int


@dataclass(frozen=True)
class LastRun:
    started_time: int
    finished_time: int | None  # None while it runs, or if it was stopped
    depth: int
    top_n: int | None
    refetch: bool


@dataclass(frozen=True)
class CrawlStatus:
    total: int
    statuses: dict[str, int]
    indexable: int  # pages with a stored copy that belong in an index
    scope: str | None
    last_run: LastRun | None  # None for a crawl made step by step
    rounds: list[Round]
    errors: list[HostCount]  # the commonest first, and no more than `top`
    drops: list[HostCount]
    error_total: int
    drop_total: int
    pending: list[PendingSegment]
    due: int  # URLs that are due now
    next_due_time: int | None  # of the others


@dataclass(frozen=True)
class BrokenLink:
    url: str
    error: str
    http_code: int | None
    gone: bool  # False while it is still being retried
    linked_from: list[str]  # the first MOST_SOURCES, sorted; none for a seed
    link_count: int


def status(ctx: Context, crawl: Path, top: int = TOP) -> CrawlStatus:
    return read_crawl(ctx, crawl, lambda view: _status(view, ctx.now(), top))


def broken_links(ctx: Context, crawl: Path) -> AbstractContextManager[Iterator[BrokenLink]]:
    """URLs whose last request failed, with the live pages and the redirects that lead to them."""
    return reading(ctx, crawl, _broken_links)


def _status(view: CrawlView, now: int, top: int) -> CrawlStatus:
    sql, db, run = view.sql, view.crawldb.scan(), view.run
    statuses = sql.all(f"SELECT status, count(*) FROM {db} GROUP BY 1 ORDER BY 1")
    ((indexable, due, next_due),) = sql.all(f"""
        SELECT count(*) FILTER ({INDEXABLE}), count(*) FILTER (fetch_time <= {now}),
               min(fetch_time) FILTER (fetch_time > {now}) FROM {db}""")
    errors, error_total = _commonest(view, _errors(db), top)
    drops, drop_total = _commonest(view, _drops(view), top)
    states = ((segment.name, segment.state()) for segment in view.pending)
    return CrawlStatus(
        view.crawldb.rows,
        {Status(code).label: count for code, count in statuses},
        indexable,
        view.crawldb.meta.scope,
        LastRun(run.started, run.finished, run.depth, run.top_n, run.refetch) if run else None,
        view.rounds,
        errors,
        drops,
        error_total,
        drop_total,
        [PendingSegment(n, next_step(s), s.count(GENERATE), s.count(FETCH)) for n, s in states],
        due,
        next_due,
    )


def _commonest(view: CrawlView, query: str, top: int) -> tuple[list[HostCount], int]:
    """Counts by host of a query's `url` and `reason`, and the number of its rows."""
    view.sql.keep(
        "counted",
        f"""SELECT {host_sql()} AS host, left(reason, 200) AS reason, count(*) AS n, min(url)
            FROM ({query}) GROUP BY 1, 2""",
    )
    rows = view.sql.all(f"FROM counted ORDER BY n DESC, host, reason LIMIT {top}")
    total = view.sql.value("SELECT coalesce(sum(n), 0) FROM counted")
    return [HostCount(*row) for row in rows], int(total)


def _errors(db: str) -> str:
    return f"""
        SELECT url, if({_FAILED}, {_FAILURE}, 'not parsed: ' || parse_error) AS reason FROM {db}
        WHERE ({_FAILED}) OR ({HAS_COPY} AND parse_error IS NOT NULL)"""


def _drops(view: CrawlView) -> str:
    """Links that never reached the crawldb, and known URLs that the fetcher held back."""
    db = view.crawldb.scan()
    return f"""
        SELECT url, min(reason) AS reason FROM {view.dropped_links} GROUP BY url
        UNION ALL
        SELECT url, reason FROM {db} WHERE reason IS NOT NULL AND NOT coalesce({_FAILED}, false)"""


def _broken_links(view: CrawlView) -> Iterator[BrokenLink]:
    # From the pages themselves: the linkdb may be absent, behind, or without internal links.
    sql, db = view.sql, view.crawldb.scan()
    sql.keep(
        "dead",
        f"""SELECT url, {_FAILURE} AS error, http_code, status = {Status.DB_GONE:d} AS gone, parent
            FROM {db} WHERE {_FAILED}""",
    )
    links = f"""
        SELECT unnest(list_append(outlink_urls, refresh_url)) AS url, page AS source
        FROM (SELECT url AS page, outlink_urls, refresh_url FROM {view.live_data})
        UNION ALL SELECT protocol_message, url FROM {db} WHERE status IN {_MOVED}
        UNION ALL SELECT url, parent FROM dead
            WHERE parent IN (SELECT url FROM {db} WHERE status IN {_MOVED})"""
    broken = f"""
        SELECT url, error, http_code, gone, coalesce(sources, []), coalesce(n, 0)
        FROM dead LEFT JOIN (
            SELECT url, min(source, {MOST_SOURCES}) AS sources, count(*) AS n
            FROM (SELECT DISTINCT url, source FROM ({links}) SEMI JOIN dead USING (url))
            GROUP BY url
        ) USING (url)"""
    sql.keep("broken", broken)
    return starmap(BrokenLink, sql.rows("FROM broken ORDER BY url"))
