"""What parsechecker and indexchecker share."""

from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING

import click

from nutchpy.cli.checking._urls import require_one
from nutchpy.cli.support.arguments import together
from nutchpy.cli.support.lines import LISTEN, STDIN, answer_lines
from nutchpy.cli.support.output import say
from nutchpy.errors import NutchError
from nutchpy.jobs.context import Context

if TYPE_CHECKING:
    from nutchpy.jobs.checkers.pagecheck import CheckedPage


# `check_pages` takes their values by keyword.
PAGE_FLAGS = together(
    click.argument("url", required=False),
    click.option("-normalize", is_flag=True, help="Normalize the URL and its outlinks."),
    click.option("-followRedirects", "follow", is_flag=True, help="Follow redirects."),
    click.option("-checkRobotsTxt", "robots", is_flag=True, help="Obey robots.txt."),
    click.option("-md", "pairs", multiple=True, metavar="KEY=VALUE", help="Seed metadata."),
    STDIN,
    LISTEN,
)


def check_pages(
    ctx: Context,
    describe: Callable[["CheckedPage"], str],
    *,
    url: str | None,
    normalize: bool,
    follow: bool,
    robots: bool,
    pairs: tuple[str, ...],
    stdin: bool,
    listen: int | None,
    keep_open: bool,
    media_type: str | None = None,
) -> None:
    """Print what `describe` makes of each page. Among many, one that fails stops no other."""
    from nutchpy.jobs.checkers.pagecheck import CheckOptions, PageChecker

    require_one(URL=url, stdin=stdin, listen=listen)
    metadata = {key: value for key, _, value in (pair.partition("=") for pair in pairs)}
    how = CheckOptions(normalize, follow, robots, media_type, metadata)
    with closing(PageChecker(ctx, how)) as checker:

        def answer(line: str) -> str:
            try:
                return describe(checker.check(line))
            except NutchError as error:
                return f"{line}\n{error}\n"

        if url is None:
            answer_lines(answer, listen, keep_open)
        else:
            say(describe(checker.check(url)))
