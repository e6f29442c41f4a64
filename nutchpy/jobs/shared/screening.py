"""Passing stored URLs through the normalizers and filters again."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

from more_itertools import chunked

from nutchpy.engine.batches import map_batches
from nutchpy.jobs.context import Context
from nutchpy.model.plugins import Rejected
from nutchpy.model.routes import RENDERED_ETAG, route_of
from nutchpy.plugins.registry import Plugins
from nutchpy.plugins.urlrules.urlpolicy import PLUGIN_ERROR, UrlPolicy
from nutchpy.storage.records import Staging
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import Condition, Relation, quote, subquery
from nutchpy.storage.table import Transaction

_BATCH_URLS = 50_000


@dataclass(slots=True)
class Verdict:
    """For a URL that does not pass as it is: either its new form or why it is rejected."""

    url: str
    new_url: str | None
    reason: str | None


@dataclass(frozen=True)
class _Screen:
    plugins: Plugins
    scope: str
    normalize: bool
    filter: bool
    keeps_routes: bool

    def __call__(self, urls: list[str]) -> list[Verdict]:
        policy = self.plugins.shared(UrlPolicy)
        admit = partial(admit_with_route, policy) if self.keeps_routes else policy.admit
        verdicts = []
        for url in urls:
            result = admit(url, self.scope, self.normalize, self.filter)
            if not isinstance(result, Rejected):
                if result != url:
                    verdicts.append(Verdict(url, result, None))
            elif result.reason != PLUGIN_ERROR:  # a broken plugin must not erase a stored URL
                verdicts.append(Verdict(url, None, result.reason))
        return verdicts


def admit_with_route(
    policy: UrlPolicy, url: str, scope: str, normalize: bool, filter: bool
) -> str | Rejected:
    """As `policy.admit`, but the normalizers do not get to remove a route."""
    if not (normalize and (route := route_of(url))):
        return policy.admit(url, scope, normalize, filter)
    address = policy.normalize(url.partition("#")[0], scope)
    if isinstance(address, Rejected):
        return address
    return policy.admit(address + route, scope, False, filter)


def has_rendered_pages(sql: Sql, rows: Relation) -> bool:
    return sql.has_rows(rows.where(Condition(f"etag = {quote(RENDERED_ETAG)}")))


def screen_urls(
    ctx: Context,
    sql: Sql,
    urls: Relation,
    scope: str,
    *,
    normalize: bool,
    filter: bool,
    keeps_routes: bool = False,
) -> Relation:
    """A Verdict for each of `urls` that the normalizers change or the filters reject."""
    staging = Staging(sql.scratch_path(), Verdict)
    if normalize or filter:
        ctx.plugins.require(UrlPolicy)
        batches = chunked((url for (url,) in sql.rows(f"SELECT url FROM {urls}")), _BATCH_URLS)
        screen = _Screen(ctx.plugins, scope, normalize, filter, keeps_routes or scope == "indexer")
        for verdicts in map_batches(ctx.engine, screen, batches):
            for verdict in verdicts:
                staging.add(verdict)
    return staging.finish()


def rescreen_crawldb(
    ctx: Context, update: Transaction, *, normalize: bool, filter: bool
) -> Counter[str]:
    """Remove rejected records and rename the rest. Of two for one URL, the later fetched stays."""
    sql, rows = update.sql, update.scan()
    has_routes = normalize and has_rendered_pages(sql, rows)
    verdicts = screen_urls(
        ctx, sql, rows, "crawldb", normalize=normalize, filter=filter, keeps_routes=has_routes
    )
    renamed = subquery(f"""
        SELECT db.* EXCLUDE (host) REPLACE (new_url AS url), url AS _was
        FROM {rows} db JOIN {verdicts} USING (url) WHERE new_url IS NOT NULL""")

    def merge(old: Relation, leaving: Relation, arriving: Relation) -> str:
        return f"""
            FROM (FROM {old} ANTI JOIN {leaving} USING (url) UNION ALL BY NAME FROM {arriving})
            QUALIFY row_number() OVER (
                PARTITION BY url ORDER BY last_fetch_time DESC NULLS LAST, _was NULLS FIRST) = 1"""

    update.rewrite(merge, verdicts, renamed)
    label = "coalesce('removed.' || reason, 'normalized')"
    return Counter(dict(sql.all(f"SELECT {label}, count(*) FROM {verdicts} GROUP BY 1")))
