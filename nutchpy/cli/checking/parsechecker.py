"""Fetch one page and show what the parser makes of it."""

import logging
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Any

import click

from nutchpy.cli.checking._pages import PAGE_FLAGS, check_pages
from nutchpy.cli.command import PATH, nutch_command
from nutchpy.jobs.context import Context
from nutchpy.model.layouts import parse_data_text
from nutchpy.model.maincontent import MainContent

if TYPE_CHECKING:
    from nutchpy.jobs.checkers.pagecheck import CheckedPage

log = logging.getLogger(__name__)


@nutch_command()
@PAGE_FLAGS
@click.option("-dumpText", "dump_text", is_flag=True, help="Print the page's text too.")
@click.option(
    "-dumpMain", "dump_main", is_flag=True, help="Print its main content, and what is left out."
)
@click.option(
    "-dir", "crawl", type=PATH, metavar="CRAWL", help="With -dumpMain: use this crawl's templates."
)
@click.option("-forceAs", "media_type", metavar="MIME", help="Parse it as this type.")
def command(
    ctx: Context,
    dump_text: bool,
    dump_main: bool,
    crawl: Path | None,
    media_type: str | None,
    **flags: Any,
) -> None:
    """Fetch a URL and print its title, outlinks and metadata.

    Outlinks are shown before the URL filters and the outlink limit. Nothing is stored.

    Example: nutchpy parsechecker -dumpMain -dir crawl https://example.org/
    """
    from nutchpy.jobs.checkers.contentcheck import main_content, templates_of

    if crawl and not dump_main:
        raise click.UsageError("-dir needs -dumpMain")

    def describe(page: "CheckedPage") -> str:
        data = page.data
        for link, reason in zip(data.dropped_urls, data.dropped_reasons, strict=True):
            log.info("not followed: %s: %s", link, reason)
        shown = [data.url, parse_data_text(data), *([page.text] if dump_text else [])]
        if data.noindex:
            log.info("noindex: the page asks not to be indexed, so it has no title or text")
        elif dump_main and not data.error:
            shown += _verdicts(main_content(ctx, page, templates))
        elif not data.error:
            log.info("-dumpMain shows what is kept as main content, and what is left out")
        return "\n".join(shown)

    with templates_of(ctx, crawl) as templates:
        check_pages(ctx, describe, media_type=media_type and media_type.lower(), **flags)


def _verdicts(main: MainContent) -> Iterator[str]:
    """The page's text is indented, so that it cannot pass for a verdict."""
    for section in main.sections:
        anchor = section.anchor and f"#{''.join(section.anchor.split())}"
        yield " ".join(filter(None, ["Kept:", " > ".join(section.headings), anchor]))
        for block in section.blocks:
            yield indent(block.text if block.quotable else f"(nosnippet) {block.text}", "  ")
    if main.aside:
        yield "Aside (matches at a low weight):"
        yield indent("\n".join(main.aside), "  ")
    for reason in dict.fromkeys(part.reason for part in main.left_out):
        yield f"Left out ({reason}):"
        yield from (indent(part.text, "  ") for part in main.left_out if part.reason == reason)
