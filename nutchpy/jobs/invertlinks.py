"""Record each page's links under their targets, in place of the links it had before."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from nutchpy.config.options import db as options
from nutchpy.jobs.context import Context
from nutchpy.jobs.parse.step import ensure_parsed
from nutchpy.jobs.shared.screening import screen_urls
from nutchpy.model.clock import is_future_sql, recency_sql
from nutchpy.model.paths import AnyPath, OneOrMore, as_paths
from nutchpy.model.status import ENDINGS
from nutchpy.plugins.urlrules.urlpolicy import UrlPolicy
from nutchpy.storage.linkdb import LinkDb
from nutchpy.storage.pending import open_segments
from nutchpy.storage.segment import DATA, FETCH, Segment, scan_part
from nutchpy.storage.sqltext import Condition, Relation, host_sql, listed, subquery
from nutchpy.storage.table import Transaction

log = logging.getLogger(__name__)


def invertlinks(
    ctx: Context,
    linkdb: AnyPath,
    segments: OneOrMore,
    *,
    normalize: bool = True,
    filter: bool = True,
    only_new: bool = False,
) -> Counter[str]:
    """With `only_new`, segments that this linkdb has seen before are passed over."""
    db, opened = LinkDb(Path(linkdb)), open_segments(as_paths(segments))
    if normalize or filter:
        ctx.plugins.require(UrlPolicy)
    if only_new and db.sources.exists():
        seen = db.sources.snapshot().meta.absorbed
        states = ((segment, segment.state()) for segment in opened)
        opened = [s for s, state in states if seen.get(state.id) != len(state.chunks)]
        if not opened:
            return Counter()
    ensure_parsed(ctx, opened)
    if not db.exists():
        with db.writing(ctx.settings, ctx.engine, create=True):
            pass
    db.require()
    # The links commit first. If the sources never do, the next run only repeats the same change.
    with (
        db.sources.writing(ctx.settings, ctx.engine, create=True) as sources,
        db.writing(ctx.settings, ctx.engine) as links,
    ):
        absorbed = sources.meta.absorbed
        for segment in opened:
            state = segment.state()
            absorbed[state.id] = len(state.chunks) - len(state.unparsed)
            if not state.chunks:
                log.warning("%s is not fetched yet; skipping it", segment.path)
        newest = links.sql.store(_newest_fetches(sources.scan(), opened, ctx.now()))
        counts = Counter(pages=newest.rows)
        counts += _replace_links(ctx, links, newest, opened, normalize, filter)
        sources.upsert(links.sql.share(f"SELECT url, fetch_time FROM {newest}"))
    return counts


def _newest_fetches(known: Relation, segments: Sequence[Segment], now: int) -> str:
    """Each page's latest fetch, unless the linkdb has its links from a later one."""
    return f"""
        SELECT url, seen.fetch_time, known.fetch_time IS NOT NULL AS replaces FROM (
            SELECT url, arg_max(fetch_time, {recency_sql("fetch_time", now)}) AS fetch_time FROM (
                SELECT url, fetch_time FROM {scan_part(DATA, segments)} UNION ALL
                SELECT url, fetch_time FROM {scan_part(FETCH, segments)}
                WHERE status IN {listed(ENDINGS)}
            ) GROUP BY url
        ) seen LEFT JOIN {known} known USING (url)
        WHERE known.fetch_time IS NULL OR {is_future_sql("known.fetch_time", now)}
            OR seen.fetch_time >= known.fetch_time"""


def _replace_links(
    ctx: Context,
    links: Transaction,
    newest: Relation,
    segments: Sequence[Segment],
    normalize: bool,
    filter: bool,
) -> Counter[str]:
    sql, longest = links.sql, ctx.settings[options.LINKDB_MAX_ANCHOR]
    anchor = "anchor" if longest is None else f"left(anchor, {longest})"
    found = sql.store(f"""
        SELECT DISTINCT target AS url, url AS from_url, {anchor} AS anchor FROM (
            SELECT url, unnest(outlink_urls) AS target, unnest(outlink_anchors) AS anchor
            FROM {scan_part(DATA, segments)} SEMI JOIN {newest} USING (url, fetch_time))""")
    both_ends = subquery(f"SELECT url FROM {found} UNION SELECT url FROM {newest}")
    verdicts = screen_urls(ctx, sql, both_ends, "linkdb", normalize=normalize, filter=filter)
    judged = _with_verdicts(ctx, found, verdicts)
    label = "coalesce('dropped.' || reason, 'links')"
    counts = Counter(dict(sql.all(f"SELECT {label}, count(*) FROM {judged} GROUP BY 1")))
    replaced = subquery(f"""
        SELECT coalesce(new_url, url) AS from_url FROM {newest} LEFT JOIN {verdicts} USING (url)""")
    stale_parts = []
    if sql.value(f"SELECT bool_or(replaces) FROM {newest}"):
        stale_parts = links.parts_with(Condition(f"from_url IN {replaced}"))

    def merge(old: Relation, new: Relation, replaced: Relation) -> str:
        kept = f"FROM {old} ANTI JOIN {replaced} USING (from_url)"
        return capped_inlinks(ctx, f"{kept} UNION FROM {new}")

    admitted = subquery(f"SELECT url, from_url, anchor FROM {judged} WHERE reason IS NULL")
    links.rewrite(merge, admitted, also=stale_parts, whole=[replaced])
    return counts


def capped_inlinks(ctx: Context, query: str) -> str:
    cap = ctx.settings[options.LINKDB_MAX_INLINKS]
    rank = "row_number() OVER (PARTITION BY url ORDER BY from_url, anchor)"
    return query if cap is None else f"FROM ({query}) QUALIFY {rank} <= {cap}"


def _with_verdicts(ctx: Context, links: Relation, verdicts: Relation) -> Relation:
    """The links with both ends normalized, and the `reason` for those that are to be dropped."""
    same_host = f"{host_sql('link.url')} = {host_sql('from_url')}"
    ignored = {
        options.LINKDB_IGNORE_INTERNAL: same_host,
        options.LINKDB_IGNORE_EXTERNAL: f"NOT {same_host}",
    }
    reasons = [f"if({when}, '{s.name}', NULL)" for s, when in ignored.items() if ctx.settings[s]]
    return subquery(f"""
        SELECT coalesce(target.new_url, link.url) AS url,
               coalesce(source.new_url, from_url) AS from_url, anchor,
               coalesce({", ".join([*reasons, "target.reason", "source.reason"])}) AS reason
        FROM {links} link LEFT JOIN {verdicts} target ON target.url = link.url
        LEFT JOIN {verdicts} source ON source.url = from_url""")
