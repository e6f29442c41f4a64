"""Review the URLs that visitors have submitted."""

import json
import time
from dataclasses import asdict
from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.support.output import say
from nutchpy.config.options.search import SEARCH_DIR
from nutchpy.jobs.context import Context
from nutchpy.jobs.inject.submissions import list_submissions, review
from nutchpy.storage.submissions import PENDING, Submission


@nutch_command()
@click.argument("action", type=click.Choice(["list", "approve", "reject"], False))
@click.argument("names", nargs=-1, metavar="[NUMBER | URL]...")
@click.option("-dir", "folder", type=PATH, help="The crawl folder.  [default: crawl]")
@click.option(
    "-all", "every", is_flag=True, help="List decided ones too, or decide on all that are pending."
)
@click.option("-format", "layout", type=click.Choice(["text", "json"], False), default="text")
def command(
    ctx: Context, action: str, names: tuple[str, ...], folder: Path | None, every: bool, layout: str
) -> None:
    """List, approve or reject the URLs that came through `serve -submit`.

    The next `crawl` injects the approved ones. Unlike seeds, they may not be private addresses.

    Example: nutchpy submissions approve -dir crawl 1 2
    """
    folder = folder or Path(ctx.settings[SEARCH_DIR])
    if action == "list":
        if names:
            raise click.UsageError("list takes no numbers or URLs")
        shown = [s for s in list_submissions(folder) if every or s.state == PENDING]
    elif bool(names) == every:
        raise click.UsageError(f"{action} takes either numbers and URLs, or -all")
    else:
        shown = review(ctx, folder, names or None, approve=action == "approve")
    if layout == "json":
        say(json.dumps(list(map(asdict, shown))))
    else:
        say("\n".join(map(_line, shown)) or "No submissions are waiting for review.")


def _line(submission: Submission) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(submission.submitted / 1000))
    reason = f"  ({submission.reason})" if submission.reason else ""
    return f"{submission.id:>4}  {submission.state:<8}  {when}  {submission.url}{reason}"
