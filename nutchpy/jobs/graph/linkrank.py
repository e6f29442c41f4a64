"""LinkRank: Nutch's variant of PageRank, as joins over numbered nodes."""

import logging
from collections import Counter
from pathlib import Path

from nutchpy.config.options import webgraph as options
from nutchpy.jobs.context import Context
from nutchpy.jobs.graph.webgraph import graph_size, vote_key_sql
from nutchpy.jobs.shared.domains import with_domain
from nutchpy.storage.sql import Sql, TempTable
from nutchpy.storage.sqltext import Relation, subquery
from nutchpy.storage.webgraph import LINKED, Graph, updating_graph

log = logging.getLogger(__name__)


def linkrank(ctx: Context, webgraphdb: Path) -> Counter[str]:
    with updating_graph(webgraphdb, ctx.settings) as update:
        sql, graph = update.sql, update.before
        counts = graph_size(sql, graph.scan("urls"))
        if not counts["nodes"]:
            log.warning("%s has no links, so there is nothing to rank", webgraphdb)
        sources = sql.store(f"FROM {graph.scan('urls')} WHERE outlinks > 0")
        votes = _votes(ctx, sql, graph, sources)
        counts["links_counted"] = votes.rows
        update.write("ranks", _ranks(ctx, sql, graph, sources, votes, counts["nodes"]))
    return +counts


def _votes(ctx: Context, sql: Sql, graph: Graph, sources: Relation) -> TempTable:
    """The links that count. Of a voter's pages that link to one target, the first URL does."""
    if ctx.settings[options.LIMIT_DOMAIN]:
        sources = with_domain(sql, sources)
    voters = sql.store(f"""SELECT id AS source, {vote_key_sql(ctx.settings)} AS voter,
                                  row_number() OVER (ORDER BY url) AS place FROM {sources}""")
    return sql.store(f"""
        SELECT target, arg_min(source, place) AS source
        FROM {graph.scan("links")} JOIN {voters} USING (source) GROUP BY target, voter""")


def _ranks(
    ctx: Context, sql: Sql, graph: Graph, sources: Relation, votes: Relation, node_count: int
) -> Relation:
    """A node without outlinks passes nothing on, so it is ranked only in the last iteration."""
    settings = ctx.settings
    damping, iterations = settings[options.DAMPING], settings[options.ITERATIONS]
    floor = 1 - damping + damping / max(node_count, 1)
    votes_for_sources = sql.store(f"FROM {votes} SEMI JOIN {sources} ON id = target")

    def ranked(nodes: Relation, links: Relation, shares: Relation) -> Relation:
        return subquery(f"""
            SELECT id, outlinks, {floor}::DOUBLE + {damping} * coalesce(received, 0) AS score
            FROM {nodes} LEFT JOIN (
                SELECT target AS id, sum(share) AS received
                FROM {links} JOIN {shares} USING (source) GROUP BY target
            ) USING (id)""")

    every = graph.scan("urls").where(LINKED)
    ranks = subquery(f"SELECT *, {settings[options.INITIAL_SCORE]}::DOUBLE AS score FROM {every}")
    shares = None
    for done in range(1, iterations + 1):
        spent = shares
        shares = sql.store(
            f"SELECT id AS source, score / outlinks AS share FROM {ranks} WHERE outlinks > 0"
        )
        if spent:
            sql.drop(spent)
        is_last = done == iterations
        ranks = (
            ranked(every, votes, shares) if is_last else ranked(sources, votes_for_sources, shares)
        )
        ctx.progress("ranking", done, iterations)
    return subquery(f"SELECT id, score::FLOAT AS score FROM {ranks}")
