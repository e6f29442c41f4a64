"""List the plugins, or run one on an input."""

import click

from nutchpy.cli.command import nutch_command
from nutchpy.cli.support.lines import answer_lines
from nutchpy.cli.support.output import say, say_lines
from nutchpy.errors import NutchError
from nutchpy.jobs.context import Context


@nutch_command()
@click.argument("name", required=False, metavar="[ID]")
@click.argument("inputs", nargs=-1, metavar="[INPUT]...")
@click.option("-list", "listing", is_flag=True, help="List the plugins; the same as no ID.")
def command(ctx: Context, name: str | None, inputs: tuple[str, ...], listing: bool) -> None:
    """List what is installed and enabled. Given an ID, run that plugin, enabled or not, on each
    INPUT or else on each line of standard input.

    Filters, normalizers and protocols take a URL. Parsers, signatures, index filters and scoring
    take a file or a URL. Schedules take "URL modified unmodified ...".

    Example: nutchpy plugin parse-html page.html
    """
    from nutchpy.jobs.checkers.plugincheck import list_plugins, trial_of

    if name in (None, "list") and not inputs:
        rows = [("Plugin", "Kind", "State", "Source")]
        for item in list_plugins(ctx):
            rows.append((item.id, item.kind, "enabled" if item.enabled else "off", item.source))
        say_lines(["{:<28}  {:<12}  {:<7}  {}".format(*row) for row in rows])
        return
    if listing or name is None:
        raise click.UsageError("-list takes no plugin")
    # Nutch's form names a Java class after the id.
    if inputs and inputs[0].startswith("org.apache.nutch."):
        inputs = inputs[1:]
    with trial_of(ctx, name) as trial:

        def answer(line: str) -> str:
            try:
                return trial(line)
            except NutchError as error:
                return f"error: {error}"

        if not inputs:
            answer_lines(answer, None)
        for text in inputs:
            say(trial(text))
