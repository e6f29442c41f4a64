"""Merge segments into one, or into slices."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.arguments import NORMALIZE_AND_FILTER, SEGMENTS, named_segments
from nutchpy.cli.support.output import say
from nutchpy.cli.support.steps import report_counts, timed
from nutchpy.jobs.context import Context
from nutchpy.jobs.maintenance.mergesegs import mergesegs


@nutch_command(step=True)
@click.argument("out", type=PATH)
@SEGMENTS
@NORMALIZE_AND_FILTER
@click.option(
    "-slice",
    "slice_urls",
    type=click.IntRange(0, 2**62),
    metavar="N",
    help="Make a segment of every N URLs.",
)
def command(
    ctx: Context,
    out: Path,
    segments: tuple[Path, ...],
    segment_dirs: tuple[Path, ...],
    **choices: Any,
) -> Mapping[str, Any]:
    """Write a segment with each URL's newest fetch into the folder OUT. It can replace SEGMENTS.

    Example: nutchpy mergesegs crawl/merged -dir crawl/segments
    """
    with timed("SegmentMerger"):
        merged = mergesegs(ctx, out, named_segments(segments, segment_dirs), **choices)
        report_counts("SegmentMerger", merged.counts)
        for path in merged.segments:
            say(f"SegmentMerger: segment: {path}")
    return {**merged.counts, "segments": [str(path) for path in merged.segments]}
