"""Reading a page's tree as an outline."""

import re
import struct
from collections.abc import Collection, Iterator, Mapping
from itertools import chain, compress, filterfalse, pairwise
from typing import Any

import numpy as np
from turbohtml import Element, Node, Text

from nutchpy.model.maincontent import LeftOut
from nutchpy.plugins.parsers.html.outline import (
    BOXES,
    CHOSEN,
    CONTACT,
    HEADING,
    HEADINGS,
    HIDDEN,
    JUMP,
    LINK,
    PREFORMATTED,
    TAG_NUMBERS,
    Boxes,
    Indexes,
    Outline,
)
from nutchpy.plugins.parsers.html.text import flatten, visible_text

# An element gives its text some bits, or is left out for a reason.
Marks = Mapping[Element, int | str]

_PLAYERS = ("video", "audio", "canvas")
_MEDIA = (*_PLAYERS, "title", "desc")
# A number or a variable, but not the ending of 1st, 2e or 3o, or a footnote's sign.
_EXPONENT = re.compile(r"[-−+(]?(\d|[b-df-np-zA-Z]\b)")
_POWER_REACH = 8  # how many pieces back its base is looked for
_SPECIAL = ("br", "sup", *_MEDIA)
_OTHER_TAG = len(BOXES)
_CODE = ", ".join(PREFORMATTED)
_LINE_ENDS = ", ".join((*BOXES, "br"))
# An open element's unread children, its bits, the box that they are in, and whether it is that box.
_Open = tuple[Iterator[Node], int, int, bool]


class Reader:
    """For speed, it enters only elements that hold a box or something special.

    Any other is one piece, whose text turbohtml gathers. The pieces from one edge of a box to the
    next are a run, and a run with text is a line.
    """

    def __init__(self, body: Element, marks: Marks) -> None:
        self.left_out: list[LeftOut] = []
        self.fallback: list[str] = []  # what stands in for a video or a drawing
        self._body, self._marks = body, marks
        special = {*marks}
        for element in list(body.iter_elements((*PREFORMATTED, *_SPECIAL))):
            # By now, those inside preformatted text may have other tags.
            if (tag := element.tag) in _SPECIAL:
                special.add(element)
            elif tag in PREFORMATTED:
                _make_one_line(element, marks)
        boxes = set(body.iter_elements(BOXES))
        self._entered = special | _ancestors(boxes) | _ancestors(special)
        boxes -= special
        self._plain_boxes = boxes

        self._pieces: list[Node] = []
        self._inherited: dict[Node, int] = {}  # the bits of the elements around a piece
        self._runs = {0: 0}  # by its first piece, the box of each run
        self._breaks: list[int] = []  # the pieces that are `br`
        self._elements = [body]
        self._boxes = [0, 0, 0]  # three numbers for each: its parent, its first piece, and its end

    def read(self) -> Outline | None:
        """None if the page has no text."""
        mark = self._marks.get(self._body, 0)
        if isinstance(mark, str):
            self._leave_out(self._body, mark)
            return None
        self._walk([(iter(self._body), mark, 0, True)])
        self._runs[len(self._pieces)] = 0
        return self._outline()

    def _walk(self, stack: list[_Open]) -> None:
        entered, plain_boxes, runs = self._entered, self._plain_boxes, self._runs
        pieces, elements, boxes = self._pieces, self._elements, self._boxes
        at = 0  # the number of pieces
        while stack:
            children, bits, box, closes_box = stack[-1]
            for node in children:
                if type(node) is not Element:
                    if type(node) is not Text or (at in runs and node.data.isspace()):
                        continue
                elif node in plain_boxes:  # as in `_open_box`, but there are too many for a call
                    runs[at] = len(elements)
                    elements.append(node)
                    boxes += box, at, at + 1
                    if node in entered:
                        stack.append((iter(node), bits, runs[at], True))
                        break
                    runs[at + 1] = box
                elif node in entered:
                    stack += self._enter(node, bits, box)
                    at = len(pieces)
                    break
                pieces.append(node)
                at += 1
                if bits:
                    self._inherited[node] = bits
            else:
                stack.pop()
                if closes_box:
                    runs[at], boxes[3 * box + 2] = boxes[3 * box], at

    def _enter(self, element: Element, bits: int, box: int) -> list[_Open]:
        """The element, unless its children are not to be read."""
        tag, mark, at = element.tag, self._marks.get(element, 0), len(self._pieces)
        if isinstance(mark, str):
            if tag in TAG_NUMBERS:
                self._runs[at] = box
            self._leave_out(element, mark)
            return []
        if tag in _MEDIA:
            if tag in _PLAYERS and element.select_one(_LINE_ENDS):
                self._runs[at] = box
            self._add_fallback(element)
            return []
        bits |= mark | (tag == "a" and _link_bits(element))
        if tag in TAG_NUMBERS or (mark & (CHOSEN | HIDDEN) and not element.closest(_CODE)):
            return [(iter(element), bits, self._open_box(element, box), True)]
        if tag == "br":
            self._runs[at] = self._runs[at + 1] = box
            self._breaks.append(at)
            self._pieces.append(element)
            return []
        if tag == "sup" and self._last_character().isdigit() and _is_power(element):
            element.insert(0, Text("^"))
        return [(iter(element), bits, box, False)]

    def _open_box(self, element: Element, parent: int) -> int:
        at, box = len(self._pieces), len(self._elements)
        self._runs[at] = box
        self._elements.append(element)
        self._boxes += parent, at, at
        return box

    def _last_character(self) -> str:
        run = range(len(self._pieces) - 1, next(reversed(self._runs)) - 1, -1)
        return next(filter(None, (self._pieces[at].text for at in run[:_POWER_REACH])), "")[-1:]

    def _add_fallback(self, element: Element) -> None:
        for inner in [e for e in element.iter_elements() if isinstance(self._marks.get(e), str)]:
            if element in inner.ancestors:  # else it went with one around it
                self._leave_out(inner, str(self._marks[inner]))
                inner.clear()
        self.fallback += filter(None, (" ".join(text.split()) for text in element.strings))

    def _leave_out(self, element: Element, reason: str) -> None:
        flatten(element)
        if text := visible_text(element):
            self.left_out.append(LeftOut(text, reason))
            element.text = text  # its links need no look

    def _outline(self) -> Outline | None:
        """The runs that have text, and the boxes that hold those."""
        parent, first, end = _array(self._boxes).reshape(-1, 3).T
        tags = _array([TAG_NUMBERS.get(element.tag, _OTHER_TAG) for element in self._elements])
        boxes = Boxes(self._elements, tags, parent, first, end)
        edges, box = _array(self._runs), _array(self._runs.values())[:-1]
        texts = self._texts(boxes.tagged(*PREFORMATTED)[box].nonzero()[0])
        lengths = _array(list(map(len, texts)))
        if not len(runs := lengths.nonzero()[0]):
            return None
        start, stop = edges[runs], edges[runs + 1]
        cells = boxes.tagged("td", "th").nonzero()[0].tolist()
        first, end = start.searchsorted(first), start.searchsorted(end)
        filled = end > first
        number = filled.cumsum() - 1
        elements = list(compress(self._elements, filled.tolist()))
        boxes = Boxes(elements, tags[filled], number[parent[filled]], first[filled], end[filled])
        box = number[box[runs]]
        bits, linked = self._bits(start, stop)
        return Outline(
            boxes,
            texts=list(filter(None, texts)),
            lengths=lengths[runs],
            box=box,
            bits=bits | boxes.inherited(HEADING * boxes.tagged(*HEADINGS))[box],
            linked=linked,
            breaks=np.bincount(start.searchsorted(self._breaks), minlength=len(box))[: len(box)],
            pieces=self._pieces,
            start=start,
            stop=stop,
            cells=[(self._boxes[3 * cell + 1], self._elements[cell]) for cell in cells],
        )

    def _texts(self, preformatted: Indexes) -> list[str]:
        parts = [piece.text for piece in self._pieces]
        raw = [parts[a] if b - a == 1 else "".join(parts[a:b]) for a, b in pairwise(self._runs)]
        # Printable text has no white space but blanks and nothing invisible, so most is tidy.
        texts = [
            text if text.isprintable() and "  " not in text else " ".join(_visible(text).split())
            for text in map(str.strip, raw)
        ]
        for run in preformatted.tolist():
            texts[run] = _visible(raw[run]).lstrip("\n").rstrip()
        return texts

    def _bits(self, starts: Indexes, stops: Indexes) -> tuple[Indexes, Indexes]:
        """For each line, its bits and how many of its characters are in links."""
        links = list(filterfalse(self._entered.__contains__, self._body.iter_elements("a")))
        places = np.arange(len(self._pieces))
        lines = starts.searchsorted(places, "right") - 1
        lines[places >= stops[lines]] = -1  # a spare line, for what is in no other
        line_of: dict[Node | None, int] = dict(zip(self._pieces, lines.tolist(), strict=True))
        line_of[None] = -1
        found, linked = [0] * (len(starts) + 1), [0] * (len(starts) + 1)
        for node, bits in chain(
            self._inherited.items(), zip(links, map(_link_bits, links), strict=True)
        ):
            if text := node.text.strip():
                piece: Any = node
                while piece not in line_of:
                    piece = piece.parent
                line = line_of[piece]
                found[line] |= bits
                if bits & LINK:
                    linked[line] += len(" ".join(text.split()) if "\n" in text else text) + 1
        return _array(found)[:-1], _array(linked)[:-1]


