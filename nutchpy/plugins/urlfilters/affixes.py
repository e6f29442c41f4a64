"""Filters that look at how a URL begins or ends."""

import bisect
import re

from nutchpy.config.options import urls as options
from nutchpy.config.settings import Settings
from nutchpy.model.plugins import Rejected
from nutchpy.plugins.urlrules.rulefile import rule_lines

_SCHEME_AND_HOST = re.compile(r"^[^/]*(?://[^/]*)?")
_MODE = re.compile(r"[-+][IP ]*", re.IGNORECASE)
_PATH = re.compile(r"(?:[^/?#]*//[^/?#]*)?([^?#]*)")


class PrefixFilter:
    def __init__(self, settings: Settings) -> None:
        file = settings.rule_file(options.PREFIX_FILE, options.PREFIX_RULES)
        lines = rule_lines(file, r"https?|ftp|file|[a-z][\w+.-]*:\S*", "the start of a URL")
        written = (_SCHEME_AND_HOST.sub(lambda start: start[0].lower(), x.text) for x in lines)
        # With no prefix inside another, only the one that sorts just before a URL can match it.
        self._prefixes: list[str] = []
        for prefix in sorted(written):
            if not self._prefixes or not prefix.startswith(self._prefixes[-1]):
                self._prefixes.append(prefix)
        self._unmatched = Rejected(f"{file.name}:no-match", "it starts with no listed prefix")

    def check(self, url: str) -> Rejected | None:
        after = bisect.bisect(self._prefixes, url)
        return None if after and url.startswith(self._prefixes[after - 1]) else self._unmatched


class SuffixFilter:
    """A line `+` denies the listed suffixes; `-`, or no such line, allows only them.

    `I` on that line ignores letter case, and `P` tests the path in place of the whole URL.
    """

    def __init__(self, settings: Settings) -> None:
        file = settings.rule_file(options.SUFFIX_FILE, options.SUFFIX_RULES)
        lines = list(rule_lines(file, rf"{_MODE.pattern}|\S+", "a suffix, or a line + or -"))
        modes = "".join(line.text.upper() for line in lines if _MODE.fullmatch(line.text))
        denies = modes.rfind("+") > modes.rfind("-")
        self._ignore_case = "I" in modes
        self._path_only = "P" in modes
        self._verdicts = {
            line.text.lower() if self._ignore_case else line.text: (
                line.rejection() if denies else None
            )
            for line in lines
            if not _MODE.fullmatch(line.text)
        }
        self._lengths = sorted({len(suffix) for suffix in self._verdicts})
        unlisted = Rejected(f"{file.name}:no-match", "it ends with no listed suffix")
        self._unmatched = None if denies else unlisted

    def check(self, url: str) -> Rejected | None:
        if self._path_only and (path := _PATH.match(url)):
            url = path[1]
        if self._ignore_case:
            url = url.lower()
        for length in self._lengths:
            if url[-length:] in self._verdicts:
                return self._verdicts[url[-length:]]
        return self._unmatched
