"""Naming segments on the command line: one by one, or with `-dir`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from nutchpy.cli.command import PATH
from nutchpy.errors import InputError
from nutchpy.storage.segment import list_segments

F = TypeVar("F", bound=Callable[..., Any])


def segment_arguments(function: F) -> F:
    """Adds the arguments `segments` and `segment_dirs`, for `named_segments`."""
    folders = click.option(
        "-dir",
        "segment_dirs",
        type=PATH,
        multiple=True,
        metavar="FOLDER",
        help="Every segment in this folder.",
    )
    return click.argument("segments", type=PATH, nargs=-1)(folders(function))


def named_segments(segments: Sequence[Path], folders: Sequence[Path]) -> list[Path]:
    if not segments and not folders:
        raise click.UsageError("name a segment, or a folder of segments after -dir")
    paths = [*segments, *(segment.path for folder in folders for segment in list_segments(folder))]
    if not paths:
        raise InputError(f"{folders[0]}: holds no segments")
    return paths
