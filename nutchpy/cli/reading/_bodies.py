"""What the commands that write out pages' bodies share."""

import json

import click

from nutchpy.cli.command import PATH
from nutchpy.cli.support.arguments import together
from nutchpy.cli.support.output import say
from nutchpy.jobs.exchange.archives.bodies import TypeFilter

# The values `types` and `more_types` go to `type_filter`.
BODY_ARGUMENTS = together(
    click.option(
        "-segment",
        "segments",
        type=PATH,
        required=True,
        metavar="FOLDER",
        help="A folder of segments, or one segment.",
    ),
    click.option("-outputDir", "out", type=PATH, metavar="OUT", help="Made if need be."),
    click.option("-mimetype", "types", multiple=True, metavar="TYPE...", help="Only these."),
    click.argument("more_types", nargs=-1, metavar=""),
)


def type_filter(types: tuple[str, ...], more_types: tuple[str, ...]) -> TypeFilter:
    """As in Nutch, one `-mimetype` may be followed by several types."""
    if more_types and not types:
        raise click.UsageError(f"unexpected argument {more_types[0]}")
    wanted = {kind.lower() for word in (*types, *more_types) for kind in word.split(",") if kind}
    for kind in wanted:
        if kind.count("/") != 1:
            raise click.UsageError(f"-mimetype {kind}: expected a type such as text/html")
    return TypeFilter(wanted)


def say_types(types: TypeFilter) -> None:
    sections = {"TOTAL Stats": types.seen, "FILTERED Stats": types.passed if types.wanted else None}
    for title, counts in sections.items():
        if counts is not None:
            rows = (
                f'    {{"mimeType":{json.dumps(kind)},"count":"{n}"}}'
                for kind, n in sorted(counts.items())
            )
            say("\n".join([f"{title}:", "[", *rows, "]", f"Total count: {counts.total()}"]))
