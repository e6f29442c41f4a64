"""2.x's parse."""

from collections.abc import Mapping

import click

from nutchpy.cli.command import nutch_command
from nutchpy.cli.nutch2._batches import BATCH_OR_ALL, RESUME, named_batch
from nutchpy.cli.support.arguments import CRAWL, crawl_folder
from nutchpy.cli.support.output import say
from nutchpy.cli.support.steps import advise_on_parse, report_counts, timed
from nutchpy.jobs.context import Context
from nutchpy.jobs.nutch2.steps import parse_batch


@nutch_command(step=True)
@BATCH_OR_ALL
@CRAWL
@RESUME
@click.option("-force", is_flag=True, expose_value=False, help="Accepted; nothing is parsed twice.")
def command(
    ctx: Context, batch: str | None, every: bool, crawl_id: str | None
) -> Mapping[str, int]:
    """Extract titles, text and links from the pages of BATCH.

    Example: nutchpy parse -all -crawlId shop
    """
    with timed("ParserJob"):
        counts = parse_batch(ctx, crawl_folder(ctx, crawl_id), named_batch(batch, every))
        say(f"ParserJob: batchId:\t{batch}" if batch else "ParserJob: parsing all")
        report_counts("ParserJob", counts)
        advise_on_parse(counts)
    say("ParserJob: success")
    return counts
