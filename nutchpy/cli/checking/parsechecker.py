"""Fetch one page and show what the parser makes of it."""

import logging
from typing import TYPE_CHECKING, Any

import click

from nutchpy.cli.checking._pages import PAGE_FLAGS, check_pages
from nutchpy.cli.command import nutch_command
from nutchpy.jobs.context import Context
from nutchpy.model.layouts import parse_data_text

if TYPE_CHECKING:
    from nutchpy.jobs.checkers.pagecheck import CheckedPage

log = logging.getLogger(__name__)


@nutch_command()
@PAGE_FLAGS
@click.option("-dumpText", "dump_text", is_flag=True, help="Print the page's text too.")
@click.option("-forceAs", "media_type", metavar="MIME", help="Parse it as this type.")
def command(ctx: Context, dump_text: bool, media_type: str | None, **flags: Any) -> None:
    """Fetch a URL and print its title, outlinks and metadata.

    Outlinks are shown before the URL filters and the outlink limit. Nothing is stored.

    Example: nutchpy parsechecker -dumpText https://example.org/
    """

    def describe(page: "CheckedPage") -> str:
        data = page.data
        for link, reason in zip(data.dropped_urls, data.dropped_reasons, strict=True):
            log.info("not followed: %s: %s", link, reason)
        if data.noindex:
            log.info("noindex: the page asks not to be indexed, so it has no title or text")
        shown = f"{data.url}\n{parse_data_text(data)}"
        return f"{shown}\n{page.text}" if dump_text else shown

    check_pages(ctx, describe, media_type=media_type and media_type.lower(), **flags)
