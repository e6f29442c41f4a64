"""Write segments as a WARC file."""

from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.arguments import SEGMENTS, named_segments
from nutchpy.cli.support.output import say, say_counts
from nutchpy.jobs.context import Context
from nutchpy.jobs.exchange.archives.warc import WarcOptions, export_warc


@nutch_command()
@click.argument("out", type=PATH)
@SEGMENTS
@click.option("-onlySuccessfulResponses", "only_successes", is_flag=True, help="No redirects.")
@click.option("-includeParseData", "parse_data", is_flag=True, help="Add titles and links.")
@click.option("-includeParseText", "parse_text", is_flag=True, help="Add the extracted texts.")
def command(
    ctx: Context,
    out: Path,
    segments: tuple[Path, ...],
    segment_dirs: tuple[Path, ...],
    **options: bool,
) -> None:
    """Write the pages and redirects of SEGMENTS, with their headers, into the new folder OUT.

    Example: nutchpy warc archive -dir crawl/segments
    """
    counts = export_warc(ctx, named_segments(segments, segment_dirs), out, WarcOptions(**options))
    say_counts("WARCExporter", counts)
    say(f"WARCExporter: {counts.total()} records in {out}")
