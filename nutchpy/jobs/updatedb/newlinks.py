"""What a round's links do to the crawldb. There are millions of them, so this is all SQL."""

from dataclasses import dataclass

from nutchpy.model.layouts import GENERATE_TIME
from nutchpy.model.status import ProtocolStatus, Status
from nutchpy.storage.schemas import DATUM
from nutchpy.storage.sql import Sql, TempTable
from nutchpy.storage.sqltext import Condition, Counted, Relation, default_sql, subquery


@dataclass(slots=True)
class LinkingFetch:
    """A fetch whose links count. `scoring` is whether they carry score."""

    url: str
    fetch_time: int
    distance: int | None
    scoring: bool


def gather_links(
    sql: Sql, sources: Relation, fetched: Relation, parsed: Relation, max_inlinks: int | None
) -> Relation:
    """One row for each URL that `sources`, which are LinkingFetch rows, link or redirect to.

    A target's parent is the linking page that is nearest to the seeds.
    """
    pages = sql.store(f"""
        SELECT s.*, row_number() OVER (ORDER BY s.distance NULLS LAST, url, fetch_time) AS rank,
               f.links_trusted, f.redirect_to, f.redirect_repr, f.protocol_status,
               f.protocol_message, f.http_code, f.content_type, f.depth, f.max_depth,
               f.metadata, p.link_metadata, p.refresh_to, p.refresh_repr,
               p.link_depth, p.link_max_depth
        FROM {sources} s JOIN {fetched} f USING (url, fetch_time)
        LEFT JOIN {parsed} p USING (url, fetch_time)
        QUALIFY row_number() OVER (PARTITION BY url, fetch_time) = 1""")
    edges = _edges(pages, parsed)
    targets = sql.store(f"""
        SELECT url, sum(score::DOUBLE) AS score, count(*) AS inlinks, min(rank) AS rank,
               min(rank) FILTER (redirected) AS redirect_rank, bool_or(trusted) AS trusted,
               min(depth) AS depth, max(max_depth) AS max_depth, max(fetch_time) AS linked_time
        FROM {edges} GROUP BY url""")
    if max_inlinks is not None:
        _count_only_the_best(sql, targets, edges, max_inlinks)
    return Counted(str(_with_parents(targets, pages)), targets.rows)


def _edges(pages: Relation, parsed: Relation) -> Relation:
    return subquery(f"""
        SELECT unnest(link_urls) AS url, unnest(link_scores) * scoring::INTEGER AS score, rank,
               false AS redirected, links_trusted AS trusted, page.link_depth AS depth,
               page.link_max_depth AS max_depth, fetch_time
        FROM {parsed} JOIN {pages} page USING (url, fetch_time)
        UNION ALL
        SELECT coalesce(redirect_to, refresh_to), 0, rank, true, links_trusted, depth, max_depth,
               fetch_time
        FROM {pages} WHERE coalesce(redirect_to, refresh_to) IS NOT NULL""")


def _with_parents(targets: Relation, pages: Relation) -> Relation:
    """The target of an HTTP redirect starts with its source's protocol status and metadata."""
    return subquery(f"""
        SELECT t.url, t.score AS link_score, t.trusted AS link_trusted, t.depth AS link_depth,
               t.max_depth AS link_max_depth, t.linked_time AS link_time,
               parent.url AS link_parent, parent.distance + 1 AS link_distance,
               coalesce(r.redirect_repr, r.refresh_repr) AS link_repr,
               if(r.redirect_to IS NULL, NULL, r.protocol_status) AS link_status,
               if(r.redirect_to IS NULL, NULL, r.protocol_message) AS link_message,
               if(r.redirect_to IS NULL, NULL, r.http_code) AS link_code,
               if(r.redirect_to IS NULL, parent.link_metadata, map_from_entries(list_filter(
                   map_entries(r.metadata), lambda entry: entry.key <> '{GENERATE_TIME}'
               ))) AS link_metadata
        FROM {targets} t JOIN {pages} parent USING (rank)
        LEFT JOIN {pages} r ON r.rank = t.redirect_rank""")


def _count_only_the_best(sql: Sql, targets: TempTable, edges: Relation, max_inlinks: int) -> None:
    crowded = targets.where(Condition(f"inlinks > {max_inlinks}"))
    if sql.has_rows(crowded):
        sql.run(f"""
            UPDATE {targets} SET score = best.score FROM (
                SELECT url, sum(score::DOUBLE) AS score FROM (
                    FROM {edges} SEMI JOIN {crowded} USING (url) QUALIFY
                    row_number() OVER (PARTITION BY url ORDER BY score DESC) <= {max_inlinks}
                ) GROUP BY url
            ) best WHERE best.url = {targets}.url""")


def merge_links(
    old: Relation,
    updated: Relation,
    links: Relation,
    *,
    now: int,
    interval: int,
    additions: bool,
    purged: Condition,
    dead_after: int,
) -> str:
    """A part's new rows. `updated` holds whole records, and `links` is from `gather_links`."""
    discovered = {column.name: default_sql(column) for column in DATUM if column.metadata} | {
        "fetch_time": str(now),
        "interval": str(interval),
        "metadata": "coalesce(link_metadata, map())",
        "repr_url": "link_repr",
        "protocol_status": "link_status",
        "protocol_message": "link_message",
        "http_code": "link_code",
    }
    filled = (f'if(_is_purged IS NULL, {new}, "{n}") AS "{n}"' for n, new in discovered.items())
    nearer = "link_distance < distance OR (distance IS NULL AND parent IS NULL)"
    # Refused as private, and now linked from a page that may lead there.
    unblocked = f"link_trusted AND NOT trusted AND protocol_status = {ProtocolStatus.BLOCKED:d}"
    # A page that links to it every night is no sign that it is back.
    linked_anew = f"link_time - coalesce(linked_time, 0) > {dead_after}"
    return f"""
        WITH known AS (
            SELECT *, {purged} AS _is_purged FROM {old} ANTI JOIN {updated} USING (url)
            UNION ALL BY NAME SELECT *, false AS _is_purged FROM {updated}),
        records AS (
            SELECT * REPLACE ({", ".join(filled)}) FROM known FULL JOIN {links} USING (url)
            WHERE coalesce(NOT _is_purged, {additions}))
        SELECT * REPLACE (
            least(score + coalesce(link_score, 0), 3.4e38) AS score,
            least(distance, link_distance) AS distance,
            if({nearer}, link_parent, parent) AS parent,
            trusted OR coalesce(link_trusted, false) AS trusted,
            least(depth, link_depth) AS depth,
            greatest(max_depth, link_max_depth) AS max_depth,
            greatest(linked_time, link_time) AS linked_time,
            if({linked_anew}, NULL, refetch_time) AS refetch_time,
            if({unblocked}, {Status.DB_UNFETCHED:d}, status) AS status,
            if({unblocked}, {now}, fetch_time) AS fetch_time)
        FROM records"""
