"""Extract text and links from a fetched segment."""

from collections.abc import Mapping
from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.steps import report_parse_counts, timed
from nutchpy.jobs.context import Context
from nutchpy.jobs.parse import parse


@nutch_command(step=True)
@click.argument("segment", type=PATH)
@click.option("-noFilter", "no_filter", is_flag=True, help="Do not filter outlinks.")
@click.option("-noNormalize", "no_normalize", is_flag=True, help="Do not normalize outlinks.")
def command(ctx: Context, segment: Path, no_filter: bool, no_normalize: bool) -> Mapping[str, int]:
    """Extract titles, text and links from the pages of SEGMENT that are new or changed.

    Example: nutchpy parse crawl/segments/20260101120000
    """
    with timed("ParseSegment"):
        counts = parse(ctx, segment, normalize=not no_normalize, filter=not no_filter)
        report_parse_counts(counts)
    return counts
