"""List the URLs of a web graph by rank or by number of links."""

from pathlib import Path
from typing import Any

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.arguments import WEBGRAPHDB
from nutchpy.cli.support.output import say
from nutchpy.jobs.context import Context
from nutchpy.jobs.graph.nodedumper import Listing, nodedumper


@nutch_command()
@WEBGRAPHDB
@click.option("-output", "out", type=PATH, required=True, metavar="OUT", help="A new folder.")
@click.option("-scores", is_flag=True, help="List ranks (the default).")
@click.option("-inlinks", is_flag=True, help="List the numbers of inlinks.")
@click.option("-outlinks", is_flag=True, help="List the numbers of outlinks.")
@click.option("-topn", "top_n", type=click.IntRange(0, 2**63 - 1), metavar="N", help="Most lines.")
@click.option(
    "-group",
    type=(
        click.Choice(("host", "domain"), case_sensitive=False),
        click.Choice(("sum", "max"), case_sensitive=False),
    ),
    metavar="host|domain sum|max",
    help="One line for each host or domain.",
)
@click.option("-asEff", "as_eff", is_flag=True, help="Write = in place of the tab, for Solr.")
@click.option("-asSequenceFile", "sequence_file", is_flag=True, help="Write Hadoop's format.")
def command(
    ctx: Context,
    webgraphdb: Path,
    out: Path,
    scores: bool,
    inlinks: bool,
    outlinks: bool,
    as_eff: bool,
    **choices: Any,
) -> None:
    """Write each URL and its figure, highest first.

    Example: nutchpy nodedumper -webgraphdb crawl/webgraphdb -scores -topn 100 -output best
    """
    if scores + inlinks + outlinks > 1:
        raise click.UsageError("choose one of -scores, -inlinks and -outlinks")
    listing = Listing(
        "inlinks" if inlinks else "outlinks" if outlinks else "score",
        separator="=" if as_eff else "\t",
        **choices,
    )
    say(f"NodeDumper: {nodedumper(ctx, webgraphdb, out, listing)} entries in {out}")
