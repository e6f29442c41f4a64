"""Passing stored URLs through the normalizers and filters again."""

import uuid
from collections import Counter
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa

from nutchpy.engine.batches import map_batches
from nutchpy.jobs.context import Context
from nutchpy.model.plugins import Rejected
from nutchpy.plugins.registry import Plugins
from nutchpy.plugins.urlrules.urlpolicy import PLUGIN_ERROR, UrlPolicy
from nutchpy.storage.records import Staging
from nutchpy.storage.sql import Sql
from nutchpy.storage.table import Transaction

_BATCH_URLS = 50_000
_SCHEMA = pa.schema(dict.fromkeys(("url", "new_url", "reason"), pa.string()))


@dataclass(slots=True)
class _Verdict:
    url: str
    new_url: str | None
    reason: str | None


@dataclass(frozen=True)
class _Screen:
    plugins: Plugins
    scope: str
    normalize: bool
    filter: bool

    def __call__(self, urls: list[str]) -> list[_Verdict]:
        admit = self.plugins.shared(UrlPolicy).admit
        verdicts = []
        for url in urls:
            result = admit(url, self.scope, self.normalize, self.filter)
            if not isinstance(result, Rejected):
                if result != url:
                    verdicts.append(_Verdict(url, result, None))
            elif result.reason != PLUGIN_ERROR:  # a broken plugin must not erase a stored URL
                verdicts.append(_Verdict(url, None, result.reason))
        return verdicts


def screen_urls(
    ctx: Context, sql: Sql, urls: str, scope: str, *, normalize: bool, filter: bool
) -> str:
    """A FROM item of (url, new_url, reason) for those of the query's URLs that do not pass as is.

    A rejected URL has a `reason` and no `new_url`.
    """
    staging = Staging(sql.scratch / uuid.uuid4().hex, _SCHEMA)
    if normalize or filter:
        ctx.plugins.shared(UrlPolicy)  # read the rule files here, so that workers get them
        rows = (url for (url,) in sql.rows(urls))
        batches = iter(lambda: list(islice(rows, _BATCH_URLS)), [])
        screen = _Screen(ctx.plugins, scope, normalize, filter)
        for verdicts in map_batches(ctx.engine, screen, batches):
            for verdict in verdicts:
                staging.add(verdict)
    return staging.finish()


def rescreen_crawldb(
    ctx: Context, update: Transaction, *, normalize: bool, filter: bool
) -> Counter[str]:
    """Remove rejected records and rename the rest. Of two for one URL, the later fetched stays."""
    sql = update.sql
    urls = f"SELECT url FROM {update.scan()}"
    verdicts = screen_urls(ctx, sql, urls, "crawldb", normalize=normalize, filter=filter)
    update.merge(
        f"""SELECT url, true AS _leaves FROM {verdicts}
            UNION ALL BY NAME
            SELECT db.* EXCLUDE (host) REPLACE (new_url AS url), false AS _leaves, url AS _was
            FROM {update.scan()} db JOIN {verdicts} USING (url) WHERE new_url IS NOT NULL""",
        """FROM (FROM old ANTI JOIN (FROM changes WHERE _leaves) USING (url)
                 UNION ALL BY NAME FROM changes WHERE NOT _leaves)
           QUALIFY row_number() OVER (
               PARTITION BY url ORDER BY last_fetch_time DESC NULLS LAST, _was NULLS FIRST) = 1""",
    )
    label = "coalesce('removed.' || reason, 'normalized')"
    return Counter(dict(sql.all(f"SELECT {label}, count(*) FROM {verdicts} GROUP BY 1")))
