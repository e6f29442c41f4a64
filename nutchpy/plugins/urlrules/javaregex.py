"""Java's regular expressions, as Nutch's rule files hold them, run by Python's engines.

`re` is the faster engine but cannot be interrupted. So it gets a text only when the shape of the
expression bounds the work; otherwise the `regex` package runs it under a time limit.
"""

import math
import re
import sys
import warnings
from collections.abc import Callable
from functools import cached_property
from typing import Any

from nutchpy.plugins.urlrules.javasyntax import JavaTranslator, Piece

TIME_LIMIT_SECONDS = 0.25
_MOST_STEPS = 10**8
_MOST_PATHS = 10**6
_TOO_DEEP = "groups are nested too deeply"
_REPLACEMENT_PART = re.compile(r"\\(.)|\$\{(\w+)\}|\$([0-9]+)|([^\\$]+)|.", re.DOTALL)

Replacement = Callable[[re.Match[str]], str]


class JavaPattern:
    """Raises ValueError for a broken expression, and TimeoutError for a match that takes too long.

    `where` names the expression in the TimeoutError.
    """

    def __init__(self, source: str, where: str = "") -> None:
        self.source, self._where = source, where or source
        try:
            whole = JavaTranslator(source).translate()
        except RecursionError:
            raise ValueError(_TOO_DEEP) from None
        self._text = whole.text
        # A character that every match holds, or "". Testing for it is far cheaper than a search.
        self.needs = whole.needs
        # How far from the end a match can start, as in a list of suffixes.
        self._reach = int(min(whole.width + 1, sys.maxsize)) if whole.at_end else sys.maxsize
        self._quick: re.Pattern[str]
        try:
            with warnings.catch_warnings(action="error"):
                self._quick = re.compile(self._text, re.ASCII)
            self._quick_length = _longest_safe_text(whole)
        except (re.error, OverflowError, RecursionError, Warning):
            self._quick, self._quick_length = self._timed, -1

    def search(self, text: str) -> bool:
        if len(text) <= self._quick_length:
            return self._quick.search(text, len(text) - self._reach) is not None
        return self._run_timed(self._timed.search, text) is not None

    def fullmatch(self, text: str) -> bool:
        if len(text) <= self._quick_length:
            return self._quick.fullmatch(text) is not None
        return self._run_timed(self._timed.fullmatch, text) is not None

    def replace_all(self, replacement: Replacement, text: str) -> str:
        if len(text) <= self._quick_length:
            found = self._quick.search(text, len(text) - self._reach)
            return self._quick.sub(replacement, text) if found else text
        return str(self._run_timed(self._timed.sub, replacement, text))

    def replacement(self, template: str) -> Replacement:
        """Reads `$1` and `${name}`; a backslash quotes the next character."""
        parts: list[str | int] = []
        for match in _REPLACEMENT_PART.finditer(template):
            quoted, name, digits, literal = match.groups()
            if name in self._quick.groupindex:
                parts.append(self._quick.groupindex[name])
            elif digits and int(digits[0]) <= self._quick.groups:
                # Java takes as many digits as still name a group.
                size = len(digits)
                while int(digits[:size]) > self._quick.groups:
                    size -= 1
                parts += [int(digits[:size]), digits[size:]]
            elif quoted or literal:
                parts.append(quoted or literal)
            else:
                raise ValueError(f"{match[0]} in the substitution names no group")
        return lambda found: "".join([p if isinstance(p, str) else found[p] or "" for p in parts])

    @cached_property
    def _timed(self) -> Any:
        import regex

        try:
            return regex.compile(self._text, regex.ASCII | regex.VERSION0)
        except regex.error as error:
            raise ValueError(str(error).partition(" at position")[0]) from None
        except RecursionError:
            raise ValueError(_TOO_DEEP) from None

    def _run_timed(self, method: Callable[..., Any], *arguments: object) -> Any:
        try:
            return method(*arguments, timeout=TIME_LIMIT_SECONDS)
        except TimeoutError:
            message = f"{self._where} took over {TIME_LIMIT_SECONDS} s; simplify the expression"
            raise TimeoutError(message) from None


def _longest_safe_text(whole: Piece) -> int:
    """A search tries about n^k / k! ways to place its start and its open-ended repeats."""
    if whole.choices > 12 or whole.paths > _MOST_PATHS:
        return -1
    places = math.ceil(whole.choices) + 1
    return int((_MOST_STEPS * math.factorial(places)) ** (1 / places)) - places
