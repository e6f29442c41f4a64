"""Try the URL filters on URLs, or preview them on a crawl."""

import logging
from collections import Counter
from pathlib import Path

import click

from nutchpy.cli.checking._urls import require_one, with_only_plugin
from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.lines import LISTEN, STDIN, answer_lines
from nutchpy.cli.support.output import say
from nutchpy.jobs.context import Context
from nutchpy.plugins.urlrules.urlpolicy import UrlPolicy

log = logging.getLogger(__name__)


@nutch_command()
@click.argument("urls", nargs=-1, metavar="[URL]...")
@STDIN
@LISTEN
@click.option("-dir", "crawl", type=PATH, metavar="CRAWL", help="Preview the rules on this crawl.")
@click.option("-filterName", "name", metavar="PLUGIN", help="Use this filter alone.")
def command(
    ctx: Context,
    urls: tuple[str, ...],
    stdin: bool,
    listen: int | None,
    keep_open: bool,
    crawl: Path | None,
    name: str | None,
) -> None:
    """Print +URL for each URL that the filters accept and -URL for the rest.

    URLs are not normalized first. With -dir, list the known URLs that the rules would now drop (-)
    and the dropped links that they would now admit (+). Nothing is changed.

    Example: nutchpy filterchecker https://example.org/logo.png
    """
    require_one(URL=urls, stdin=stdin, listen=listen, dir=crawl)
    ctx = with_only_plugin(ctx, "urlfilters", name)
    policy = ctx.plugins.shared(UrlPolicy)
    say(f"Checking combination of these URLFilters: {' '.join(policy.filter_ids())}")
    if crawl:
        _preview(ctx, crawl)
    elif urls:
        for url in urls:
            rejected = policy.check(url)
            say(f"{'-' if rejected else '+'}{url}")
            if rejected:
                log.info("  rejected by %s", rejected)
    else:
        answer_lines(lambda url: f"{'-' if policy.check(url) else '+'}{url}", listen, keep_open)


def _preview(ctx: Context, crawl: Path) -> None:
    from nutchpy.jobs.reports.filterpreview import preview_filters

    admissions: Counter[bool] = Counter()
    for url, admitted, reason in preview_filters(ctx, crawl):
        admissions[admitted] += 1
        say(f"+{url}\twas {reason}" if admitted else f"-{url}\t{reason}")
    say(f"Known URLs that would be dropped: {admissions[False]}")
    say(f"Dropped links that would be admitted: {admissions[True]}")
