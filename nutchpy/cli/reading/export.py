"""Write the live pages as JSON Lines, CSV, Parquet or Markdown."""

from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.output import say, say_counts
from nutchpy.jobs.context import Context

_FORMATS = ("jsonl", "csv", "parquet", "markdown")


@nutch_command()
@click.argument("out", type=PATH)
@click.option("-dir", "crawl", type=PATH, default="crawl", metavar="CRAWL", help="Default: crawl.")
@click.option(
    "-format",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="Default: by the ending of OUT, else jsonl.",
)
def command(ctx: Context, out: Path, crawl: Path, format: str | None) -> None:
    """Write the current version of each live page to OUT.

    OUT is a file, or for markdown a folder with a file for each page. An earlier export there is
    replaced. Duplicates, noindex pages and pages that could not be parsed are left out.

    Example: nutchpy export -dir crawl -format csv pages.csv
    """
    from nutchpy.jobs.exchange.export.run import export

    ending = out.suffix.lower().removeprefix(".")
    counts = export(ctx, crawl, out, format or (ending if ending in _FORMATS else "jsonl"))
    say(f"Exported {counts.pop('exported')} pages to {out}")
    say_counts("Export", counts)
