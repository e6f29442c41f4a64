"""2.x's index."""

from collections import Counter

import click

from nutchpy.cli.command import nutch_command
from nutchpy.cli.cycle._indexing import exit_if_documents_failed
from nutchpy.cli.nutch2._batches import BATCH_OR_ALL, named_batch
from nutchpy.cli.support.arguments import CRAWL, crawl_folder
from nutchpy.cli.support.output import say
from nutchpy.cli.support.steps import report_counts, timed
from nutchpy.jobs.context import Context
from nutchpy.jobs.nutch2.steps import index_batch


@nutch_command(step=True)
@BATCH_OR_ALL
@click.option("-reindex", is_flag=True, help="Every batch, even pages that are indexed already.")
@CRAWL
def command(
    ctx: Context, batch: str | None, every: bool, reindex: bool, crawl_id: str | None
) -> Counter[str]:
    """Index the pages of BATCH, once updatedb has applied it, and delete those that are gone.

    Example: nutchpy index -all -crawlId shop
    """
    batch = named_batch(batch, every or reindex)
    with timed("IndexingJob"):
        counts = index_batch(ctx, crawl_folder(ctx, crawl_id), batch, again=reindex)
        report_counts("IndexingJob", counts)
    say(f"IndexingJob: {counts['indexed_total']} documents indexed")
    return exit_if_documents_failed(counts)
