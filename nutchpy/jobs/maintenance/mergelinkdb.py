"""Merge linkdbs: each URL gets the inlinks that it has in any of them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from nutchpy.jobs.context import Context
from nutchpy.jobs.invertlinks import capped_inlinks
from nutchpy.jobs.maintenance.mergetables import (
    absorbed_by_any,
    all_rows,
    existing_tables,
    merging_into,
)
from nutchpy.jobs.shared.screening import screen_urls
from nutchpy.storage.linkdb import LinkDb
from nutchpy.storage.schemas import INLINK
from nutchpy.storage.sqltext import Relation, columns, subquery
from nutchpy.storage.table import Transaction


def mergelinkdb(
    ctx: Context,
    out: Path,
    linkdbs: Sequence[Path],
    *,
    normalize: bool = False,
    filter: bool = False,
) -> Counter[str]:
    """`out` is new, or one of `linkdbs`. `normalize` and `filter` apply to both ends of a link."""
    inputs = existing_tables(map(LinkDb, linkdbs))
    with merging_into(LinkDb(out), inputs) as path:
        target = LinkDb(path)
        with target.writing(ctx.settings, ctx.engine, create=True) as update:
            # Read first. A fetch time newer than its links would make invertlinks skip the page.
            sources = [db.sources.snapshot() for db in inputs if db.sources.exists()]
            links = all_rows(db.snapshot() for db in inputs)
            counts = _merge_links(ctx, update, links, normalize, filter)
        if sources:
            with target.sources.writing(ctx.settings, ctx.engine, create=True) as update:
                update.rewrite(_latest_times, all_rows(sources))
                update.meta.absorbed = absorbed_by_any([update.before, *sources])
    return counts


def _latest_times(old: Relation, new: Relation) -> str:
    return f"""SELECT url, max(fetch_time) AS fetch_time
               FROM (FROM {old} UNION ALL BY NAME FROM {new}) GROUP BY url"""


def _merge_links(
    ctx: Context, update: Transaction, links: Relation, normalize: bool, filter: bool
) -> Counter[str]:
    sql = update.sql
    ends = subquery(f"SELECT url FROM {links} UNION SELECT from_url FROM {links}")
    verdicts = screen_urls(ctx, sql, ends, "linkdb", normalize=normalize, filter=filter)
    judged = subquery(f"""
        SELECT link.* REPLACE (coalesce(target.new_url, link.url) AS url,
                               coalesce(source.new_url, from_url) AS from_url),
               coalesce(target.reason, source.reason) AS reason
        FROM {links} link LEFT JOIN {verdicts} target ON target.url = link.url
        LEFT JOIN {verdicts} source ON source.url = from_url""")
    label = "coalesce('dropped.' || reason, 'links_read')"
    counts = Counter(dict(sql.all(f"SELECT {label}, count(*) FROM {judged} GROUP BY 1")))
    update.rewrite(
        lambda _, new: capped_inlinks(ctx, f"SELECT DISTINCT * FROM {new}"),
        subquery(f"SELECT {columns(INLINK)} FROM {judged} WHERE reason IS NULL"),
        also=range(len(update.parts)),
    )
    counts["links"] = update.rows
    return +counts
