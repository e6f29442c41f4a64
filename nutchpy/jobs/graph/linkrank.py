"""LinkRank: Nutch's variant of PageRank, as joins over numbered nodes."""

import logging
from collections import Counter
from pathlib import Path

from nutchpy.config.options import webgraph as options
from nutchpy.jobs.context import Context
from nutchpy.jobs.graph.nodes import graph_size, likeness_sql
from nutchpy.jobs.shared.domains import with_domain
from nutchpy.storage.sql import Sql
from nutchpy.storage.webgraph import Graph, updating_graph

log = logging.getLogger(__name__)


def linkrank(ctx: Context, webgraphdb: Path) -> Counter[str]:
    with updating_graph(webgraphdb, ctx.settings) as update:
        sql, graph = update.sql, update.before
        counts = graph_size(sql, graph.scan("urls"))
        if not counts["nodes"]:
            log.warning("%s has no links, so there is nothing to rank", webgraphdb)
        counts["links_counted"] = _gather_votes(ctx, sql, graph)
        update.write("ranks", _iterate(ctx, sql, graph, counts["nodes"]))
    return +counts


def _gather_votes(ctx: Context, sql: Sql, graph: Graph) -> int:
    """Make the table `votes`. Of a voter's pages that link to one target, the first URL counts."""
    sql.keep("sources", f"FROM {graph.scan('urls')} WHERE outlinks > 0")
    sources = with_domain(sql, "sources") if ctx.settings[options.LIMIT_DOMAIN] else "sources"
    sql.keep(
        "voters",
        f"""SELECT id AS source, {likeness_sql(ctx.settings)} AS voter,
                   row_number() OVER (ORDER BY url) AS place FROM {sources}""",
    )
    return sql.keep(
        "votes",
        f"""SELECT target, arg_min(source, place) AS source
            FROM {graph.scan("links")} JOIN voters USING (source) GROUP BY target, voter""",
    )


def _iterate(ctx: Context, sql: Sql, graph: Graph, nodes: int) -> str:
    """A query for the ranks. That of a node without outlinks goes nowhere, so it can wait."""
    settings = ctx.settings
    damping, rounds = settings[options.DAMPING], settings[options.ITERATIONS]
    floor = 1 - damping + damping / max(nodes, 1)
    sql.keep("inner_votes", "FROM votes SEMI JOIN sources ON id = target")

    def ranked(nodes: str, votes: str) -> str:
        return f"""(SELECT id, outlinks,
                           {floor}::DOUBLE + {damping} * coalesce(received, 0) AS score
                    FROM {nodes} LEFT JOIN (
                        SELECT target AS id, sum(share) AS received
                        FROM {votes} JOIN shares USING (source) GROUP BY target
                    ) USING (id))"""

    every = f"(FROM {graph.scan('urls')} WHERE inlinks + outlinks > 0)"
    ranks = f"(SELECT *, {settings[options.INITIAL_SCORE]}::DOUBLE AS score FROM {every})"
    for done in range(1, rounds + 1):
        shares = f"SELECT id AS source, score / outlinks AS share FROM {ranks} WHERE outlinks > 0"
        sql.keep("shares", shares)
        ranks = ranked("sources", "inner_votes") if done < rounds else ranked(every, "votes")
        ctx.progress("ranking", done, rounds)
    return f"SELECT id, score::FLOAT AS score FROM {ranks}"
