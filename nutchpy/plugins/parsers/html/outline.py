"""A page as lines of text, and the boxes (block elements) that hold them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from turbohtml import Element, Node, Text

Numbers = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indexes = NDArray[np.intp]

# What holds for some of a line's text, as bits.
LINK, JUMP, STRONG, CODE, SMALL, CHOSEN, NO_SNIPPET, HIDDEN, HEADING, CONTACT = (
    1 << bit for bit in range(10)
)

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


@dataclass(slots=True)
class Boxes:
    """Those with text, in the page's order. The first is the body, which is its own parent."""

    elements: list[Element]
    tags: Indexes  # places in `BOXES`; one more for any other tag
    parent: Indexes
    depth: Indexes
    first: Indexes  # a box holds the lines from `first` up to `end`
    end: Indexes

    @property
    def leaps(self) -> int:
        """How many leaps, each twice as far as the last, lead from any box to the body."""
        return int(self.depth.max()).bit_length()

    def tagged(self, *tags: str) -> Mask:
        return _is_among(tags)[self.tags]

    def sums(self, values: Numbers | Indexes | Mask) -> Numbers:
        """For each box, the sum of its lines' values."""
        before = np.zeros(len(values) + 1)
        np.cumsum(values, out=before[1:])
        return before[self.end] - before[self.first]

    def nearest(self, wanted: Mask) -> Indexes:
        """For each box, itself or the first around it that is wanted, else the body.

        `wanted` may have many rows.
        """
        count = len(self.parent)
        rows = np.arange(0, wanted.size, count)[:, None]
        up = (np.where(wanted, np.arange(count), self.parent) + rows).ravel()
        for _ in range(self.leaps):
            up = up[up]
        return (up.reshape(-1, count) - rows).reshape(wanted.shape)

    def inherited(self, bits: Indexes) -> Indexes:
        """Each box's bits together with those of the boxes around it, for each row of `bits`."""
        up = self.parent
        for _ in range(self.leaps):
            bits, up = bits | bits.take(up, axis=-1), up[up]
        return bits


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
    cells: dict[int, list[Element]]  # the table cells that open just before a piece

    def has(self, bits: int) -> Mask:
        found: Mask = (self.bits & bits) > 0
        return found

    def tagged(self, *tags: str) -> Mask:
        return self.boxes.tagged(*tags)[self.box]

    def nodes(self, line: int) -> Iterator[Node]:
        """Its text, and the images, breaks and cells since the last line."""
        start, begun = self.start[line], False
        for at in range(self.stop[line - 1] if line else 0, self.stop[line]):
            yield from self.cells.get(at, ())
            for node in (self.pieces[at], *self.pieces[at].descendants):
                if isinstance(node, Text) and at >= start:
                    if begun := begun or not node.data.isspace():
                        yield node
                elif isinstance(node, Element) and node.tag in ("img", "br", "td", "th"):
                    yield node


@cache
def _is_among(tags: tuple[str, ...]) -> Mask:
    return np.array([tag in tags for tag in (*BOXES, "")])
