"""2.x's clean."""

from collections import Counter

from nutchpy.cli.command import nutch_command
from nutchpy.cli.cycle._indexing import NO_COMMIT, exit_if_documents_failed
from nutchpy.cli.nutch2._batches import require_crawl_id
from nutchpy.cli.support.arguments import CRAWL, crawl_folder
from nutchpy.cli.support.steps import report_counts, timed
from nutchpy.jobs.context import Context
from nutchpy.jobs.index import clean


@nutch_command(step=True)
@CRAWL
@NO_COMMIT
def command(ctx: Context, crawl_id: str | None, no_commit: bool) -> Counter[str]:
    """Delete gone, moved, duplicate and noindex pages from the crawl's indexes.

    Example: nutchpy clean -crawlId shop
    """
    require_crawl_id(ctx, crawl_id, "CRAWLDB or -crawlId")
    with timed("CleaningJob"):
        counts = clean(ctx, crawl_folder(ctx, crawl_id).crawldb, commit=not no_commit)
        report_counts("CleaningJob", counts)
    return exit_if_documents_failed(counts)
