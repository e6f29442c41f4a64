"""Record each page's newest links in a web graph, less those that should not count as votes.

URLs are numbered first, so that the work for each link is on integers.
"""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from nutchpy.config.options import webgraph as options
from nutchpy.config.settings import Settings
from nutchpy.jobs.context import Context
from nutchpy.jobs.graph.nodes import graph_size, likeness_sql
from nutchpy.jobs.parse.step import ensure_parsed
from nutchpy.jobs.shared.domains import with_domain
from nutchpy.jobs.shared.screening import screen_urls
from nutchpy.model.status import REDIRECTS, Status
from nutchpy.storage.pending import open_segments
from nutchpy.storage.schemas import PARSE_DATA
from nutchpy.storage.segment import DATA, FETCH, Segment, scan_part
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import host_sql, listed, scan
from nutchpy.storage.webgraph import Graph, GraphUpdate, updating_graph

log = logging.getLogger(__name__)

_ONE_SITE_SETTINGS = (options.IGNORE_HOST, options.IGNORE_DOMAIN, options.LIMIT_DOMAIN)


def webgraph(
    ctx: Context,
    webgraphdb: Path,
    segments: Sequence[Path],
    *,
    normalize: bool = False,
    filter: bool = False,
) -> Counter[str]:
    """`normalize` and `filter` apply to the links already in the graph too. Ranks are reset."""
    opened = open_segments(segments)
    ensure_parsed(ctx, opened)
    for segment in opened:
        if not segment.state().chunks:
            log.warning("%s is not fetched yet; skipping it", segment.path)
    with updating_graph(webgraphdb, ctx.settings, create=True) as update:
        sql = update.sql
        _open_versions(ctx.settings, sql, update.before, opened)
        _number_urls(ctx, sql, update.before, normalize, filter)
        counts = _choose_links(ctx.settings, sql, update.before)
        counts += _store(update)
    if not counts["nodes"]:
        log.warning(
            "the graph is empty; to rank the pages of one site, set %s to false",
            ", ".join(setting.name for setting in _ONE_SITE_SETTINGS),
        )
    return counts


def _open_versions(settings: Settings, sql: Sql, old: Graph, segments: Sequence[Segment]) -> None:
    """Make the views `parsed` and `versions`. The graph's own version of a page is negative."""
    files = (path for segment in segments for path in segment.files(DATA))
    version = "(file_index::BIGINT << 32) + file_row_number AS version"
    sql.view("parsed", f"(SELECT *, {version} FROM {scan(files, PARSE_DATA, numbered=True)})")
    ended = listed([Status.FETCH_GONE, *REDIRECTS] if settings[options.DELETE_GONE] else [])
    sql.view(
        "versions",
        f"""(SELECT url, fetch_time, version FROM parsed
             UNION ALL SELECT url, fetch_time, -id FROM {old.scan("urls")} WHERE fetch_time NOTNULL
             UNION ALL SELECT url, fetch_time, NULL FROM {scan_part(FETCH, segments)}
                 WHERE status IN {ended})""",
    )


def _number_urls(ctx: Context, sql: Sql, old: Graph, normalize: bool, filter: bool) -> None:
    """Make the tables `urls` and `traits`. A URL's `node` is the number of its normalized form."""
    numbered = f"SELECT row_number() OVER () AS id, url, {host_sql()} AS host"
    count = sql.keep(
        "urls",
        f"""{numbered} FROM (SELECT DISTINCT url FROM (
                SELECT unnest(outlink_urls) AS url FROM parsed
                UNION ALL SELECT url FROM versions
                UNION ALL SELECT url FROM {old.scan("urls")}))""",
    )
    urls = "SELECT url FROM urls"
    verdicts = screen_urls(ctx, sql, urls, "default", normalize=normalize, filter=filter)
    if normalize:
        renamed = f"SELECT new_url AS url FROM {verdicts} WHERE new_url NOTNULL EXCEPT {urls}"
        sql.run(
            f"INSERT INTO urls SELECT id + {count}, url, host FROM ({numbered} FROM ({renamed}))"
        )
    placed = with_domain(sql, "urls")
    traits = f"hash(host) AS host, hash(domain) AS domain, {likeness_sql(ctx.settings)} AS likeness"
    sql.keep(
        "traits",
        f"""SELECT id, id AS node, reason, {traits}
            FROM {placed} LEFT JOIN {verdicts} USING (url) WHERE new_url IS NULL""",
    )
    if normalize:
        sql.run(f"""
            INSERT INTO traits SELECT traits.* REPLACE (written.id AS id) FROM urls written
            JOIN {verdicts} v USING (url) JOIN urls new ON new.url = v.new_url
            JOIN traits ON traits.id = new.id""")


