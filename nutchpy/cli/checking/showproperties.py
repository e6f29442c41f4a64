"""List every setting, its value and where that came from."""

from nutchpy.cli.command import nutch_command
from nutchpy.cli.support.output import say_lines
from nutchpy.jobs.context import Context
from nutchpy.jobs.reports.properties import properties

_ROW = "{:<44}  {:<24}  {}"


@nutch_command()
def command(ctx: Context) -> None:
    """List the properties in force by name, each with its value and its origin: `default`, a file
    and line, or -D. Passwords, tokens, cookies and extra headers are masked.

    Example: nutchpy showproperties -D fetcher.server.delay=2
    """
    rows = (_ROW.format(item.name, item.value, item.origin) for item in properties(ctx.settings))
    say_lines([_ROW.format("conf.name", "conf.value", "origin"), "=" * 80, *rows])
