"""The numbers that the model knows about each line."""

from collections.abc import Iterable
from itertools import compress, count

import numpy as np
from numpy.typing import NDArray
from turbohtml import unescape

from nutchpy.plugins.parsers.html.head import Head
from nutchpy.plugins.parsers.html.hints import HINTS, named_hints
from nutchpy.plugins.parsers.html.layout import Layout, code_points
from nutchpy.plugins.parsers.html.outline import (
    HEADING,
    JUMP,
    TAG_NUMBERS,
    Indexes,
    Mask,
    Numbers,
    Outline,
)

_TAGS = ("h1", "h2", "h3", "h4", "p", "pre", "li", "td", "th", "dt", "dd", "div")
_TAG_NUMBERS = np.array([TAG_NUMBERS[tag] for tag in _TAGS])[:, None]
_BITS = np.array([JUMP, HEADING])[:, None]
# Once one of these has come after the title, the page's own text may be over.
_CLOSING = (
    *("comment", "related", "review", "footer", "named_footer", "share"),
    *("aside", "sidebar", "form", "card", "byline"),
)
_OF_HEADING = (
    *("folded", "related", "comment", "review", "share", "promotion"),
    *("consent", "account", "product", "byline", "text"),
)
# Which hints count: of the boxes near a line, those met since the title, all boxes, its heading.
_HINT_SOURCES, _HINT_PLACES = np.array(
    [
        (source, HINTS[name].bit_length() - 1)
        for source, names in enumerate([HINTS, _CLOSING, _CLOSING, _OF_HEADING])
        for name in names
    ]
).T
_PAGE_HINTS = ("main", "article", "message", "comment", "product", "card", "post")
_PAGE_BITS = np.array([HINTS[name] for name in _PAGE_HINTS])[:, None]
_PAGE_TYPES = ("Product", "Article", "Posting", "FAQ", "Forum", "Collection", "ItemList", "Service")
# A line's start is looked for in the page's description of itself, of which so much is read.
_START, _MOST_DESCRIBED = 40, 5000
# A line's surroundings are the first boxes around it that have this many lines, and some lines
# before and after it.
_BOX_LINES = np.array([2, 6, 20, 60])[:, None]
_WINDOWS = np.array([[-1, -4, -15, 1, 1, 1], [0, 0, 0, 2, 5, 16]])[:, :, None]
_PROSE = 60  # characters
_MOST_REPEATS = 5

_CAPITALS = "".join(filter(str.isupper, map(chr, range(0x530))))
_KINDS = ("0123456789", _CAPITALS, "$€£¥₹", ".!。！।", "?？؟", ",;，、،", ":：", "…")
_KIND_OF = np.zeros(0x10000, np.uint8)  # by code point
for _kind, _signs in enumerate(_KINDS, 1):
    _KIND_OF[list(map(ord, _signs))] = _kind
_KIND_NUMBERS = np.arange(1, len(_KINDS) + 1)[:, None]


def features_of(layout: Layout, head: Head, wanted: Mask) -> NDArray[np.float32]:
    """A row for each feature and a column for each wanted line. Amounts are logarithms."""
    outline, size = layout.outline, layout.size
    boxes, at = outline.boxes, wanted.nonzero()[0]
    heading = outline.has(HEADING)
    in_title = size * np.fromiter(map(head.title.__contains__, outline.texts), bool, len(size))
    top = int(np.argmax(in_title / (len(head.title) + 1) + outline.tagged("h1") + 0.2 * heading))
    strings = head.linked_strings()
    described = size * _described(outline, head, strings)
    prose = size * (1 - layout.linked) * (size > _PROSE)
    before = np.zeros((6, len(size) + 1))
    before[:, 1:] = size, prose, size * layout.linked, described, heading, size > 0
    before = before.cumsum(axis=1)
    total = before[:2, -1:] + 1
    around = boxes.nearest(boxes.end - boxes.first >= _BOX_LINES).take(outline.box[at], axis=1)
    depth = boxes.depths()[outline.box]
    page = [*_of_page(head, strings), len(size), *total[:, 0], *before[2:4, -1] / total[0]]
    page += ((layout.far & _PAGE_BITS > 0) @ size / total[0]).tolist()
    own = [size, layout.linked, in_title, described, depth - depth[top]]
    so_far = before[:2].take(at + 1, axis=1)
    numbers = np.concatenate(
        [
            np.array(own).take(at, axis=1),
            [at - top, *_repeats(outline.texts, at)],
            so_far / total,
            (so_far - before[:2, top + 1, None]) / total,
            *_surroundings(before, at, boxes.first[around], boxes.end[around], top),
            *_lookalikes(layout, at, around),
        ],
        dtype=np.float32,
    )
    return np.concatenate(
        [
            np.copysign(np.log(1 + np.abs(numbers)), numbers),
            boxes.tags[outline.box[at]] == _TAG_NUMBERS,
            outline.bits[at] & _BITS > 0,
            _hints(layout, heading, top, at),
            _ends(compress(outline.texts, wanted.tolist())),
            [at > top, at == top, outline.breaks[at] > 0],
            np.log1p(page, dtype=np.float32)[:, None].repeat(len(at), axis=1),
        ],
        dtype=np.float32,
    )


