"""A page as lines of text, and the boxes (block elements) that hold them."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray
from turbohtml import Element, Node, Text

Numbers = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indexes = NDArray[np.intp]

# What holds for some of a line's text, as bits.
LINK, JUMP, CONTACT, HEADING, CHOSEN, NO_SNIPPET, HIDDEN = (1 << bit for bit in range(7))

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
PREFORMATTED = frozenset({"pre", "listing", "xmp", "plaintext"})
# Lines end where those of `parse_text` do, so that the site's template applies to them.
BOXES = (
    *("h1", "h2", "h3", "h4", "p", "pre", "li", "td", "th", "dt", "dd", "div", "h5", "h6"),
    *("listing", "xmp", "plaintext", "ul", "ol", "dl", "menu", "dir", "blockquote", "address"),
    *("table", "caption", "tr", "figure", "figcaption", "details", "summary", "hr"),
    *("main", "article", "section", "aside", "nav", "header", "footer", "hgroup", "center"),
    *("form", "fieldset", "legend", "button", "dialog", "search", "noscript"),
)
TAG_NUMBERS = {tag: number for number, tag in enumerate(BOXES)}


@dataclass
class Boxes:
    """Those with text, in the page's order. The first is the body, which is its own parent."""

    elements: list[Element]
    tags: Indexes  # places in `BOXES`; one more for any other tag
    parent: Indexes
    first: Indexes  # a box holds the lines from `first` up to `end`
    end: Indexes

    @cached_property
    def _leaps(self) -> list[Indexes]:
        """For each box, its parent, the box two up, the one four up, and so on to the body."""
        leaps = [self.parent]
        while np.count_nonzero(up := leaps[-1][leaps[-1]]):
            leaps.append(up)
        return leaps

    def tagged(self, *tags: str) -> Mask:
        return _is_among(tags)[self.tags]

    def sums(self, values: Numbers | Indexes | Mask) -> Numbers:
        """For each box, the sum of its lines' values."""
        before = np.zeros(len(values) + 1)
        np.add.accumulate(values, dtype=float, out=before[1:])
        return before[self.end] - before[self.first]

    def nearest(self, wanted: Mask) -> Indexes:
        """For each box, itself or the first around it that is wanted, else the body.

        `wanted` may have many rows.
        """
        count = len(self.parent)
        rows = np.arange(0, wanted.size, count)[:, None]
        up = (np.where(wanted, np.arange(count), self.parent) + rows).ravel()
        for _ in range(len(self._leaps) + 1):
            up = up[up]
        return (up.reshape(-1, count) - rows).reshape(wanted.shape)

    def depths(self) -> Indexes:
        depth = np.ones_like(self.parent)
        depth[0] = 0
        for up in self._leaps:
            depth += depth[up]
        return depth

    def inherited(self, bits: Indexes) -> Indexes:
        """Each box's bits together with those of the boxes around it, for each row of `bits`."""
        for up in self._leaps:
            bits = bits | bits.take(up, axis=-1)
        return bits | bits[..., :1]


@dataclass(slots=True)
class Outline:
    """A line is the text between two box edges or line breaks. Preformatted text is one line."""

    boxes: Boxes
    texts: list[str]
    lengths: Indexes
    box: Indexes  # the innermost
    bits: Indexes
    linked: Indexes  # about how many of its characters are in links
    breaks: Indexes  # how many `br` stand between it and the last line
    pieces: list[Node]  # the text nodes and whole elements that make up the page
    start: Indexes  # a line is made of the pieces from `start` up to `stop`
    stop: Indexes
    cells: list[tuple[int, Element]]  # every table cell, with the first piece after its start

    def has(self, bits: int) -> Mask:
        return (self.bits & bits).astype(bool)

    def tagged(self, *tags: str) -> Mask:
        return self.boxes.tagged(*tags)[self.box]

    def nodes(self, line: int) -> Iterator[Node]:
        """Its text, and the images, breaks and cells since the last line."""
        start, begun = self.start[line], False
        for at in range(self.stop[line - 1] if line else 0, self.stop[line]):
            low, high = (bisect_left(self.cells, (piece,)) for piece in (at, at + 1))
            yield from (cell for _, cell in self.cells[low:high])
            for node in (self.pieces[at], *self.pieces[at].descendants):
                if isinstance(node, Text) and at >= start:
                    if begun := begun or bool(node.data.strip()):
                        yield node
                elif isinstance(node, Element) and node.tag in ("img", "br"):
                    yield node


@cache
def _is_among(tags: tuple[str, ...]) -> Mask:
    return np.array([tag in tags for tag in (*BOXES, "")])
