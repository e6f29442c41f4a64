"""Record each page's links under their targets, in place of the links it had before."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from nutchpy.config.options import db as options
from nutchpy.jobs.context import Context
from nutchpy.jobs.parse.step import ensure_parsed
from nutchpy.jobs.shared.screening import screen_urls
from nutchpy.model.status import REDIRECTS, Status
from nutchpy.plugins.urlrules.urlpolicy import UrlPolicy
from nutchpy.storage.linkdb import LinkDb
from nutchpy.storage.pending import open_segments
from nutchpy.storage.segment import DATA, FETCH, Segment, scan_part
from nutchpy.storage.sqltext import host_sql, listed, scan
from nutchpy.storage.table import Transaction

log = logging.getLogger(__name__)


def invertlinks(
    ctx: Context,
    linkdb: Path,
    segments: Sequence[Path],
    *,
    normalize: bool = True,
    filter: bool = True,
    only_new: bool = False,
) -> Counter[str]:
    """With `only_new`, segments that this linkdb has seen before are passed over."""
    db, opened = LinkDb(linkdb), open_segments(segments)
    if normalize or filter:
        ctx.plugins.shared(UrlPolicy)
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
        counts = Counter(pages=_find_newest(links, sources, opened))
        counts += _replace_links(ctx, links, opened, normalize, filter)
        newest = sources.sql.scratch / "newest.parquet"
        links.sql.copy("SELECT url, fetch_time FROM newest", newest)
        sources.upsert(f"FROM {scan([newest])}")
    return counts


def _find_newest(links: Transaction, sources: Transaction, segments: Sequence[Segment]) -> int:
    """Make the table `newest`: each page's latest fetch, unless the linkdb has a later one."""
    ended = listed([Status.FETCH_GONE, *REDIRECTS])
    return links.sql.keep(
        "newest",
        f"""SELECT url, seen.fetch_time, known.fetch_time IS NOT NULL AS replaces FROM (
                SELECT url, max(fetch_time) AS fetch_time FROM (
                    SELECT url, fetch_time FROM {scan_part(DATA, segments)} UNION ALL
                    SELECT url, fetch_time FROM {scan_part(FETCH, segments)} WHERE status IN {ended}
                ) GROUP BY url
            ) seen LEFT JOIN {sources.scan()} known USING (url)
            WHERE seen.fetch_time >= coalesce(known.fetch_time, 0)""",
    )


def _replace_links(
    ctx: Context, links: Transaction, segments: Sequence[Segment], normalize: bool, filter: bool
) -> Counter[str]:
    sql, settings = links.sql, ctx.settings
    longest = settings[options.LINKDB_MAX_ANCHOR]
    anchor = "anchor" if longest is None else f"left(anchor, {longest})"
    sql.keep(
        "found",
        f"""SELECT DISTINCT target AS url, url AS from_url, {anchor} AS anchor FROM (
                SELECT url, unnest(outlink_urls) AS target, unnest(outlink_anchors) AS anchor
                FROM {scan_part(DATA, segments)} SEMI JOIN newest USING (url, fetch_time))""",
    )
    both_ends = "SELECT url FROM found UNION SELECT url FROM newest"
    sql.view(
        "verdicts", screen_urls(ctx, sql, both_ends, "linkdb", normalize=normalize, filter=filter)
    )
    sql.view("judged", f"({_judged_sql(ctx)})")
    counts = Counter(
        dict(
            sql.all(
                "SELECT coalesce('dropped.' || reason, 'links'), count(*) FROM judged GROUP BY 1"
            )
        )
    )
    replaced = (
        "SELECT coalesce(new_url, url) AS from_url FROM newest LEFT JOIN verdicts USING (url)"
    )
    stale_parts = []
    if sql.value("SELECT bool_or(replaces) FROM newest"):
        stale_parts = links.parts_with(f"from_url IN ({replaced})")
    links.merge(
        "SELECT url, from_url, anchor FROM judged WHERE reason IS NULL",
        capped_inlinks(ctx, "FROM old ANTI JOIN replaced USING (from_url) UNION FROM changes"),
        stale_parts,
        {"replaced": replaced},
    )
    return counts


def capped_inlinks(ctx: Context, query: str) -> str:
    cap = ctx.settings[options.LINKDB_MAX_INLINKS]
    rank = "row_number() OVER (PARTITION BY url ORDER BY from_url, anchor)"
    return query if cap is None else f"FROM ({query}) QUALIFY {rank} <= {cap}"


def _judged_sql(ctx: Context) -> str:
    same_host = f"{host_sql('found.url')} = {host_sql('from_url')}"
    ignored = {
        options.LINKDB_IGNORE_INTERNAL: same_host,
        options.LINKDB_IGNORE_EXTERNAL: f"NOT {same_host}",
    }
    reasons = [f"if({when}, '{s.name}', NULL)" for s, when in ignored.items() if ctx.settings[s]]
    return f"""
        SELECT coalesce(target.new_url, found.url) AS url,
               coalesce(source.new_url, from_url) AS from_url, anchor,
               coalesce({", ".join([*reasons, "target.reason", "source.reason"])}) AS reason
        FROM found LEFT JOIN verdicts target ON target.url = found.url
        LEFT JOIN verdicts source ON source.url = from_url"""