def _choose_links(settings: Settings, sql: Sql, old: Graph) -> Counter[str]:
    """Make the tables `pages` and `firsts`: of a page's links that are alike, the first counts."""
    sql.keep(
        "pages",
        """FROM (SELECT id, fetch_time, version FROM urls JOIN versions USING (url))
           JOIN traits USING (id)
           QUALIFY row_number() OVER (
               PARTITION BY node ORDER BY fetch_time DESC, version DESC) = 1""",
    )
    found = """SELECT version, generate_subscripts(outlink_urls, 1) AS place,
                      unnest(outlink_urls) AS url FROM parsed"""
    renumbered = (
        f"SELECT was.id AS target, urls.id FROM urls JOIN {old.scan('urls')} was USING (url)"
    )
    sql.keep(
        "links",
        f"""SELECT version, place::INTEGER AS place, id FROM ({found}) JOIN urls USING (url)
            UNION ALL SELECT -source, 0, id
            FROM {old.scan("links")} JOIN ({renumbered}) USING (target)""",
    )
    sql.keep(
        "firsts",
        f"""SELECT page.node AS source, {_reason_sql(settings)} AS reason,
                   arg_min(link.node, place) AS target, count(*) AS links
            FROM links JOIN traits link USING (id) JOIN pages page USING (version)
            GROUP BY 1, 2, link.likeness""",
    )
    sql.run("DROP TABLE links; DROP TABLE traits")
    limits = (options.LIMIT_DOMAIN, options.LIMIT_PAGE)
    limit = next((setting.name for setting in limits if settings[setting]), "repeated")
    dropped = sql.all("SELECT reason, sum(links - (reason ISNULL)::INTEGER) FROM firsts GROUP BY 1")
    return Counter({f"dropped.{reason or limit}": count for reason, count in dropped})


def _reason_sql(settings: Settings) -> str:
    ignored = {options.IGNORE_HOST: "host", options.IGNORE_DOMAIN: "domain"}
    reasons = (
        f"if(page.{column} = link.{column}, '{setting.name}', NULL)"
        for setting, column in ignored.items()
        if settings[setting]
    )
    rejected = "if(page.reason IS NULL, link.reason, 'from_rejected_page')"
    return f"coalesce({', '.join([rejected, *reasons])})"


def _store(update: GraphUpdate) -> Counter[str]:
    sql, kept = update.sql, "firsts WHERE reason IS NULL"
    update.files.clear()
    update.write("links", f"SELECT source, target FROM {kept}")
    sql.keep(
        "degrees",
        f"""SELECT id, max(fetch_time) AS fetch_time, count(target) AS inlinks,
                   count(source) AS outlinks
            FROM (SELECT target AS id, target FROM {kept}
                  UNION ALL BY NAME SELECT source AS id, source FROM {kept}
                  UNION ALL BY NAME SELECT node AS id, fetch_time FROM pages WHERE reason IS NULL)
            GROUP BY id""",
    )
    update.write("urls", "FROM urls JOIN degrees USING (id)")
    return graph_size(sql, "degrees")
