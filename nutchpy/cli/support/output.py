"""Results on standard output."""

import re
import sys
from collections.abc import Mapping

# Control characters could move the cursor or retitle the window; bidi overrides reorder text.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def defused(text: str) -> str:
    """Crawled text made safe for a terminal. Tabs and line ends stay."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def say(text: str = "", end: str = "\n") -> None:
    sys.stdout.write(defused(text) + end)
    sys.stdout.flush()


def say_counts(tool: str, counts: Mapping[str, int]) -> None:
    """Nutch's counter lines, for those that are not zero."""
    for name, count in sorted(counts.items()):
        if count:
            say(f"{tool}: {count:6}  {name}")
