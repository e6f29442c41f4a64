"""Copy the ranks of a web graph into a crawldb."""

from collections.abc import Mapping
from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.arguments import WEBGRAPHDB
from nutchpy.cli.support.steps import report_counts, timed
from nutchpy.jobs.context import Context
from nutchpy.jobs.graph.scoreupdater import scoreupdater


@nutch_command(step=True)
@click.option("-crawldb", type=PATH, required=True, metavar="FOLDER", help="The crawldb to change.")
@WEBGRAPHDB
def command(ctx: Context, crawldb: Path, webgraphdb: Path) -> Mapping[str, int]:
    """Replace every score by the URL's rank, or by link.score.updater.clear.score if it has none.

    Example: nutchpy scoreupdater -crawldb crawl/crawldb -webgraphdb crawl/webgraphdb
    """
    with timed("ScoreUpdater"):
        counts = scoreupdater(ctx, crawldb, webgraphdb)
        report_counts("ScoreUpdater", counts)
    return counts
