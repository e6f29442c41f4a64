"""Mark pages with the same content as duplicates."""

from collections.abc import Mapping
from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.output import say
from nutchpy.cli.support.steps import timed
from nutchpy.jobs.context import Context
from nutchpy.jobs.dedup import DEFAULT_ORDER, GROUPS, dedup
from nutchpy.storage.crawldb import CrawlDb


@nutch_command(step=True)
@click.argument("crawldb", type=PATH)
@click.argument("indexes", type=PATH, nargs=-1)
@click.option(
    "-group",
    type=click.Choice(GROUPS, case_sensitive=False),
    default="none",
    help="Compare pages only within a host or domain.",
)
@click.option(
    "-compareOrder",
    "order",
    default=",".join(DEFAULT_ORDER),
    metavar="A,B,C",
    show_default=True,
    help="What decides which is kept; httpsOverHttp may be added.",
)
def command(
    ctx: Context, crawldb: Path, indexes: tuple[Path, ...], group: str, order: str
) -> Mapping[str, int]:
    """Of the pages in CRAWLDB with the same signature, keep one and mark the rest db_duplicate.

    As in Nutch 1.2, folders of index shards may stand in place of CRAWLDB.

    Example: nutchpy dedup crawl/crawldb -group host
    """
    with timed("Deduplication"):
        if indexes or (crawldb.is_dir() and not CrawlDb(crawldb).exists()):
            from nutchpy.jobs.index.shards import dedup_indexes, is_indexes

            if is_indexes(crawldb):
                counts = dedup_indexes(ctx, [crawldb, *indexes])
                say(f"Deduplication: {counts['duplicates']} documents deleted as duplicates")
                return counts
        if indexes:
            raise click.UsageError(f"unexpected argument {indexes[0]}")
        counts = dedup(ctx, crawldb, group=group, order=order.split(","))
        say(f"Deduplication: {counts['marked']} documents marked as duplicates")
        if counts["restored"]:
            say(f"Deduplication: {counts['restored']} documents are duplicates no longer")
    return counts
