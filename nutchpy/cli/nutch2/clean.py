"""2.x's clean."""

from collections import Counter

import click

from nutchpy.cli.command import nutch_command
from nutchpy.cli.cycle._indexing import failing_on_errors
from nutchpy.cli.nutch2._shared import CRAWL, crawl_folder, require_crawl_id
from nutchpy.cli.support.steps import report_counts, timed
from nutchpy.jobs.context import Context
from nutchpy.jobs.index import clean


@nutch_command(step=True)
@CRAWL
@click.option("-noCommit", "no_commit", is_flag=True, help="Do not ask a remote writer to commit.")
def command(ctx: Context, crawl_id: str | None, no_commit: bool) -> Counter[str]:
    """Delete gone, moved, duplicate and noindex pages from the crawl's indexes.

    Example: nutchpy clean -crawlId shop
    """
    require_crawl_id(ctx, crawl_id, "CRAWLDB or -crawlId")
    with timed("CleaningJob"):
        counts = clean(ctx, crawl_folder(ctx, crawl_id).crawldb, commit=not no_commit)
        report_counts("CleaningJob", counts)
    return failing_on_errors(counts)
