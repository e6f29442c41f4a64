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
from nutchpy.jobs.parse.step import ensure_parsed
from nutchpy.jobs.shared.domains import with_domain
from nutchpy.jobs.shared.screening import screen_urls
from nutchpy.model.clock import recency_sql
from nutchpy.model.status import REDIRECTS, Status
from nutchpy.storage.pending import open_segments
from nutchpy.storage.schemas import PARSE_DATA
from nutchpy.storage.segment import DATA, FETCH, Segment, scan_part
from nutchpy.storage.sql import Sql, TempTable
from nutchpy.storage.sqltext import Condition, Relation, host_sql, listed, scan, subquery
from nutchpy.storage.webgraph import LINKED, Graph, GraphUpdate, updating_graph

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
        sql, old = update.sql, update.before
        parsed = _parsed_pages(opened)
        versions = _page_versions(ctx.settings, old, opened, parsed)
        written = _number_urls(sql, old, parsed, versions)
        urls, nodes = _map_to_nodes(ctx, sql, written, normalize, filter)
        pages = _newest_versions(sql, urls, nodes, versions, ctx.now())
        links = _number_links(sql, old, urls, parsed)
        votes = _group_links(ctx.settings, sql, nodes, pages, links)
        sql.drop(links, nodes)
        counts = _count_dropped(ctx.settings, sql, votes) + _store(update, urls, pages, votes)
    if not counts["nodes"]:
        log.warning(
            "the graph is empty; to rank the pages of one site, set %s to false",
            ", ".join(setting.name for setting in _ONE_SITE_SETTINGS),
        )
    return counts


def vote_key_sql(settings: Settings) -> str:
    """From a row's `url` and `domain`. Links to or from URLs with one key count as one."""
    page = "lower(split_part(url, '?', 1))" if settings[options.LIMIT_PAGE] else "url"
    return f"hash({'domain' if settings[options.LIMIT_DOMAIN] else page})"


def graph_size(sql: Sql, urls: Relation) -> Counter[str]:
    linked = urls.where(LINKED)
    ((nodes, links),) = sql.all(f"SELECT count(*), coalesce(sum(outlinks), 0) FROM {linked}")
    return Counter(nodes=nodes, links=links)


def _parsed_pages(segments: Sequence[Segment]) -> Relation:
    """The rows of parse_data, each with a number of its own in `version`."""
    files = (path for segment in segments for path in segment.files(DATA))
    version = "(file_index::BIGINT << 32) + file_row_number AS version"
    return subquery(f"SELECT *, {version} FROM {scan(files, PARSE_DATA, numbered=True)}")


def _page_versions(
    settings: Settings, old: Graph, segments: Sequence[Segment], parsed: Relation
) -> Relation:
    """Every known state of a page. `version` is negative for the graph's own, and NULL if gone."""
    ended = listed([Status.FETCH_GONE, *REDIRECTS] if settings[options.DELETE_GONE] else [])
    return subquery(f"""
        SELECT url, fetch_time, version FROM {parsed}
        UNION ALL BY NAME
        SELECT url, fetch_time, -id AS version FROM {old.scan("urls")} WHERE fetch_time IS NOT NULL
        UNION ALL BY NAME
        SELECT url, fetch_time FROM {scan_part(FETCH, segments)} WHERE status IN {ended}""")


def _numbered(urls: str, after: int = 0) -> str:
    return f"SELECT row_number() OVER () + {after} AS id, url, {host_sql()} AS host FROM ({urls})"


def _number_urls(sql: Sql, old: Graph, parsed: Relation, versions: Relation) -> TempTable:
    """An `id` and `host` for every URL, as it is written."""
    urls = f"""SELECT DISTINCT url FROM (
                   SELECT unnest(outlink_urls) AS url FROM {parsed}
                   UNION ALL SELECT url FROM {versions}
                   UNION ALL SELECT url FROM {old.scan("urls")})"""
    return sql.store(_numbered(urls))


