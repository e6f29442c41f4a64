"""Naming batches on the command line."""

import click

from nutchpy.cli.support.arguments import together
from nutchpy.config.options.batches import CRAWL_ID
from nutchpy.jobs.context import Context

RESUME = click.option(
    "-resume", is_flag=True, expose_value=False, help="Accepted; finished work is always kept."
)

# Their values, `batch` and `every`, go to `named_batch`.
BATCH_OR_ALL = together(
    click.argument("batch", required=False),
    click.option("-all", "every", is_flag=True, help="Every batch that is ready for it."),
)


def require_crawl_id(ctx: Context, crawl_id: str | None, otherwise: str) -> None:
    """A bare command may be a request for its usage, so it must not change the default crawl."""
    if not crawl_id and not ctx.settings[CRAWL_ID]:
        raise click.UsageError(f"expected {otherwise}")


def named_batch(batch: str | None, every: bool) -> str | None:
    if (batch is not None) == every:
        raise click.UsageError("expected either a batch id or -all")
    return batch
