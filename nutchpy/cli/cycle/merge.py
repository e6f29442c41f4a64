"""Join index shards into one index."""

from collections import Counter
from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.cycle._indexing import run_embed
from nutchpy.cli.support.output import say
from nutchpy.jobs.context import Context
from nutchpy.jobs.index.shards import merge


@nutch_command(step=True)
@click.argument("output", type=PATH)
@click.argument("indexes", nargs=-1, required=True, type=PATH)
@click.option(
    "-workingdir", expose_value=False, metavar="DIR", help="Ignored: the work is done in OUTPUT."
)
def command(ctx: Context, output: Path, indexes: tuple[Path, ...]) -> Counter[str]:
    """Add the shards in each of INDEXES to the index OUTPUT. Of two copies, the newer stays.

    Example: nutchpy merge crawl/index crawl/indexes
    """
    counts = merge(ctx, output, indexes)
    say(f"IndexMerger: merged {counts['merged']} documents of {counts['shards']} shards: {output}")
    run_embed(ctx, output, indexes)
    return counts
