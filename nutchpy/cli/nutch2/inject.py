"""2.x's inject."""

from collections import Counter

import click

from nutchpy.cli.command import nutch_command
from nutchpy.cli.support.arguments import CRAWL, crawl_folder
from nutchpy.cli.support.output import say, say_counts
from nutchpy.jobs.context import Context
from nutchpy.jobs.inject import inject


@nutch_command(step=True)
@click.argument("seeds", nargs=-1, required=True)
@CRAWL
def command(ctx: Context, seeds: tuple[str, ...], crawl_id: str | None) -> Counter[str]:
    """Add seed URLs to a crawl, which is made if need be. SEEDS are files, folders or URLs.

    Example: nutchpy inject urls -crawlId shop
    """
    crawl = crawl_folder(ctx, crawl_id)
    counts = inject(ctx, crawl.crawldb, seeds)
    rejected = {name: count for name, count in counts.items() if name.startswith("rejected.")}
    total = "InjectorJob: total number of urls"
    say(f"InjectorJob: crawl folder: {crawl.path}")
    say(f"{total} rejected by filters: {sum(rejected.values())}")
    say(f"{total} injected after normalization and filtering: {counts['injected']}")
    named = {"urls_filtered": sum(rejected.values()), "urls_injected": counts["injected"]}
    say_counts("InjectorJob", named | rejected | {"known": counts["known"]})
    return counts
