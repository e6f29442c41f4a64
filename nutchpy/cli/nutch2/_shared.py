"""Naming a crawl and its batches."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from nutchpy.config.options.batches import CRAWL_ID
from nutchpy.jobs.context import Context
from nutchpy.storage.layout import CrawlFolder

F = TypeVar("F", bound=Callable[..., Any])

_CRAWL_HELP = f"The crawl's folder. [default: {CRAWL_ID.name}, else crawl]"
CRAWL = click.option("-crawlId", "crawl_id", type=click.Path(), metavar="ID", help=_CRAWL_HELP)
DIR_OR_CRAWL = click.option(
    "-dir", "-crawlId", "crawl_id", type=click.Path(), metavar="CRAWL", help=_CRAWL_HELP
)
RESUME = click.option(
    "-resume", is_flag=True, expose_value=False, help="Accepted; finished work is always kept."
)


def crawl_folder(ctx: Context, crawl_id: str | None) -> CrawlFolder:
    return CrawlFolder(Path(crawl_id or ctx.settings[CRAWL_ID] or "crawl"))


def require_crawl_id(ctx: Context, crawl_id: str | None, otherwise: str) -> None:
    """A bare command may be a request for its usage, so it must not change the default crawl."""
    if not crawl_id and not ctx.settings[CRAWL_ID]:
        raise click.UsageError(f"expected {otherwise}")


def batch_arguments(function: F) -> F:
    """Adds the arguments `batch` and `every`, for `named_batch`."""
    every = click.option("-all", "every", is_flag=True, help="Every batch that is ready for it.")
    return click.argument("batch", required=False)(every(function))


def named_batch(batch: str | None, every: bool) -> str | None:
    if (batch is not None) == every:
        raise click.UsageError("expected either a batch id or -all")
    return batch
