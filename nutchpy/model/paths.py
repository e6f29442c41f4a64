"""Paths as the public functions take them."""

from collections.abc import Sequence
from pathlib import Path

AnyPath = Path | str
OneOrMore = AnyPath | Sequence[AnyPath]


def as_strings(given: OneOrMore) -> list[str]:
    """A lone string is one item, not a sequence of letters."""
    return [str(given)] if isinstance(given, Path | str) else [str(item) for item in given]


def as_paths(given: OneOrMore) -> list[Path]:
    return [Path(item) for item in as_strings(given)]
