"""The entries of one sitemap: XML, an index, a feed or plain text, gzipped or not."""

import gzip
import html
import io
import re
import time
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain
from typing import Any

import webencodings
from lxml import etree

from nutchpy.config.options.parse import PARSER_TIMEOUT
from nutchpy.config.options.sitemap import MAX_BYTES
from nutchpy.config.settings import Settings
from nutchpy.config.textfile import UNDECODABLE
from nutchpy.model.content import Content, ParseError

_BLOCK = 1 << 16
_ROOTS = ("urlset", "sitemapindex", "rss", "rdf", "feed")
_ENTRIES = ("url", "sitemap", "item", "entry")
_FIELDS = ("loc", "link", "lastmod", "updated", "changefreq", "priority")
_DEEPEST = 100
# Many sitemaps leave `&` unescaped, and a forgiving parser would cut it out of the URL.
# Others spell an emoji as two surrogates, `&#55357;&#56832;`, which lxml cannot decode.
_CDATA_OR_AMPERSAND = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|(?P<number>&#(?:[0-9]{1,12}|x[0-9a-fA-F]{1,12});)"
    r"|(?P<bare>&+)(?!(?:amp|lt|gt|quot|apos|#[0-9]{1,12}|#x[0-9a-fA-F]{1,12});)",
    re.DOTALL,
)
_DAY = 86_400
_INTERVALS = {
    "always": 1,
    "hourly": 3600,
    "daily": _DAY,
    "weekly": 7 * _DAY,
    "monthly": 30 * _DAY,
    "yearly": 365 * _DAY,
    "never": 2**31 - 1,
}
_DEFAULT_PRIORITY = 0.5


@dataclass(slots=True)
class Entry:
    """An optional value that cannot be read counts as absent."""

    fields: dict[str, str] = field(default_factory=dict)
    is_sitemap: bool = False

    @property
    def location(self) -> str:
        return self.fields.get("loc") or self.fields.get("link", "")

    @property
    def interval(self) -> int | None:
        return _INTERVALS.get(self.fields.get("changefreq", "").lower())

    @property
    def priority(self) -> float:
        try:
            priority = float(self.fields.get("priority", 0))
        except ValueError:
            return _DEFAULT_PRIORITY
        return priority if 0 < priority <= 1 else _DEFAULT_PRIORITY

    @property
    def modified_time(self) -> int:
        written = self.fields.get("lastmod") or self.fields.get("updated", "")
        if not written:
            return 0
        try:
            # A W3C date may stop at the year or the month.
            moment = datetime.fromisoformat(written + {4: "-01-01", 7: "-01"}.get(len(written), ""))
        except ValueError:
            return 0
        return max(0, int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000))


def read_entries(content: Content, settings: Settings) -> Iterator[Entry]:
    """Raises ParseError, after the entries before the fault, if the file cannot be read in full."""
    decoded = map(str, webencodings.iter_decode(_blocks(content, settings), "utf-8")[0])
    first = next((block.lstrip() for block in decoded if block.strip()), "")
    read = _xml_entries if first.startswith("<") else _text_entries
    return read(chain([first], decoded))


def _blocks(content: Content, settings: Settings) -> Iterator[bytes]:
    packed = io.BytesIO(content.body)
    file = gzip.GzipFile(fileobj=packed) if content.body.startswith(b"\x1f\x8b") else packed
    left, seconds, began = settings[MAX_BYTES], settings[PARSER_TIMEOUT], time.monotonic()
    try:
        while left and (block := file.read1(min(_BLOCK, left))):
            left -= len(block)
            yield block
            if seconds and time.monotonic() - began > seconds:
                raise ParseError(f"reading it took longer than {PARSER_TIMEOUT.name}")
        if content.truncated or file.read(1):
            raise ParseError(f"it is larger than {MAX_BYTES.name}")
    except (OSError, EOFError, zlib.error) as error:
        raise ParseError(f"broken gzip data: {error}") from None


def _up_to(mark: str, blocks: Iterator[str]) -> Iterator[str]:
    """The same text, in pieces that end with `mark` unless it is absent for very long."""
    rest = ""
    for block in blocks:
        text, found, rest = (rest + block).rpartition(mark)
        if len(rest) > _BLOCK:
            text, found, rest = text + found + rest, "", ""
        yield text + found
    yield rest


def _text_entries(blocks: Iterator[str]) -> Iterator[Entry]:
    seen_url = False
    for text in _up_to("\n", (block.replace("\r", "\n") for block in blocks)):
        for line in filter(None, map(str.strip, text.split("\n"))):
            if line.lower().startswith(("http://", "https://")):
                seen_url = True
                yield Entry({"loc": line})
    if not seen_url:
        raise ParseError("not a sitemap: it holds neither XML nor a URL on each line")


def _xml_entries(blocks: Iterator[str]) -> Iterator[Entry]:
    collector = _EntryCollector()
    target: Any = collector  # the stubs demand methods that lxml leaves optional
    parser = etree.XMLParser(target=target, encoding="utf-8", recover=True, resolve_entities=False)
    try:
        for text in _up_to(">", blocks):
            parser.feed(_CDATA_OR_AMPERSAND.sub(_repaired, text).encode())
            yield from collector.take()
    except etree.XMLSyntaxError as error:
        raise ParseError(f"broken XML: {error.msg}") from None
    except UnicodeDecodeError:
        raise ParseError("broken XML: a name or text that is not Unicode") from None
    if not collector.is_complete:
        raise ParseError("broken XML: the outer element never ends")


def _repaired(match: re.Match[str]) -> str:
    if match["number"] and html.unescape(match["number"]) == UNDECODABLE:
        return UNDECODABLE
    return "&amp;" * len(match["bare"]) if match["bare"] else match[0]


class _EntryCollector:
    """A parser target, so that no tree is built. Only an entry's own children are its fields."""

    def __init__(self) -> None:
        self.is_complete = False
        self._finished: list[Entry] = []
        self._depth = 0
        self._entry: Entry | None = None
        self._entry_depth = 0
        self._text = ""

    def take(self) -> list[Entry]:
        finished, self._finished = self._finished, []
        return finished

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        name = _local_name(tag)
        self._depth += 1
        self._text = ""
        if self._depth == 1 and name not in _ROOTS:
            raise ParseError(f"not a sitemap: its outer element is <{name[:40]}>")
        if self._depth > _DEEPEST:
            raise ParseError(f"elements are nested more than {_DEEPEST} deep")
        if self._entry is None:
            # A feed's logo has a <url> too, further down.
            if name in _ENTRIES and (self._depth == 2 or name == "item"):
                self._entry, self._entry_depth = Entry(is_sitemap=name == "sitemap"), self._depth
        elif name == "link" and attributes.get("rel", "alternate") == "alternate":
            self._text = attributes.get("href", "")

    def data(self, text: str) -> None:
        if len(self._text) < _BLOCK:
            self._text += text

    def end(self, tag: str) -> None:
        if self._entry and self._depth == self._entry_depth:
            self._finished.append(self._entry)
            self._entry = None
        elif self._entry and self._depth == self._entry_depth + 1:
            name, text = _local_name(tag), self._text.strip()
            if name in _FIELDS and text:
                self._entry.fields.setdefault(name, text)
        self._depth -= 1
        self.is_complete = self._depth == 0

    def close(self) -> None:
        pass


def _local_name(tag: str) -> str:
    return tag.rpartition("}")[2].rpartition(":")[2].lower()
