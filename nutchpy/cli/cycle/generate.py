"""Choose the URLs that are due and make a segment of them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from nutchpy.cli.command import PATH, NonzeroExit, nutch_command
from nutchpy.cli.support.arguments import NumberRange
from nutchpy.cli.support.output import say
from nutchpy.cli.support.steps import report_counts, timed
from nutchpy.cli.support.streams import NOTHING_DUE
from nutchpy.jobs.context import Context
from nutchpy.jobs.generate import Selection, generate
from nutchpy.jobs.generate.hostlimits import with_host_limits
from nutchpy.jobs.shared.expressions.conditions import crawldb_condition

COUNT = click.IntRange(1, 2**63 - 1)


@nutch_command(step=True)
@click.argument("crawldb", type=PATH)
@click.argument("segments_dir", type=PATH)
@click.option("-topN", "top_n", type=COUNT, metavar="N", help="Most URLs in a segment.")
@click.option(
    "-numFetchers",
    "fetchers",
    type=click.IntRange(-1, 10_000),
    metavar="N",
    help="Fetch lists in a segment.",
)
@click.option(
    "-maxNumSegments",
    "max_segments",
    type=COUNT,
    default=1,
    metavar="N",
    help="Most segments to make.",
)
@click.option(
    "-adddays",
    "add_days",
    type=NumberRange(-1e6, 1e6),
    default=0,
    metavar="DAYS",
    help="Take what is due by then.",
)
@click.option("-force", is_flag=True, help="Also take URLs in segments that wait for updatedb.")
@click.option(
    "-noFilter",
    "filter",
    is_flag=True,
    flag_value=False,
    default=True,
    help="Skip the URL filters.",
)
@click.option(
    "-noNorm",
    "normalize",
    is_flag=True,
    flag_value=False,
    default=True,
    help="Count by each URL's host as it is.",
)
@click.option("-expr", metavar="JEXL", help="Take only URLs for which this is true.")
@click.option(
    "-hostdb",
    type=PATH,
    metavar="FOLDER",
    help="The hostdb for generate.max.count.expr and generate.fetch.delay.expr.",
)
def command(
    ctx: Context,
    crawldb: Path,
    segments_dir: Path,
    fetchers: int | None,
    expr: str | None,
    hostdb: Path | None,
    **choices: Any,
) -> Mapping[str, Any]:
    """Choose the URLs of CRAWLDB that are due, best score first, and make a segment of them.

    Exits with 1 if nothing is due.

    Example: nutchpy generate crawl/crawldb crawl/segments -topN 1000
    """
    selection = Selection(
        fetchers=fetchers if fetchers and fetchers > 0 else None,
        condition=crawldb_condition(ctx.settings, expr),
        **choices,
    )
    selection = with_host_limits(ctx, selection, hostdb)
    with timed("Generator"):
        generated = generate(ctx, crawldb, segments_dir, selection)
        report_counts("Generator", generated.counts)
        for path in generated.segments:
            say(f"Generator: segment: {path}")
    if not generated.segments:
        say(f"Generator: 0 records selected for fetching: {generated.why_none}")
        raise NonzeroExit(generated.counts, NOTHING_DUE)
    return {**generated.counts, "segments": [str(path) for path in generated.segments]}
