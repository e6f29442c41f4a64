"""Count fetched and unfetched URLs for each host or domain."""

from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.arguments import comma_separated
from nutchpy.cli.support.output import say
from nutchpy.jobs.context import Context
from nutchpy.jobs.hosts.tallies import crawl_completion


@nutch_command()
@click.option("-inputDirs", "crawldbs", required=True, metavar="A,B", help="Crawldbs or crawls.")
@click.option("-outputDir", "out", type=PATH, required=True, metavar="OUT", help="A new folder.")
@click.option(
    "-mode",
    type=click.Choice(("host", "domain"), case_sensitive=False),
    required=True,
    help="What to count by.",
)
@click.option("-numReducers", type=int, expose_value=False, help="Accepted; has no effect.")
def command(ctx: Context, crawldbs: str, out: Path, mode: str) -> None:
    """Show how far the crawl of each host or domain has come.

    Example: nutchpy crawlcomplete -inputDirs crawl/crawldb -outputDir stats -mode host
    """
    paths = comma_separated(crawldbs)
    paths = [path / "crawldb" if (path / "crawldb").is_dir() else path for path in paths]
    say(f"CrawlCompletionStats: {crawl_completion(ctx, paths, out, mode)} lines in {out}")
