"""What the commands that write out pages' bodies share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from nutchpy.cli.command import PATH
from nutchpy.cli.support.output import say
from nutchpy.jobs.exchange.archives.bodies import TypeFilter

F = TypeVar("F", bound=Callable[..., Any])


def body_arguments(function: F) -> F:
    """Adds the arguments `segments` and `out`, and `types` and `more_types` for `type_filter`."""
    for decorate in (
        click.argument("more_types", nargs=-1, metavar=""),
        click.option("-mimetype", "types", multiple=True, metavar="TYPE...", help="Only these."),
        click.option("-outputDir", "out", type=PATH, metavar="OUT", help="Made if need be."),
        click.option(
            "-segment",
            "segments",
            type=PATH,
            required=True,
            metavar="FOLDER",
            help="A folder of segments, or one segment.",
        ),
    ):
        function = decorate(function)
    return function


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
                f'    {{"mimeType":"{kind}","count":"{n}"}}' for kind, n in sorted(counts.items())
            )
            say("\n".join([f"{title}:", "[", *rows, "]", f"Total count: {counts.total()}"]))
