"""Record which pages link to each URL."""

from collections.abc import Mapping
from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.arguments import FORCE, SEGMENTS, named_segments
from nutchpy.cli.support.steps import report_counts, timed
from nutchpy.jobs.context import Context
from nutchpy.jobs.invertlinks import invertlinks


@nutch_command(step=True)
@click.argument("linkdb", type=PATH)
@SEGMENTS
@click.option("-noNormalize", "no_normalize", is_flag=True, help="Do not normalize URLs.")
@click.option("-noFilter", "no_filter", is_flag=True, help="Do not filter URLs.")
@FORCE
def command(
    ctx: Context,
    linkdb: Path,
    segments: tuple[Path, ...],
    segment_dirs: tuple[Path, ...],
    no_normalize: bool,
    no_filter: bool,
) -> Mapping[str, int]:
    """Store the links of the pages in SEGMENTS in LINKDB, in place of those they had before.

    Example: nutchpy invertlinks crawl/linkdb -dir crawl/segments
    """
    paths = named_segments(segments, segment_dirs)
    with timed("LinkDb"):
        counts = invertlinks(ctx, linkdb, paths, normalize=not no_normalize, filter=not no_filter)
        report_counts("LinkDb", counts)
    return counts
