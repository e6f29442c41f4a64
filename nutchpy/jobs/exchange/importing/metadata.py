"""Splitting a dump's metadata into pairs, where its layout does not mark them clearly."""

import re
from collections.abc import Iterable

_NUTCH_KEYS = ("_ngt_", "_pst_", "_repr_", "_rs_", "_depth_", "_maxdepth_")
_KEY = r"(?P<key>\S+?): "
# The places in Nutch 1.2's layout where a key certainly begins.
_FIRST_KEY = re.compile(rf"(?:_ngt_: \d+)?(?:_pst_: \w+\(\d+\), lastModified=\d+)?(?![:\d]){_KEY}")
_CLOSED_VALUES = {"_ngt_": r"\d+", "_pst_": r"\w+\(\d+\), lastModified=(?:0|\d++)"}
_OWN_URL_ENDS = re.compile(r"(?:gone|notfound|notmodified|access_denied|exception)\(")
_MOST_KEYS = 500
_MAY_HIDE_A_KEY = re.compile(r"\w: ")


class RunOnMetadata:
    """Nutch 1.2 writes `a: oneb: two`. A value ends where its form says, or at a known key."""

    def __init__(self, keys: Iterable[str], lines: Iterable[str]) -> None:
        """`lines` are the dump's metadata texts, whose first keys are learnt."""
        known = {*_NUTCH_KEYS, *keys}
        for line in lines:
            if (match := _FIRST_KEY.match(line)) and len(known) < _MOST_KEYS:
                known.add(match["key"])
        self._known = re.compile(f"(?:{'|'.join(map(re.escape, known))}): ")

    def split(self, text: str, url: str) -> tuple[dict[str, str], str | None]:
        """The pairs, and the key of a value that may hold further pairs."""
        pairs, doubtful = {}, None
        while text:
            key, separator, text = text.partition(": ")
            if not separator and not key.endswith(":"):
                raise ValueError(f"metadata {key[:80]!r}: expected KEY: VALUE")
            end = self._end_of_value(key, text, url)
            value, text = text[:end], text[end:]
            pairs[key if separator else key[:-1]] = value
            # A protocol status has colons of its own, but none after a URL.
            suspect = value.partition("://")[2].partition(" ")[0] + " " if key == "_pst_" else value
            if _MAY_HIDE_A_KEY.search(suspect):
                doubtful = key
        return pairs, doubtful

    def _end_of_value(self, key: str, text: str, url: str) -> int:
        closed = re.match(_CLOSED_VALUES[key], text) if key in _CLOSED_VALUES else None
        if closed and not text.startswith(": ", closed.end()):
            return closed.end()
        known = self._known.search(text)
        end = known.start() if known else len(text)
        if key == "_repr_" or (closed and _OWN_URL_ENDS.match(text)):
            before, found, after = text[:end].partition(url)
            if found and re.match(r"[^\W\d][\w.-]*: ", after):
                return len(before + found)
        return end


def split_lines(lines: Iterable[str]) -> dict[str, str]:
    """Nutch 1.22's text layout: a tab, then `key=value`. Other lines continue a value."""
    pairs: dict[str, str] = {}
    key = None
    for line in lines:
        name, equals, value = line.lstrip(" \t").partition("=")
        if equals and line.startswith((" ", "\t")):
            pairs[key := name] = value
        elif key is not None:
            pairs[key] += f"\n{line}"
        elif line.strip():
            raise ValueError(f"metadata {line[:80]!r}: expected a tab and KEY=VALUE")
    return pairs


def split_cell(cell: str, keys: Iterable[str]) -> dict[str, str]:
    """The CSV layout: `key:value|||`. A key ends at the first colon, unless it is among `keys`."""
    pairs: dict[str, str] = {}
    for item in filter(None, cell.split("|||")):
        key = max((key for key in keys if item.startswith(f"{key}:")), key=len, default=None)
        key = key or item.partition(":")[0]
        # Keys do not repeat, so this one has a colon of its own, as `og:title` has.
        while key in pairs and ":" in item[len(key) + 1 :]:
            key = item[: item.index(":", len(key) + 1)]
        if key == item:
            raise ValueError(f"metadata {item[:80]!r}: expected KEY:VALUE")
        pairs[key] = item[len(key) + 1 :]
    return pairs
