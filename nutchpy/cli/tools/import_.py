"""Build or extend a crawl from Nutch's crawldb dumps and from WARC files."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.arguments import DIR_OR_CRAWL, crawl_folder
from nutchpy.cli.support.output import say
from nutchpy.cli.support.steps import report_counts, timed
from nutchpy.jobs.context import Context
from nutchpy.jobs.exchange.importing.run import import_files


@nutch_command(step=True)
@click.argument("files", type=PATH, nargs=-1, required=True)
@DIR_OR_CRAWL
@click.option(
    "-keys", default="", metavar="A,B", help="Your metadata keys, if a dump runs them on."
)
def command(
    ctx: Context, files: tuple[Path, ...], crawl_id: str | None, keys: str
) -> Mapping[str, Any]:
    """Add FILES, or folders of them, to a crawl, which is made if need be.

    What `nutch readdb CRAWLDB -dump OUT` writes, as text, CSV or JSON, goes into the crawldb with
    its schedule. WARC files become one fetched segment. Bad records are reported and left out.

    Example: nutchpy import -dir crawl old-dump pages.warc.gz
    """
    folder = crawl_folder(ctx, crawl_id).path
    with timed("Import"):
        imported = import_files(ctx, folder, files, keys.replace(",", " ").split())
        report_counts("Import", imported.counts)
    if not imported.segment:
        say(f"Next: nutchpy crawl -dir {shlex.quote(str(folder))}")
        return imported.counts
    say(f"Import: segment: {imported.segment}")
    say(f"Next, to parse and index it: nutchpy crawl -dir {shlex.quote(str(folder))} -depth 0")
    return {**imported.counts, "segment": str(imported.segment)}
