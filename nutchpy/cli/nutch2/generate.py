"""2.x's generate."""

from collections.abc import Mapping
from typing import Any

import click

from nutchpy.cli.command import NonzeroExit, nutch_command
from nutchpy.cli.cycle import generate as usual
from nutchpy.cli.support.arguments import CRAWL, crawl_folder
from nutchpy.cli.support.output import say
from nutchpy.cli.support.steps import report_counts, timed
from nutchpy.cli.support.streams import NOTHING_DUE
from nutchpy.jobs.context import Context
from nutchpy.jobs.generate import Selection
from nutchpy.jobs.nutch2.steps import generate_batch


@nutch_command(step=True)
@CRAWL
@click.option("-batchId", "batch", metavar="BATCH", help="[default: the segment's name]")
def command(
    ctx: Context, crawl_id: str | None, batch: str | None, **choices: Any
) -> Mapping[str, Any]:
    """Choose the URLs that are due and in no open batch, and make a batch of them.

    Exits with 1 if there are none.

    Example: nutchpy generate -topN 10 -crawlId shop
    """
    crawl = crawl_folder(ctx, crawl_id)
    with timed("GeneratorJob"):
        batch, generated = generate_batch(ctx, crawl, Selection(**choices), batch)
        report_counts("GeneratorJob", generated.counts)
    count = generated.counts["selected_total"]
    say(f"GeneratorJob: generated batch id: {batch or 'none'} containing {count} URLs")
    if not count:
        say(f"GeneratorJob: 0 records selected for fetching: {generated.why_none}")
        raise NonzeroExit(generated.counts, NOTHING_DUE)
    return {**generated.counts, "batch": batch}


_SHARED = ("top_n", "add_days", "force", "filter", "normalize")
command.params[:0] = [option for option in usual.command.params if option.name in _SHARED]
