"""Count URLs by the HTTP status of their last fetch."""

from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.arguments import REDUCERS, comma_separated
from nutchpy.cli.support.output import say
from nutchpy.jobs.context import Context
from nutchpy.jobs.hosts.tallies import protocol_stats


@nutch_command()
@click.argument("crawldbs")
@click.argument("out", type=PATH)
@REDUCERS
def command(ctx: Context, crawldbs: str, out: Path) -> None:
    """Count the URLs of CRAWLDBS, separated by commas, by HTTP status into the new folder OUT.

    REDUCERS is accepted and has no effect.

    Example: nutchpy protocolstats crawl/crawldb stats
    """
    lines = protocol_stats(ctx, comma_separated(crawldbs), out)
    say(f"ProtocolStatistics: {lines} lines in {out}")