def _array(numbers: Collection[int]) -> Indexes:
    """Twice as fast as NumPy's own ways, but read-only."""
    return np.frombuffer(struct.pack(f"{len(numbers)}n", *numbers), np.intp)


def _ancestors(elements: set[Element]) -> set[Node | None]:
    found: set[Node | None] = {element.parent for element in elements}
    for node in found - elements:
        while node and (node := node.parent) not in found:
            found.add(node)
    return found


def _make_one_line(code: Element, marks: Marks) -> None:
    """Turn the boxes and breaks in preformatted text into newline characters."""
    code.insert(0, Text(""))  # so that white space at its start is not passed over
    edges = set(code.iter_elements((*BOXES, "br")))
    last = "\n"
    for node in list(code.descendants) if edges else ():
        if isinstance(node, Text):
            last = node.data[-1:] or last
        elif isinstance(node, Element) and node in edges:
            if node.tag == "br" or (last != "\n" and not isinstance(marks.get(node), str)):
                node.insert_before(Text(last := "\n"))
            node.tag = "span"


def _visible(text: str) -> str:
    if text.isascii():
        return text
    return text.replace("\xad", "").replace("\xa0", " ").strip("\u200b\ufeff")


def _link_bits(link: Element) -> int:
    if (href := link.attr("href")) is None:
        return 0
    if (first := href[:1]) not in "#mt":
        return LINK
    if first == "#":
        return LINK | JUMP
    return LINK | CONTACT if href.startswith(("mailto:", "tel:")) else LINK


def _is_power(sup: Element) -> bool:
    link = sup.select_one("a[href]") or sup.closest("a[href]")
    is_note = link is not None and link.text.strip() in sup.text
    return not is_note and bool(_EXPONENT.match(sup.text))
