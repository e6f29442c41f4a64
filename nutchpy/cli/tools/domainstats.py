"""Count fetched pages by host, domain, suffix or top-level domain."""

from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.arguments import REDUCERS, comma_separated
from nutchpy.cli.support.output import say
from nutchpy.jobs.context import Context
from nutchpy.jobs.hosts.tallies import GROUPINGS, domain_stats


@nutch_command()
@click.argument("crawldbs")
@click.argument("out", type=PATH)
@click.argument("mode", type=click.Choice(GROUPINGS, case_sensitive=False))
@REDUCERS
def command(ctx: Context, crawldbs: str, out: Path, mode: str) -> None:
    """Count the fetched pages of CRAWLDBS, separated by commas, into the new folder OUT.

    REDUCERS is accepted and has no effect.

    Example: nutchpy domainstats crawl/crawldb stats host
    """
    lines = domain_stats(ctx, comma_separated(crawldbs), out, mode)
    say(f"DomainStatistics: {lines} lines in {out}")