def _of_page(head: Head, strings: dict[str, list[str]]) -> list[float]:
    kind, types = next(head.values("og:type"), ""), " ".join(strings.get("@type", ()))
    # Not the address that it was fetched from, since copies must come out the same.
    url = head.canonical or next(head.values("og:url"), "")
    path = "".join(url.partition("?")[0].rpartition("//")[2].split("/", 1)[1:]).strip("/")
    said = [kind == "article", "product" in kind, *(name in types for name in _PAGE_TYPES)]
    return [*said, path.count("/"), path.count("-"), not url, bool(url) and not path]


def _described(outline: Outline, head: Head, strings: dict[str, list[str]]) -> Mask:
    """Which lines say what the page's metadata does."""
    parts = [*head.values("description", "og:description")]
    parts += [s for key in ("description", "articleBody", "text") for s in strings.get(key, ())]
    about = " ".join(unescape(" ".join(parts)[:_MOST_DESCRIBED]).split())
    found = outline.lengths >= _START
    found[found] = [text[:_START] in about for text in compress(outline.texts, found.tolist())]
    return found


def _hints(layout: Layout, heading: Mask, top: int, at: Indexes) -> NDArray[np.uint8]:
    # A heading's words may tell what follows, as "Related posts" does.
    headings = named_hints(["", *compress(layout.outline.texts, heading.tolist())])
    met = np.bitwise_or.accumulate(layout.near * (np.arange(len(heading)) > top))
    sources = np.array([layout.near, met, layout.far, headings[heading.cumsum()]], "<i8")
    bits = np.unpackbits(sources.take(at, axis=1).view(np.uint8), bitorder="little")
    return bits.reshape(len(sources), -1, 64)[_HINT_SOURCES, :, _HINT_PLACES]


def _repeats(texts: list[str], at: Indexes) -> list[Indexes]:
    """How often the page has each line, and how far back it first had it."""
    seen: dict[str, int] = {}
    first = np.fromiter(map(seen.setdefault, texts, count()), np.intp, len(texts))
    return [np.minimum(np.bincount(first)[first[at]], _MOST_REPEATS), at - first[at]]


def _surroundings(
    before: Numbers, at: Indexes, first: Indexes, end: Indexes, top: int
) -> list[Numbers | Mask]:
    """`before` has running sums over the lines. `first` and `end` are of the boxes around each."""
    windows = np.minimum(np.maximum(at + _WINDOWS, 0), before.shape[1] - 1)
    starts, ends = np.concatenate([first, windows[0]]), np.concatenate([end, windows[1]])
    sums = before.astype(np.float32)
    size, prose, linked, described, headings, counts = sums.take(ends, 1) - sums.take(starts, 1)
    boxes = len(first)
    return [
        size / np.maximum(counts, 1),
        linked / (size + 1),
        prose / (before[1, -1] + 1),
        described[:boxes] / (size[:boxes] + 1),
        headings[:boxes] / counts[:boxes],
        counts[:boxes],
        (first <= top) & (top < end),
    ]


def _lookalikes(layout: Layout, at: Indexes, around: Indexes) -> list[Numbers | Indexes]:
    """Of boxes with the same tag and classes, as a listing's entries or a forum's posts are."""
    outline, size = layout.outline, layout.size
    look = _numbered(layout.classes * (len(TAG_NUMBERS) + 1) + outline.boxes.tags)
    group = _numbered((look * len(look) + look[outline.boxes.parent])[outline.box])
    weights, wanted = (None, size, size * layout.linked), group[at]
    lines, sizes, linked = (np.bincount(group, values)[wanted] for values in weights)
    return [
        np.bincount(look)[look[around[:3]]],
        np.array([lines, sizes / lines, sizes / size.sum(), linked / sizes]),
    ]


def _numbered(values: Indexes) -> Indexes:
    """Equal values get equal numbers, which are less than their count."""
    return np.sort(values).searchsorted(values)


def _ends(texts: Iterable[str]) -> Mask:
    """The kinds of character that each line starts and ends with."""
    ends = code_points("".join([text[0] + text[-1] for text in texts]))
    first, last = _KIND_OF.take(ends, mode="clip").reshape(-1, 2).T
    return np.concatenate([first == _KIND_NUMBERS[:3], last == _KIND_NUMBERS])
