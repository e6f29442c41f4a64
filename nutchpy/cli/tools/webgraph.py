"""Build or update the graph of links that linkrank ranks."""

from collections.abc import Mapping
from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.arguments import NORMALIZE_AND_FILTER, WEBGRAPHDB, named_segments
from nutchpy.cli.support.steps import report_counts, timed
from nutchpy.jobs.context import Context
from nutchpy.jobs.graph.webgraph import webgraph


@nutch_command(step=True)
@WEBGRAPHDB
@click.option(
    "-segment", "first", type=PATH, multiple=True, metavar="SEGMENT...", help="These segments."
)
@click.argument("more", metavar="", type=PATH, nargs=-1)
@click.option(
    "-segmentDir",
    "folders",
    type=PATH,
    multiple=True,
    metavar="FOLDER",
    help="Every segment in this folder.",
)
@NORMALIZE_AND_FILTER
def command(
    ctx: Context,
    webgraphdb: Path,
    first: tuple[Path, ...],
    more: tuple[Path, ...],
    folders: tuple[Path, ...],
    **flags: bool,
) -> Mapping[str, int]:
    """Store each page's newest links. By default only links between domains count.

    Example: nutchpy webgraph -webgraphdb crawl/webgraphdb -segmentDir crawl/segments
    """
    if not (first or more or folders):
        raise click.UsageError("name segments after -segment, or their folder after -segmentDir")
    with timed("WebGraphDb"):
        counts = webgraph(ctx, webgraphdb, named_segments([*first, *more], folders), **flags)
        report_counts("WebGraphDb", counts)
    return counts
