"""Try the URL normalizers on URLs."""

import click

from nutchpy.cli.checking._urls import require_one, with_only_plugin
from nutchpy.cli.command import nutch_command
from nutchpy.cli.support.lines import LISTEN, STDIN, answer_lines
from nutchpy.cli.support.output import say
from nutchpy.jobs.context import Context
from nutchpy.plugins.urlrules.urlpolicy import SCOPES, UrlPolicy


@nutch_command()
@click.argument("urls", nargs=-1, metavar="[URL]...")
@STDIN
@LISTEN
@click.option("-normalizer", "name", metavar="PLUGIN", help="Use this normalizer alone.")
@click.option(
    "-scope",
    type=click.Choice(SCOPES, case_sensitive=False),
    default="default",
    help="The step whose order and rules apply.",
)
def command(
    ctx: Context,
    urls: tuple[str, ...],
    stdin: bool,
    listen: int | None,
    keep_open: bool,
    name: str | None,
    scope: str,
) -> None:
    """Print each URL as it would be stored, or an empty line for what is no URL.

    Example: nutchpy normalizerchecker HTTP://Example.org:80/a/../b#top
    """
    require_one(URL=urls, stdin=stdin, listen=listen)
    policy = with_only_plugin(ctx, "normalizers", name).plugins.shared(UrlPolicy)

    def answer(url: str) -> str:
        normalized = policy.normalize(url, scope)
        return normalized if isinstance(normalized, str) else ""

    say(f"Checking combination of these URLNormalizers: {' '.join(policy.normalizer_ids(scope))}")
    for url in urls:
        say(answer(url))
    if not urls:
        answer_lines(answer, listen, keep_open)
