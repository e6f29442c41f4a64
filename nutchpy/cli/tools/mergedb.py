"""Merge several crawldbs into one."""

from collections.abc import Mapping
from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.arguments import NORMALIZE_AND_FILTER
from nutchpy.cli.support.steps import report_counts, timed
from nutchpy.jobs.context import Context
from nutchpy.jobs.maintenance.mergedb import mergedb


@nutch_command(step=True)
@click.argument("out", type=PATH)
@click.argument("crawldbs", type=PATH, nargs=-1, required=True)
@NORMALIZE_AND_FILTER
def command(
    ctx: Context, out: Path, crawldbs: tuple[Path, ...], **flags: bool
) -> Mapping[str, int]:
    """Merge CRAWLDBS into OUT, which is new or one of them.

    For each URL the record that was fetched last stays.

    Example: nutchpy mergedb merged/crawldb a/crawldb b/crawldb
    """
    with timed("CrawlDbMerger"):
        counts = mergedb(ctx, out, crawldbs, **flags)
        report_counts("CrawlDbMerger", counts)
    return counts
