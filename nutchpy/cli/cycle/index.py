"""Add the pages of segments to the search index."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.cycle._indexing import INDEX_FLAGS, index_options, run_index
from nutchpy.cli.support.arguments import named_segments
from nutchpy.jobs.context import Context


@nutch_command(step=True)
@click.argument("paths", nargs=-1, type=PATH, metavar="CRAWLDB SEGMENT...")
@click.option("-nocrawldb", is_flag=True, help="Judge by the segments alone; give no CRAWLDB.")
@INDEX_FLAGS
def command(
    ctx: Context,
    paths: tuple[Path, ...],
    folders: tuple[Path, ...],
    linkdb: Path | None,
    nocrawldb: bool,
    **flags: Any,
) -> Counter[str]:
    """Add the segments' pages to the folder `index` beside CRAWLDB, and to other enabled writers.

    Nutch 1.2's order, INDEXES CRAWLDB LINKDB SEGMENT..., writes a shard in INDEXES.

    Example: nutchpy index crawl/crawldb -linkdb crawl/linkdb -dir crawl/segments -deleteGone
    """
    rest, crawldb, indexes = list(paths), None, None
    if not nocrawldb and len(rest) >= (3 if folders else 4) and _is_old_order(rest):
        indexes, crawldb, linkdb, *rest = rest
    elif rest and not nocrawldb:
        crawldb, *rest = rest
    if not (rest or folders) or not (crawldb or nocrawldb):
        raise click.UsageError("expected CRAWLDB or -nocrawldb, then SEGMENT... or -dir SEGMENTS")
    segments = named_segments(rest, folders)
    return run_index(ctx, crawldb, segments, linkdb, index_options(**flags), indexes)


def _is_old_order(paths: list[Path]) -> bool:
    """In 1.22's order the second path is a segment; in 1.2's it is a table."""
    return (paths[1] / "current").exists() or "crawldb" in paths[1].name
