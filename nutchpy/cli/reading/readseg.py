"""Show what a segment holds."""

from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.arguments import SEGMENTS, named_segments
from nutchpy.cli.support.output import say
from nutchpy.jobs.context import Context
from nutchpy.jobs.reports import readseg
from nutchpy.model.javatext import iso_time

_HEADER = "NAME\t\tGENERATED\tFETCHER START\t\tFETCHER END\t\tFETCHED\tPARSED"


@nutch_command()
@SEGMENTS
@click.option("-get", type=(PATH, str), metavar="SEGMENT URL", help="Print one URL's records.")
@click.option("-dump", type=(PATH, PATH), metavar="SEGMENT OUT", help="Write all to OUT/dump.")
@click.option("-list", "listing", is_flag=True, help="Print a line for each of SEGMENTS.")
@click.option("-nocontent", "content", is_flag=True, help="Leave out content.")
@click.option("-nogenerate", "crawl_generate", is_flag=True, help="Leave out crawl_generate.")
@click.option("-nofetch", "crawl_fetch", is_flag=True, help="Leave out crawl_fetch.")
@click.option("-noparse", "crawl_parse", is_flag=True, help="Leave out crawl_parse.")
@click.option("-noparsedata", "parse_data", is_flag=True, help="Leave out parse_data.")
@click.option("-noparsetext", "parse_text", is_flag=True, help="Leave out parse_text.")
@click.option(
    "-recode",
    is_flag=True,
    expose_value=False,
    help="Accepted; bodies are always read in their own charset.",
)
def command(
    ctx: Context,
    segments: tuple[Path, ...],
    segment_dirs: tuple[Path, ...],
    get: tuple[Path, str] | None,
    dump: tuple[Path, Path] | None,
    listing: bool,
    **left_out: bool,
) -> None:
    """Show the fetch list, fetch results, bodies, text and links in a segment.

    Example: nutchpy readseg -list -dir crawl/segments
    """
    if sum(map(bool, (get, dump, listing))) != 1:
        raise click.UsageError("say what to do: one of -get, -dump and -list")
    if not listing and (segments or segment_dirs):
        raise click.UsageError(f"unexpected argument {(*segments, *segment_dirs)[0]}")
    parts = [part for part in readseg.PARTS if not left_out[part]]
    if get:
        say(f"SegmentReader: get '{get[1]}'\n{readseg.get(ctx, *get, parts)}", end="")
    elif dump:
        say(f"SegmentReader: {readseg.dump(ctx, *dump, parts)} records in {dump[1] / 'dump'}")
    else:
        summaries = readseg.summarize(ctx, named_segments(segments, segment_dirs))
        say("\n".join([_HEADER, *map(_row, summaries)]))


def _row(summary: readseg.Summary) -> str:
    start = "?\t" if summary.fetch_start is None else iso_time(summary.fetch_start)
    end = "?" if summary.fetch_end is None else iso_time(summary.fetch_end)
    fetched, parsed = ("?" if n is None else n for n in (summary.fetched, summary.parsed))
    return f"{summary.name}\t{summary.generated}\t\t{start}\t{end}\t{fetched}\t{parsed}"
