"""2.x's fetch."""

from collections.abc import Mapping

import click

from nutchpy.cli.command import nutch_command
from nutchpy.cli.nutch2._batches import BATCH_OR_ALL, RESUME, named_batch
from nutchpy.cli.support.arguments import CRAWL, THREADS, crawl_folder
from nutchpy.cli.support.output import say
from nutchpy.cli.support.steps import advise_on_parse, report_counts, timed
from nutchpy.jobs.context import Context
from nutchpy.jobs.nutch2.steps import fetch_batch


@nutch_command(step=True)
@BATCH_OR_ALL
@CRAWL
@THREADS
@RESUME
@click.option("-numTasks", type=int, expose_value=False, metavar="N", help="Accepted, and ignored.")
def command(
    ctx: Context, batch: str | None, every: bool, crawl_id: str | None, threads: int | None
) -> Mapping[str, int]:
    """Download the URLs of BATCH, politely. Run again, it goes on with those that are left.

    Example: nutchpy fetch -all -crawlId shop -threads 50
    """
    with timed("FetcherJob"):
        counts = fetch_batch(ctx, crawl_folder(ctx, crawl_id), named_batch(batch, every), threads)
        say(f"FetcherJob: batchId: {batch}" if batch else "FetcherJob: fetching all")
        report_counts("FetcherJob", counts.fetch)
        if counts.parse:
            report_counts("ParserJob", counts.parse)
            advise_on_parse(counts.parse)
    return counts.fetch + counts.parse
