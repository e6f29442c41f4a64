"""Merge several linkdbs into one."""

from collections.abc import Mapping
from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.arguments import NORMALIZE_AND_FILTER
from nutchpy.cli.support.steps import report_counts, timed
from nutchpy.jobs.context import Context
from nutchpy.jobs.maintenance.mergelinkdb import mergelinkdb


@nutch_command(step=True)
@click.argument("out", type=PATH)
@click.argument("linkdbs", type=PATH, nargs=-1, required=True)
@NORMALIZE_AND_FILTER
def command(ctx: Context, out: Path, linkdbs: tuple[Path, ...], **flags: bool) -> Mapping[str, int]:
    """Merge LINKDBS into OUT, which is new or one of them.

    Each URL gets its inlinks from all of them.

    Example: nutchpy mergelinkdb merged/linkdb a/linkdb b/linkdb
    """
    with timed("LinkDbMerger"):
        counts = mergelinkdb(ctx, out, linkdbs, **flags)
        report_counts("LinkDbMerger", counts)
    return counts
