"""Send the pages of segments to Solr."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.cycle._indexing import INDEX_FLAGS, index_options, run_index
from nutchpy.cli.support.arguments import named_segments
from nutchpy.jobs.context import Context
from nutchpy.jobs.index.solr import only_solr


@nutch_command(step=True)
@click.argument("url")
@click.argument("crawldb", type=PATH)
@click.argument("paths", nargs=-1, type=PATH, metavar="[LINKDB] SEGMENT...")
@INDEX_FLAGS
def command(
    ctx: Context,
    url: str,
    crawldb: Path,
    paths: tuple[Path, ...],
    folders: tuple[Path, ...],
    linkdb: Path | None,
    **flags: Any,
) -> Counter[str]:
    """As `index`, but to the Solr core at URL and nowhere else.

    Example: nutchpy solrindex http://localhost:8983/solr/nutch crawl/crawldb -dir crawl/segments
    """
    ctx, rest = only_solr(ctx, url), list(paths)
    if rest and not linkdb and ((rest[0] / "current").exists() or "linkdb" in rest[0].name):
        linkdb = rest.pop(0)
    return run_index(ctx, crawldb, named_segments(rest, folders), linkdb, index_options(**flags))
