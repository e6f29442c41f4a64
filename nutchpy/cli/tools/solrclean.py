"""Delete gone and duplicate pages from Solr."""

from collections import Counter
from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.cycle._indexing import NO_COMMIT, run_clean
from nutchpy.jobs.context import Context
from nutchpy.jobs.index.solr import only_solr


@nutch_command(step=True)
@click.argument("crawldb", type=PATH)
@click.argument("url")
@NO_COMMIT
def command(ctx: Context, crawldb: Path, url: str, no_commit: bool) -> Counter[str]:
    """As `clean`, but in the Solr core at URL and nowhere else.

    Example: nutchpy solrclean crawl/crawldb http://localhost:8983/solr/nutch
    """
    return run_clean(only_solr(ctx, url), crawldb, no_commit)
