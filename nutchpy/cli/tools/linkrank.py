"""Rank the URLs of a web graph by their links."""

from collections.abc import Mapping
from pathlib import Path

from nutchpy.cli.command import nutch_command
from nutchpy.cli.support.arguments import WEBGRAPHDB
from nutchpy.cli.support.steps import report_counts, timed
from nutchpy.jobs.context import Context
from nutchpy.jobs.graph.linkrank import linkrank


@nutch_command(step=True)
@WEBGRAPHDB
def command(ctx: Context, webgraphdb: Path) -> Mapping[str, int]:
    """Work out each node's LinkRank and store it in the graph.

    Example: nutchpy linkrank -webgraphdb crawl/webgraphdb
    """
    with timed("LinkRank"):
        counts = linkrank(ctx, webgraphdb)
        report_counts("LinkRank", counts)
    return counts
