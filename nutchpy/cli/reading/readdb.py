"""Show statistics or records of the crawldb."""

from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.arguments import NumberRange
from nutchpy.cli.support.lines import LISTEN, answer_lines
from nutchpy.cli.support.output import say
from nutchpy.jobs import readdb
from nutchpy.jobs.context import Context
from nutchpy.jobs.shared.expressions.conditions import crawldb_condition
from nutchpy.jobs.shared.outputs import require_absent
from nutchpy.model.javatext import java_float
from nutchpy.model.layouts import datum_text
from nutchpy.model.status import DB_STATUSES, Status
from nutchpy.storage.crawldb import CrawlDb


@nutch_command()
@click.argument("crawldb", type=PATH)
@click.argument("minimum", metavar="[MIN]", type=NumberRange(-3e38, 3e38), required=False)
@click.option("-stats", is_flag=True, help="Print statistics.")
@click.option("-sort", is_flag=True, help="With -stats: count each status by host.")
@click.option("-url", "urls", multiple=True, metavar="URL", help="Print this URL's record.")
@click.option("-dump", type=PATH, metavar="OUT", help="Write the records into the new folder OUT.")
@click.option(
    "-format",
    type=click.Choice(readdb.FORMATS, case_sensitive=False),
    default="normal",
    help="With -dump: the layout.",
)
@click.option("-regex", metavar="REGEX", help="With -dump: only URLs that match it whole.")
@click.option(
    "-status",
    type=click.Choice([status.label for status in DB_STATUSES], case_sensitive=False),
    metavar="NAME",
    help="With -dump: only this status, such as db_fetched.",
)
@click.option(
    "-retry", type=click.IntRange(0, 2**31), metavar="N", help="With -dump: only N retries or more."
)
@click.option("-expr", metavar="JEXL", help="With -dump: only records for which this is true.")
@click.option(
    "-sample",
    type=NumberRange(0, 1),
    default=1.0,
    metavar="SHARE",
    help="With -dump: a random share of them.",
)
@click.option(
    "-topN",
    "top",
    type=(click.IntRange(0, 2**62), PATH),
    metavar="N OUT",
    help="Write the N best scores, from MIN up, into the new folder OUT.",
)
@LISTEN
def command(
    ctx: Context,
    crawldb: Path,
    minimum: float | None,
    stats: bool,
    sort: bool,
    urls: tuple[str, ...],
    dump: Path | None,
    format: str,
    regex: str | None,
    status: str | None,
    retry: int | None,
    expr: str | None,
    sample: float,
    top: tuple[int, Path] | None,
    listen: int | None,
    keep_open: bool,
) -> None:
    """Show what CRAWLDB knows. Several actions may be given at once.

    Example: nutchpy readdb crawl/crawldb -stats
    """
    if not (stats or urls or dump or top or listen is not None):
        raise click.UsageError("say what to do: -stats, -url, -dump, -topN or -listen")
    if minimum is not None and not top:
        raise click.UsageError(f"unexpected argument {minimum}")
    if expr is not None and not dump:
        raise click.UsageError("-expr chooses the records of -dump; add -dump OUT")
    condition = crawldb_condition(ctx.settings, expr)
    CrawlDb(crawldb).require()
    for out in filter(None, (dump, top and top[1])):
        require_absent(out)
    if stats:
        say_stats(crawldb, readdb.stats(ctx, crawldb, by_host=sort))
    for url in urls:
        say(_describe(ctx, crawldb, url))
    if dump:
        wanted = Status[status.upper()] if status else None
        only = readdb.RecordFilter(regex, wanted, retry, sample, condition)
        say(f"CrawlDb dump: {readdb.dump(ctx, crawldb, dump, format, only)} records in {dump}")
    if top:
        count = readdb.top_scores(ctx, crawldb, *top, minimum or 0.0)
        say(f"CrawlDb topN: {count} records in {top[1]}")
    if listen is not None:
        answer_lines(lambda url: _describe(ctx, crawldb, url), listen, keep_open)


def _describe(ctx: Context, crawldb: Path, url: str) -> str:
    datum = readdb.lookup(ctx, crawldb, url)
    return f"URL: {url}\n{datum_text(datum) if datum else 'not found'}"


def say_stats(crawldb: Path, stats: readdb.Stats) -> None:
    lines = [
        f"CrawlDb statistics start: {crawldb}",
        f"Statistics for CrawlDb: {crawldb}",
        f"TOTAL urls:\t{stats.total}",
        *(f"retry {retries}:\t{count}" for retries, count in stats.retries.items()),
        *(f"score quantile {q}:\t{java_float(score)}" for q, score in stats.quantiles.items()),
    ]
    for name, score in zip(("min", "avg", "max"), stats.scores or (), strict=False):
        lines.append(f"{name} score:\t{java_float(score)}")
    for status, count in stats.statuses.items():
        lines.append(f"status {status:d} ({status.label}):\t{count}")
        lines += (f"   {host} :\t{n}" for host, n in stats.hosts[status].items())
    say("\n".join([*lines, "CrawlDb statistics: done"]))