def _map_to_nodes(
    ctx: Context, sql: Sql, written: TempTable, normalize: bool, filter: bool
) -> tuple[Relation, TempTable]:
    """Returns the URLs with their normalized forms added, and a row for each of their ids.

    That has the id of the normalized form in `node`, hashes of its `host`, `domain` and
    `vote_key`, and the `reason` if it is rejected.
    """
    verdicts = screen_urls(ctx, sql, written, "default", normalize=normalize, filter=filter)
    urls: Relation = written
    if normalize:
        new = f"""SELECT new_url AS url FROM {verdicts} WHERE new_url IS NOT NULL
                  EXCEPT SELECT url FROM {written}"""
        added = sql.store(_numbered(new, after=written.rows))
        urls = subquery(f"FROM {written} UNION ALL BY NAME FROM {added}")
    nodes = sql.store(f"""
        SELECT id, id AS node, reason, hash(host) AS host, hash(domain) AS domain,
               {vote_key_sql(ctx.settings)} AS vote_key
        FROM {with_domain(sql, urls)} LEFT JOIN {verdicts} USING (url) WHERE new_url IS NULL""")
    if normalize:
        sql.run(f"""
            INSERT INTO {nodes} BY NAME SELECT node.* REPLACE (old.id AS id) FROM {written} old
            JOIN {verdicts} v USING (url) JOIN {urls} new ON new.url = v.new_url
            JOIN {nodes} node ON node.id = new.id""")
    return urls, nodes


def _newest_versions(
    sql: Sql, urls: Relation, nodes: Relation, versions: Relation, now: int
) -> TempTable:
    return sql.store(f"""
        FROM (SELECT id, fetch_time, version FROM {urls} JOIN {versions} USING (url))
        JOIN {nodes} USING (id)
        QUALIFY row_number() OVER (
            PARTITION BY node ORDER BY {recency_sql("fetch_time", now)} DESC, version DESC) = 1""")


def _number_links(sql: Sql, old: Graph, urls: Relation, parsed: Relation) -> TempTable:
    """Each link, new or old: its page's `version`, its `place` there, and its target's `id`."""
    found = f"""SELECT version, generate_subscripts(outlink_urls, 1) AS place,
                       unnest(outlink_urls) AS url FROM {parsed}"""
    renumbered = f"""SELECT was.id AS target, now.id
                     FROM {urls} now JOIN {old.scan("urls")} was USING (url)"""
    return sql.store(f"""
        SELECT version, place::INTEGER AS place, id FROM ({found}) JOIN {urls} USING (url)
        UNION ALL BY NAME
        SELECT -source AS version, 0 AS place, id
        FROM {old.scan("links")} JOIN ({renumbered}) USING (target)""")


def _group_links(
    settings: Settings, sql: Sql, nodes: Relation, pages: Relation, links: Relation
) -> TempTable:
    """A page's links with one vote key count as the first of them, or not at all for a `reason`."""
    ignored = {options.IGNORE_HOST: "host", options.IGNORE_DOMAIN: "domain"}
    reasons = ["if(page.reason IS NULL, link.reason, 'from_rejected_page')"] + [
        f"if(page.{column} = link.{column}, '{setting.name}', NULL)"
        for setting, column in ignored.items()
        if settings[setting]
    ]
    return sql.store(f"""
        SELECT page.node AS source, coalesce({", ".join(reasons)}) AS reason,
               arg_min(link.node, place) AS target, count(*) AS links
        FROM {links} JOIN {nodes} link USING (id) JOIN {pages} page USING (version)
        GROUP BY 1, 2, link.vote_key""")


def _count_dropped(settings: Settings, sql: Sql, votes: Relation) -> Counter[str]:
    limits = (options.LIMIT_DOMAIN, options.LIMIT_PAGE)
    limit = next((setting.name for setting in limits if settings[setting]), "repeated")
    dropped = "sum(if(reason IS NULL, links - 1, links))"
    rows = sql.all(f"SELECT reason, {dropped} FROM {votes} GROUP BY 1")
    return Counter({f"dropped.{reason or limit}": count for reason, count in rows})


def _store(update: GraphUpdate, urls: Relation, pages: Relation, votes: Relation) -> Counter[str]:
    kept = votes.where(Condition("reason IS NULL"))
    update.files.clear()  # the ranks go too
    update.write("links", kept)
    degrees = update.sql.store(f"""
        SELECT id, max(fetch_time) AS fetch_time, count(target) AS inlinks,
               count(source) AS outlinks
        FROM (SELECT target AS id, target FROM {kept}
              UNION ALL BY NAME SELECT source AS id, source FROM {kept}
              UNION ALL BY NAME SELECT node AS id, fetch_time FROM {pages} WHERE reason IS NULL)
        GROUP BY id""")
    update.write("urls", subquery(f"FROM {urls} JOIN {degrees} USING (id)"))
    return graph_size(update.sql, degrees)
