"""What the filters in force would change about an existing crawl."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nutchpy.jobs.context import Context
from nutchpy.jobs.shared.screening import screen_urls
from nutchpy.jobs.shared.view import CrawlView, reading
from nutchpy.model.scope import CrawlScope
from nutchpy.plugins.urlrules.linkpolicy import RULE_REASON, LinkPolicy
from nutchpy.storage.crawldb import crawl_scope
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import Relation, quote


class Difference(NamedTuple):
    url: str
    admitted: bool
    reason: str  # the rule that rejects it now, or that rejected it before


def preview_filters(ctx: Context, crawl: Path) -> Iterator[Difference]:
    """Known URLs that would be dropped, then links dropped by a rule that would be admitted."""
    with reading(ctx, crawl, _copy_urls) as (sql, known, dropped, scope):
        rejected = screen_urls(ctx, sql, known, "crawldb", normalize=False, filter=True)
        for url, reason in sql.rows(f"SELECT url, reason FROM {rejected} ORDER BY url"):
            yield Difference(url, False, reason)
        links = LinkPolicy(ctx.plugins, scope)
        for url, reason in sql.rows(f"SELECT url, reason FROM {dropped} ORDER BY url"):
            if isinstance(links.check(url), str):
                yield Difference(url, True, reason)


def _copy_urls(view: CrawlView) -> tuple[Sql, Relation, Relation, CrawlScope | None]:
    """Screening is slow, and a running crawl may meanwhile replace the files."""
    sql = view.sql
    known = sql.store(f"SELECT url FROM {view.crawldb.scan()}")
    dropped = sql.store(f"""
        SELECT url, min(reason) AS reason FROM {view.dropped_links}
        WHERE regexp_full_match(reason, {quote(RULE_REASON.pattern)}) GROUP BY url""")
    return sql, known, dropped, crawl_scope(sql, view.crawldb)
