"""Copy a graph's ranks into a crawldb."""

import logging
from collections import Counter
from pathlib import Path

from nutchpy.config.options.webgraph import CLEAR_SCORE
from nutchpy.errors import InputError
from nutchpy.jobs.context import Context
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.sqltext import Relation, subquery
from nutchpy.storage.webgraph import read_graph

log = logging.getLogger(__name__)


def scoreupdater(ctx: Context, crawldb: Path, webgraphdb: Path) -> Counter[str]:
    """URLs that are not in the graph get `link.score.updater.clear.score`."""
    graph, clear = read_graph(webgraphdb), ctx.settings[CLEAR_SCORE]
    if not graph.is_ranked:
        raise InputError(f"{webgraphdb}: not ranked since it last changed; run `nutchpy linkrank`")
    with CrawlDb(crawldb).writing(ctx.settings, ctx.engine) as update:
        known = subquery(f"FROM {update.scan()} SEMI JOIN {graph.nodes()} USING (url)")
        if not (ranked := update.sql.count(known)):
            log.warning("no URL of %s is in the graph, so every score becomes %g", crawldb, clear)

        def rescored(old: Relation, ranks: Relation) -> str:
            return f"""SELECT db.* REPLACE (coalesce(rank, {clear}::FLOAT) AS score)
                       FROM {old} db LEFT JOIN {ranks} USING (url)"""

        ranks = subquery(f"SELECT url, score AS rank FROM {graph.nodes()}")
        update.rewrite(rescored, ranks, also=range(len(update.parts)))
        return +Counter(ranked=ranked, not_in_graph=update.before.rows - ranked)
