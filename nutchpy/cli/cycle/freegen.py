"""Make a segment from a list of URLs, without a crawldb."""

from collections import Counter
from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.output import say, say_counts
from nutchpy.jobs.context import Context
from nutchpy.jobs.inject.freegen import freegen


@nutch_command(step=True)
@click.argument("urls")
@click.argument("segments", type=PATH)
@click.option("-filter", is_flag=True, help="Apply the URL filters.")
@click.option("-normalize", is_flag=True, help="Apply the URL normalizers.")
@click.option(
    "-numFetchers",
    "fetchers",
    type=click.IntRange(-1, 10_000),
    default=1,
    metavar="N",
    help="Most fetch lists to make.",
)
def command(
    ctx: Context, urls: str, segments: Path, filter: bool, normalize: bool, fetchers: int
) -> Counter[str]:
    """Make a segment from the URLs in a file or folder, whether they are due or not.

    Example: nutchpy freegen urls crawl/segments -normalize
    """
    segment, counts = freegen(
        ctx, [urls], segments, filter=filter, normalize=normalize, fetchers=max(1, fetchers)
    )
    say(f"FreeGenerator: segment: {segment.path}")
    say_counts("FreeGenerator", counts)
    return counts
