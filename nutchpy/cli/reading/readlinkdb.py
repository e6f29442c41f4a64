"""Show the links that point to a URL."""

from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.lines import LISTEN, answer_lines
from nutchpy.cli.support.output import say
from nutchpy.jobs.context import Context
from nutchpy.jobs.reports import readlinkdb
from nutchpy.model.layouts import inlink_text
from nutchpy.storage.linkdb import LinkDb


@nutch_command()
@click.argument("linkdb", type=PATH)
@click.option("-url", metavar="URL", help="Print this URL's inlinks.")
@click.option("-dump", type=PATH, metavar="OUT", help="Write all inlinks into the new folder OUT.")
@click.option("-regex", metavar="REGEX", help="With -dump: only URLs that match it whole.")
@LISTEN
def command(
    ctx: Context,
    linkdb: Path,
    url: str | None,
    dump: Path | None,
    regex: str | None,
    listen: int | None,
    keep_open: bool,
) -> None:
    """Show the links in LINKDB, with their anchors.

    Example: nutchpy readlinkdb crawl/linkdb -url https://example.org/
    """
    if url is None and dump is None and listen is None:
        raise click.UsageError("say what to do: -url, -dump or -listen")
    LinkDb(linkdb).require()

    def describe(url: str) -> str:
        lines = "".join(inlink_text(*link) for link in readlinkdb.inlinks(ctx, linkdb, url))
        return lines.removesuffix("\n") or " - no link information."

    if url is not None:
        say(describe(url))
    if dump:
        say(f"LinkDb dump: {readlinkdb.dump(ctx, linkdb, dump, regex)} records in {dump}")
    if listen is not None:
        answer_lines(describe, listen, keep_open)
