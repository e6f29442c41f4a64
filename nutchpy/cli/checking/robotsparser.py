"""Try a robots.txt on a list of URLs."""

import logging
from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.output import say
from nutchpy.fetching.robots import agent_names, split_agents
from nutchpy.jobs.context import Context

log = logging.getLogger(__name__)


@nutch_command()
@click.argument("robots")
@click.argument("url_file", type=PATH)
@click.argument("agents", required=False, metavar="[AGENT,AGENT]")
def command(ctx: Context, robots: str, url_file: Path, agents: str | None) -> None:
    """Say which URLs in URL_FILE the robots.txt file or URL ROBOTS allows.

    The agents default to http.agent.name and http.robots.agents. The line that forbids a URL is
    shown on standard error.

    Example: nutchpy robotsparser https://example.org/robots.txt urls/seed.txt
    """
    from nutchpy.jobs.checkers.robotscheck import check_urls, read_rules

    names = split_agents(agents) if agents else agent_names(ctx.settings)
    verdicts = check_urls(ctx, read_rules(ctx, robots, names), url_file)
    say(f"Testing robots.txt for agent names: [{', '.join(names) or '*'}]")
    for verdict in verdicts:
        if verdict.denial:
            say(f"not allowed:\t{verdict.url}")
            log.info("  denied by %s", verdict.denial)
        else:
            say(f"{'allowlisted' if verdict.allowlisted else 'allowed'}:\t{verdict.url}")
