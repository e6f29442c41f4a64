"""Add seed URLs to a crawldb."""

from collections import Counter
from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.output import say, say_counts
from nutchpy.jobs.context import Context
from nutchpy.jobs.inject import inject


@nutch_command(step=True)
@click.argument("crawldb", type=PATH)
@click.argument("seeds", nargs=-1, required=True)
@click.option("-overwrite", is_flag=True, help="Replace the records of known URLs.")
@click.option("-update", is_flag=True, help="Give known URLs the options on their seed lines.")
@click.option("-noFilter", "no_filter", is_flag=True, help="Skip the URL filters.")
@click.option("-noNormalize", "no_normalize", is_flag=True, help="Skip the URL normalizers.")
@click.option(
    "-filterNormalizeAll", "clean_all", is_flag=True, help="Apply both to known URLs as well."
)
def command(
    ctx: Context,
    crawldb: Path,
    seeds: tuple[str, ...],
    overwrite: bool,
    update: bool,
    no_filter: bool,
    no_normalize: bool,
    clean_all: bool,
) -> Counter[str]:
    """Add seed URLs to a crawldb, which is made if need be.

    SEEDS are files, folders of files, or URLs. A line holds a URL and, after tabs, options such as
    nutch.score=2.5, nutch.fetchInterval=86400 or any key=value.

    Example: nutchpy inject crawl/crawldb urls
    """
    counts = inject(
        ctx,
        crawldb,
        seeds,
        overwrite=overwrite,
        update=update,
        filter=not no_filter,
        normalize=not no_normalize,
        filter_normalize_all=clean_all,
    )
    say_injected(counts)
    return counts


def say_injected(counts: Counter[str]) -> None:
    rejected = sum(count for name, count in counts.items() if name.startswith("rejected."))
    say(f"Injector: Total urls rejected by filters: {rejected}")
    say(
        f"Injector: Total urls injected after normalization and filtering: {counts['injected']}"
        f" (unique URLs: {counts['unique']})"
    )
    say(f"Injector: Total urls injected but already in CrawlDb: {counts['known']}")
    say(f"Injector: Total new urls injected: {counts['new']}")
    totals = ("injected", "unique", "known", "new")
    say_counts("Injector", {name: count for name, count in counts.items() if name not in totals})
