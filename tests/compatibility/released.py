"""Reads released.txt. At a release, `python -m tests.compatibility.released` adds what is new."""

import tempfile
import textwrap
from collections import defaultdict
from pathlib import Path

from tests.compatibility import declared, observed
from tests.support.shell import Shell

LIST = Path(__file__).with_name("released.txt")


def released():
    lines = (line for line in LIST.read_text("utf-8").splitlines() if line and line[0] != "#")
    rows = (line.split(": ", 1) for line in lines)
    return {(subject, item) for subject, items in rows for item in items.split()}


def offered(folder):
    """What the product has today. It crawls in the folder to find out."""
    return {
        *declared.commands(),
        *declared.settings(),
        *declared.python_names(),
        *observed.routes_and_json_keys(Shell(folder)),
    }


def as_lines(pairs):
    items = defaultdict(list)
    for subject, item in sorted(pairs):
        items[subject].append(item)
    return [
        f"{subject}: {line}"
        for subject, words in items.items()
        for line in textwrap.wrap(
            " ".join(words), 98 - len(subject), break_long_words=False, break_on_hyphens=False
        )
    ]


if __name__ == "__main__":
    from nutchpy import __version__

    with tempfile.TemporaryDirectory() as scratch:
        new = as_lines(offered(Path(scratch)) - released())
    with LIST.open("a", encoding="utf-8") as file:
        print(f"\n# {__version__}", *new, sep="\n", file=file)
