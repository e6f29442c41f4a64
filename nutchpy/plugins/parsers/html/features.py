"""The numbers that the model knows about each line. None depends on a language's words."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray
from turbohtml import unescape

from nutchpy.plugins.parsers.html.head import Head
from nutchpy.plugins.parsers.html.hints import HINTS
from nutchpy.plugins.parsers.html.layout import Layout, code_points
from nutchpy.plugins.parsers.html.outline import (
    CODE,
    HEADING,
    JUMP,
    SMALL,
    STRONG,
    Indexes,
    Numbers,
)

_BITS = np.array([JUMP, STRONG, CODE, SMALL, HEADING])[:, None]
_HINT_BITS = np.array(list(HINTS.values()))[:, None]
STOPS = tuple(".!?。！？؟।")
_PAGE_HINTS = ("message", "comment", "product", "card", "post")
_PAGE_TYPES = ("Product", "Article", "Posting", "FAQ", "Forum", "Collection", "ItemList", "Service")
# Every line is looked for in the page's description of itself, so only this much of it is read.
_MOST_DESCRIBED = 20_000
_COMMAS = ",;，、،"
# A line's surroundings are the first boxes around it that have this many lines.
_SURROUNDINGS = (2, 6, 20, 60)
_NEIGHBOURS = np.array([-2, -1, 1, 2])[:, None]
_WINDOWS = np.array([[-4, 0], [1, 5], [-15, 0], [1, 16]])

# By code point: a stop, comma, digit, capital, space, or a character that is worth three letters.
_KINDS = np.zeros(0x10000, np.uint8)
_KINDS[[code for code in range(0x530) if chr(code).isupper()]] = 4
_KINDS[0x3040:0xD7B0] = 6
for _kind, _characters in ((1, STOPS), (2, _COMMAS), (3, "0123456789"), (5, " ")):
    _KINDS[[ord(character) for character in _characters]] = _kind


class Features:
    """Each matrix has a row for each feature and a column for each line."""

    def __init__(self, layout: Layout, head: Head) -> None:
        outline = self._outline = layout.outline
        boxes = self._boxes = outline.boxes
        lines = self._texts = outline.texts
        self._head, self._layout = head, layout
        self._bits, self._characters = outline.bits, outline.lengths
        self._kinds = self._count_kinds()
        self.size, self.linked = layout.size, layout.linked
        self._own, self._parent, self._first, self._end = (
            outline.box,
            boxes.parent,
            boxes.first,
            boxes.end,
        )
        self._classes, self._hints = layout.classes, layout.hints
        self.hints = self._inherited_hints()
        self._around = np.array([self._enclosing(count) for count in _SURROUNDINGS])
        # The lines of each of those boxes, then those just before and after each line.
        at = np.arange(len(lines))
        windows = (at + _WINDOWS[:, :, None]).clip(0, len(lines))
        self._starts = np.vstack([self._first[self._around], windows[:, 0]])
        self._ends = np.vstack([self._end[self._around], windows[:, 1]])
        self._neighbours = (at + _NEIGHBOURS).clip(0, len(lines) - 1)
        self._tags = np.minimum(boxes.tags, 12)[self._own]
        self._depth = boxes.depth[self._own] + 1

    def matrix(self) -> NDArray[np.float32]:
        size, linked, count = self.size, self.linked, len(self.size)
        prose = size * (1 - linked) * (size > 60)
        bits = (self._bits & _BITS) > 0
        repeats = Counter(self._texts)
        first_seen = dict(zip(reversed(self._texts), range(count - 1, -1, -1), strict=True))
        title = self._head.title
        summary = next(self._head.values("description", "og:description"), "")[:40] or "\0"
        own = np.array(
            [
                [repeats[text] for text in self._texts],
                [first_seen[text] for text in self._texts],
                [text.endswith(STOPS) for text in self._texts],
                [text in title for text in self._texts],
                [text.startswith(summary) for text in self._texts],
            ],
            float,
        )
        at = np.arange(count)
        own[1] = at - own[1]
        own[3] *= size
        top = int(np.argmax(own[3] / (len(title) + 1) + (self._tags == 0) + 0.2 * bits[4]))
        before = np.cumsum([size, prose], axis=1)
        total = before[:, -1:] + 1
        sums = self._sums(np.array([size, size * linked, prose, bits[4], size * 0 + 1]))
        boxes = len(_SURROUNDINGS)
        kind = next(self._head.values("og:type"), "")
        page = [
            *total[:, 0],
            count,
            size @ linked / total[0, 0],
            kind == "article",
            "product" in kind,
        ]
        page += [self.hint(name).any() for name in ("main", "article")]
        page += [self.hint(name) @ size / total[0, 0] for name in _PAGE_HINTS]
        return np.concatenate(
            [
                [size, linked, self._tags, self._depth - self._depth[top], at - top],
                self._kinds[1:3],
                self._kinds[3:6] / size,
                bits,
                own,
                self.hints,
                before / total,
                (before - before[:, top : top + 1]) / total,
                sums[0] / sums[4].clip(1),
                sums[1] / (sums[0] + 1),
                sums[2] / total[1],
                sums[3, :boxes] / sums[4, :boxes],
                sums[4, :boxes],
                (self._starts[1:boxes] <= top) & (top < self._ends[1:boxes]),
                self._depth - self._boxes.depth[self._around],
                size[self._neighbours],
                linked[self._neighbours[1:3]],
                self._tags[self._neighbours[1:3]],
                self._depth[self._neighbours[1:3]] - self._depth,
                np.repeat(np.array(page, float)[:, None], count, axis=1),
                *self._described(),
                *self._lookalikes(),
                *self._under_heading(),
            ],
            dtype=np.float32,
        )

    def hint(self, name: str) -> Numbers:
        found: Numbers = self.hints[HINTS[name].bit_length() - 1]
        return found

    def _described(self) -> list[Numbers]:
        """Whether a line, and those around it, say what the page's metadata does."""
        strings, size = self._head.linked_strings(), self.size
        parts = [*self._head.values("description", "og:description")]
        parts += [s for key in ("description", "articleBody", "text") for s in strings.get(key, ())]
        about = " ".join(unescape(" ".join(parts)[:_MOST_DESCRIBED]).split())
        names = {*strings.get("name", ()), *strings.get("headline", ())}
        types = " ".join(strings.get("@type", ()))
        found = np.array([len(text) > 20 and text[:40] in about for text in self._texts], float)
        described, before = found * size, np.cumsum(size)
        sums = self._sums(np.array([described, size]))
        page = [*(name in types for name in _PAGE_TYPES), len(about), described.sum() / before[-1]]
        return [
            np.array([found, [text in names for text in self._texts]]),
            sums[0] / (sums[1] + 1),
            sums[0, : len(_SURROUNDINGS)] / (described.sum() + 1),
            (before[None] - before[np.argmax(described)]) / before[-1] * found.any(),
            np.repeat(np.array(page, float)[:, None], len(size), axis=1),
        ]

    def _lookalikes(self) -> list[Numbers]:
        """Of boxes with the same tag and classes, as a listing's entries or a forum's posts are."""
        numbers: dict[tuple[str, str | None], int] = {}
        keys = zip(self._boxes.tags.tolist(), self._classes, strict=True)
        look = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
        pairs = (look * len(numbers) + look[self._parent])[self._own]
        count, size, linked = self._by_group(np.unique(pairs, return_inverse=True)[1])
        around = np.bincount(look)[look[self._around[:3]]].astype(float)
        return [around, np.array([count, size / count, size / self.size.sum(), linked])]

    def _under_heading(self) -> list[Numbers]:
        """Of the last heading, and of the lines from it to the next."""
        at = np.arange(len(self.size))
        last = np.maximum.accumulate(at * self._outline.has(HEADING))
        heading = np.array([at - last, self._tags[last], self.size[last], self.linked[last]])
        return [heading, np.array(self._by_group(last)[1:])]

    def _by_group(self, groups: Indexes) -> tuple[Numbers, Numbers, Numbers]:
        """For each line, its group's number of lines, size, and share of links."""
        weights = np.ones_like(self.size), self.size, self.size * self.linked
        count, size, linked = (np.bincount(groups, w)[groups].astype(float) for w in weights)
        return count, size, linked / size

    def _count_kinds(self) -> Indexes:
        codes = np.frombuffer("".join(self._texts).encode("utf-32-le", "replace"), np.uint32)
        cells = np.repeat(np.arange(len(self._texts)) * 7, self._characters)
        cells += _KINDS.take(codes, mode="clip")
        return np.bincount(cells, minlength=7 * len(self._texts)).reshape(-1, 7).T

    def _inherited_hints(self) -> Numbers:
        """A box counts for less the more of the page it holds, as `<body class=has-sidebar>`."""
        before = np.concatenate([[0], np.cumsum(self.size)])
        weights = np.floor(101 - 100 * (before[self._end] - before[self._first]) / before[-1])
        hinted = np.flatnonzero(self._hints)
        rows, boxes = np.nonzero(self._hints[hinted] & _HINT_BITS)
        return self._spread(rows, hinted[boxes], weights[hinted[boxes]], len(HINTS))

    def _spread(
        self, rows: Indexes, boxes: Indexes, weights: Numbers | float, height: int
    ) -> Numbers:
        """Add each weight to all the lines of its box, in its row."""
        width = len(self._texts) + 1
        steps = np.zeros(height * width)
        np.add.at(steps, rows * width + self._first[boxes], weights)
        np.subtract.at(steps, rows * width + self._end[boxes], weights)
        return steps.cumsum().reshape(height, width)[:, :-1]

    def _enclosing(self, least):
        return self._boxes.nearest(self._end - self._first >= least)[self._own]

    def _sums(self, values: Numbers) -> Numbers:
        """For each row of values, its sum over each of a line's surroundings."""
        before = np.zeros((len(values), values.shape[1] + 1))
        np.cumsum(values, axis=1, out=before[:, 1:])
        return before.take(self._ends, axis=1) - before.take(self._starts, axis=1)
