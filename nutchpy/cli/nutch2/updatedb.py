"""2.x's updatedb."""

from collections.abc import Mapping

from nutchpy.cli.command import nutch_command
from nutchpy.cli.nutch2._batches import BATCH_OR_ALL, named_batch, require_crawl_id
from nutchpy.cli.support.arguments import CRAWL, crawl_folder
from nutchpy.cli.support.output import say
from nutchpy.cli.support.steps import report_counts, timed
from nutchpy.jobs.context import Context
from nutchpy.jobs.nutch2.steps import update_batch


@nutch_command(step=True)
@BATCH_OR_ALL
@CRAWL
def command(
    ctx: Context, batch: str | None, every: bool, crawl_id: str | None
) -> Mapping[str, int]:
    """Apply what BATCH fetched and found, inlinks included. With no BATCH, apply all.

    Example: nutchpy updatedb -all -crawlId shop
    """
    if batch is None and not every:
        require_crawl_id(ctx, crawl_id, "CRAWLDB SEGMENT..., or a batch id, -all or -crawlId")
    batch = named_batch(batch, every or batch is None)
    with timed("DbUpdaterJob"):
        counts = update_batch(ctx, crawl_folder(ctx, crawl_id), batch)
        say(f"DbUpdaterJob: batchId: {batch}" if batch else "DbUpdaterJob: updating all")
        report_counts("DbUpdaterJob", counts)
    return counts
