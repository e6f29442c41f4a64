"""Keep figures for each host, and check hosts in DNS."""

from collections.abc import Mapping
from typing import Any

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.arguments import NORMALIZE_AND_FILTER
from nutchpy.cli.support.steps import report_counts, timed
from nutchpy.jobs.context import Context
from nutchpy.jobs.hosts.updatehostdb import DnsChecks, updatehostdb


@nutch_command(step=True)
@click.option("-hostdb", type=PATH, required=True, metavar="FOLDER", help="Made if need be.")
@click.option("-crawldb", type=PATH, metavar="FOLDER", help="Count each host's URLs in this.")
@click.option(
    "-tophosts", "top_hosts", type=PATH, metavar="FILE", help="Lines of a host and its score."
)
@click.option("-checkAll", "every", is_flag=True, help="The next three together.")
@click.option("-checkNew", "new", is_flag=True, help="Look up hosts that were never checked.")
@click.option("-checkKnown", "known", is_flag=True, help="Look up hosts that were last found.")
@click.option("-checkFailed", "failed", is_flag=True, help="Look up hosts that were not found.")
@click.option("-force", is_flag=True, help="Do not wait for hostdb.recheck.interval.")
@NORMALIZE_AND_FILTER
@click.option(
    "-urlLimit",
    "url_limit",
    type=click.IntRange(-1, 2**62),
    default=0,
    metavar="N",
    help="Leave out hosts with fewer URLs.",
)
def command(
    ctx: Context, every: bool, new: bool, known: bool, failed: bool, force: bool, **choices: Any
) -> Mapping[str, int]:
    """Make or update a hostdb, which has one row for each host.

    Example: nutchpy updatehostdb -hostdb crawl/hostdb -crawldb crawl/crawldb
    """
    checks = DnsChecks(new or every, known or every, failed or every, force)
    with timed("UpdateHostDb"):
        counts = updatehostdb(ctx, checks=checks, **choices)
        report_counts("UpdateHostDb", counts)
    return counts
