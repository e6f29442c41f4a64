"""2.x's readdb."""

from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.arguments import CRAWL, crawl_folder
from nutchpy.cli.support.output import say
from nutchpy.jobs.context import Context
from nutchpy.jobs.nutch2 import readdb
from nutchpy.jobs.shared.outputs import require_absent
from nutchpy.model.javatext import java_float
from nutchpy.storage.crawldb import CrawlDb


@nutch_command()
@CRAWL
@click.option("-stats", is_flag=True, help="Print statistics.")
@click.option("-sort", is_flag=True, help="With -stats: count each status by host.")
@click.option("-url", metavar="URL", help="Print this URL's row.")
@click.option("-dump", type=PATH, metavar="OUT", help="Write the rows into the new folder OUT.")
@click.option("-regex", metavar="REGEX", help="With -dump: only URLs that match it whole.")
@click.option("-content", is_flag=True, help="Show each row's body.")
@click.option("-headers", is_flag=True, help="Show its response headers.")
@click.option("-links", is_flag=True, help="Show its outlinks and inlinks.")
@click.option("-text", is_flag=True, help="Show its text.")
def command(
    ctx: Context,
    crawl_id: str | None,
    stats: bool,
    sort: bool,
    url: str | None,
    dump: Path | None,
    regex: str | None,
    **shown: bool,
) -> None:
    """Show the crawl's `webpage` table, open batches included.

    Example: nutchpy readdb -stats -crawlId shop
    """
    if not (stats or url or dump):
        raise click.UsageError("say what to do: -stats, -url or -dump")
    crawl = crawl_folder(ctx, crawl_id)
    CrawlDb(crawl.crawldb).require()
    extras = [name for name, wanted in shown.items() if wanted]
    if dump:
        require_absent(dump)
    if stats:
        _say_stats(readdb.stats(ctx, crawl.path, sort), sort)
    if url:
        say(readdb.describe(ctx, crawl.path, url, extras) or f"{url}: not found")
    if dump:
        say(f"WebTable dump: {readdb.dump(ctx, crawl.path, dump, regex, extras)} rows in {dump}")


def _say_stats(stats: readdb.Stats, by_host: bool) -> None:
    scores = zip(("min", "avg", "max"), stats.scores, strict=False)
    lines = [
        "WebTable statistics start",
        "Statistics for WebTable: ",
        f"TOTAL urls:\t{stats.retries.total()}",
        *(f"retry {retries}:\t{count}" for retries, count in sorted(stats.retries.items())),
        *(f"{name} score:\t{java_float(score)}" for name, score in scores),
    ]
    for status, hosts in stats.statuses.items():
        lines.append(f"status {readdb.status_text(status)}:\t{hosts.total()}")
        lines += (f"   {host} :\t{count}" for host, count in hosts.items() if by_host)
    say("\n".join([*lines, "WebTable statistics: done"]))
