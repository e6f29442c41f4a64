"""Commands that read a crawl folder and answer in text or JSON."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, is_dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any

import click

from nutchpy.cli.command import PATH
from nutchpy.cli.support.output import say

_BATCH = 1000

CRAWL_FOLDER = click.option(
    "-dir",
    "crawl",
    type=PATH,
    default="crawl",
    show_default=True,
    metavar="FOLDER",
    help="Where the crawl lives.",
)
FORMAT = click.option(
    "-format",
    "layout",
    type=click.Choice(["text", "json"], case_sensitive=False),
    default="text",
    help="For people or for programs.",
)


def say_json(record: object) -> None:
    """Dataclasses become objects, and their `*_time` fields ISO 8601 times in UTC."""
    say(json.dumps(record, indent=2, default=_fields))


def say_json_lists(lists: Mapping[str, Iterable[object]]) -> None:
    """One object of lists, streamed with an item on each line."""

    def pieces() -> Iterator[str]:
        for number, (name, items) in enumerate(lists.items()):
            yield f"{',' if number else '{'}\n  {json.dumps(name)}: ["
            comma = ""
            for item in items:
                yield f"{comma}\n    {json.dumps(item, default=_fields)}"
                comma = ","
            yield "\n  ]" if comma else "]"
        yield "\n}\n"

    _say_all(pieces())


def say_lines(lines: Iterable[str]) -> None:
    """Crawled text cannot start a line of its own."""
    _say_all(line.rstrip().replace("\n", "\\n") + "\n" for line in lines)


def _say_all(pieces: Iterator[str]) -> None:
    while batch := "".join(islice(pieces, _BATCH)):
        say(batch, end="")


def _fields(record: Any) -> dict[str, Any]:
    assert is_dataclass(record) and not isinstance(record, type)
    return asdict(record, dict_factory=lambda items: {k: _shown(k, v) for k, v in items})


def _shown(name: str, value: Any) -> Any:
    if value is None or not name.endswith("_time"):
        return value
    return datetime.fromtimestamp(value // 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
