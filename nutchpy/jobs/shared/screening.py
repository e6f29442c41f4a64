"""Passing stored URLs through the normalizers and filters again."""

from collections import Counter
from dataclasses import dataclass

from more_itertools import chunked

from nutchpy.engine.batches import map_batches
from nutchpy.jobs.context import Context
from nutchpy.model.plugins import Rejected
from nutchpy.plugins.registry import Plugins
from nutchpy.plugins.urlrules.urlpolicy import PLUGIN_ERROR, UrlPolicy
from nutchpy.storage.records import Staging
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import Relation, subquery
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

    def __call__(self, urls: list[str]) -> list[Verdict]:
        admit = self.plugins.shared(UrlPolicy).admit
        verdicts = []
        for url in urls:
            result = admit(url, self.scope, self.normalize, self.filter)
            if not isinstance(result, Rejected):
                if result != url:
                    verdicts.append(Verdict(url, result, None))
            elif result.reason != PLUGIN_ERROR:  # a broken plugin must not erase a stored URL
                verdicts.append(Verdict(url, None, result.reason))
        return verdicts


def screen_urls(
    ctx: Context, sql: Sql, urls: Relation, scope: str, *, normalize: bool, filter: bool
) -> Relation:
    """A Verdict for each of `urls` that the normalizers change or the filters reject."""
    staging = Staging(sql.scratch_path(), Verdict)
    if normalize or filter:
        ctx.plugins.require(UrlPolicy)
        batches = chunked((url for (url,) in sql.rows(f"SELECT url FROM {urls}")), _BATCH_URLS)
        screen = _Screen(ctx.plugins, scope, normalize, filter)
        for verdicts in map_batches(ctx.engine, screen, batches):
            for verdict in verdicts:
                staging.add(verdict)
    return staging.finish()


def rescreen_crawldb(
    ctx: Context, update: Transaction, *, normalize: bool, filter: bool
) -> Counter[str]:
    """Remove rejected records and rename the rest. Of two for one URL, the later fetched stays."""
    sql, rows = update.sql, update.scan()
    verdicts = screen_urls(ctx, sql, rows, "crawldb", normalize=normalize, filter=filter)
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
