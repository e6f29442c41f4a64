"""Reading a page's tree as an outline."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import compress, pairwise

import numpy as np
from turbohtml import Element, Node, Text

from nutchpy.model.maincontent import LeftOut
from nutchpy.plugins.parsers.html.outline import (
    BOXES,
    CHOSEN,
    CODE,
    CONTACT,
    HEADING,
    HEADINGS,
    HIDDEN,
    JUMP,
    LINK,
    NO_SNIPPET,
    PREFORMATTED,
    SMALL,
    STRONG,
    TAG_NUMBERS,
    Boxes,
    Indexes,
    Outline,
)
from nutchpy.plugins.parsers.html.text import flatten, visible_text

# An element gives its text some bits, or is left out for a reason.
Marks = Mapping[Element, int | str]

_BITS = {"b": STRONG, "strong": STRONG, "code": CODE, "tt": CODE, "pre": CODE}
_BITS |= {"small": SMALL, "time": SMALL, "label": SMALL} | dict.fromkeys(HEADINGS, HEADING)
_MEDIA = ("video", "audio", "canvas", "title", "desc")
# A number or a variable, but not the ending of 1st, 2e or 3o, or a footnote's sign.
_EXPONENT = re.compile(r"[-−+(]?(\d|[b-df-np-zA-Z]\b)")
_ZERO_WIDTH_ENDS = re.compile(r"\A\s*[\u200b\ufeff]+|(?<![\u200b\ufeff])[\u200b\ufeff]+\Z")
_BOX_FIELDS = 4


class Reader:
    """For speed, it enters only elements that hold a box or something special.

    Any other is one piece, whose text turbohtml gathers. A run of pieces with text is a line.
    """

    def __init__(self, body: Element, marks: Marks) -> None:
        self.left_out: list[LeftOut] = []
        self.fallback: list[str] = []  # what stands in for a video or a drawing
        self._body, self._marks = body, marks
        self._is_box = set(body.iter_elements(BOXES))
        special = {*marks, *body.iter_elements(("br", "sup", *_MEDIA))}
        self._entered = special | _ancestors(self._is_box | special)

        self._pieces: list[Node] = []
        self._inherited: list[tuple[Node, int]] = []  # the bits of the elements around a piece
        self._cells: dict[int, list[Element]] = {}
        self._breaks: list[int] = []  # the run that each `br` stands before
        self._stops = [0]  # run n has the pieces from `stops[n]` up to `stops[n + 1]`
        self._run_boxes: list[int] = []
        self._elements = [body]
        self._boxes = [0, 0, 0, 0]  # for each: its parent, depth, first run and end
        self._box = self._depth = 0
        self._preformatted = False

    def read(self) -> Outline | None:
        """None if the page has no text."""
        mark = self._marks.get(self._body, 0)
        if isinstance(mark, str):
            self._leave_out(self._body, mark)
            return None
        self._walk(mark)
        return self._outline()

    def _walk(self, mark: int) -> None:
        entered, is_box, pieces, stops = self._entered, self._is_box, self._pieces, self._stops
        # For each open element: its unread children, its bits, and whether it is a box.
        stack: list[tuple[Iterator[Node], int, bool]] = [(iter(self._body), mark, True)]
        while stack:
            children, bits, closes_box = stack[-1]
            for node in children:
                if type(node) is Text:
                    if len(pieces) == stops[-1] and node.data.isspace() and not self._preformatted:
                        continue
                elif type(node) is not Element:
                    continue
                elif node in entered or (self._preformatted and node in is_box):
                    if opened := self._enter(node, bits):
                        stack.append(opened)
                        break
                    continue
                elif node in is_box:
                    self._add_whole_box(node, bits)
                    continue
                pieces.append(node)
                if bits:
                    self._inherited.append((node, bits))
            else:
                stack.pop()
                if closes_box:
                    self._close_box()

    def _enter(self, node: Element, bits: int) -> tuple[Iterator[Node], int, bool] | None:
        tag, mark = node.tag, self._marks.get(node, 0)
        if isinstance(mark, str):
            self._leave_out(node, mark)
            return None
        bits |= mark | (_link_bits(node) if tag == "a" else _BITS.get(tag, 0))
        if tag in TAG_NUMBERS or mark & (CHOSEN | HIDDEN):
            return iter(node), bits, self._open_box(node, tag)
        if tag == "br":
            self._add_break(node)
            return None
        if tag in _MEDIA:
            self._add_fallback(node)
            return None
        if tag == "sup" and self._last_character().isdigit() and _is_power(node):
            node.insert(0, Text("^"))
        return iter(node), bits, False

    def _add_whole_box(self, element: Element, bits: int) -> None:
        pieces, run_boxes = self._pieces, self._run_boxes
        if len(pieces) > self._stops[-1]:
            self._end_run()
        run = len(run_boxes)
        self._boxes += self._box, self._depth + 1, run, run + 1
        run_boxes.append(len(self._elements))
        self._elements.append(element)
        pieces.append(element)
        self._stops.append(len(pieces))
        if bits:
            self._inherited.append((element, bits))

    def _open_box(self, element: Element, tag: str) -> bool:
        """False in preformatted text, where a box only starts a new line."""
        if self._preformatted:
            if self._last_character() not in ("", "\n"):
                self._add_break(element)
            return False
        if len(self._pieces) > self._stops[-1]:
            self._end_run()
        self._depth += 1
        self._boxes += self._box, self._depth, len(self._run_boxes), 0
        self._box = len(self._elements)
        self._elements.append(element)
        if tag in PREFORMATTED:
            self._preformatted = True
        elif tag in ("td", "th"):
            self._cells.setdefault(len(self._pieces), []).append(element)
        return True

    def _close_box(self) -> None:
        if len(self._pieces) > self._stops[-1]:
            self._end_run()
        at = self._box * _BOX_FIELDS
        self._boxes[at + 3] = len(self._run_boxes)
        self._box = self._boxes[at]
        self._depth -= 1
        self._preformatted = False

    def _end_run(self) -> None:
        self._stops.append(len(self._pieces))
        self._run_boxes.append(self._box)

    def _add_break(self, element: Element) -> None:
        if self._preformatted:
            element.insert_before(newline := Text("\n"))
            self._pieces.append(newline)
            return
        if len(self._pieces) > self._stops[-1]:
            self._end_run()
        self._breaks.append(len(self._run_boxes))
        self._pieces.append(element)

    def _last_character(self) -> str:
        run = range(len(self._pieces) - 1, self._stops[-1] - 1, -1)
        return next(filter(None, (self._pieces[at].text for at in run)), "")[-1:]

    def _add_fallback(self, element: Element) -> None:
        for inner in [e for e in element.iter_elements() if isinstance(self._marks.get(e), str)]:
            self._leave_out(inner, str(self._marks[inner]))
            inner.clear()
        self.fallback += [" ".join(text.split()) for text in element.stripped_strings]

    def _leave_out(self, element: Element, reason: str) -> None:
        if element in self._is_box and not self._preformatted:
            self._end_run()
        flatten(element)
        if text := visible_text(element):
            self.left_out.append(LeftOut(text, reason))
            element.text = text  # its links need no look

    def _outline(self) -> Outline | None:
        """The runs that have text, and the boxes that hold those."""
        parent, depth, first, end = np.array(self._boxes).reshape(-1, _BOX_FIELDS).T
        other = len(BOXES)
        tags = np.array([TAG_NUMBERS.get(element.tag, other) for element in self._elements])
        boxes = Boxes(self._elements, tags, parent, depth, first, end)
        box = np.array(self._run_boxes, np.intp)
        texts = self._texts(np.flatnonzero(boxes.tagged(*PREFORMATTED)[box]))
        lengths = np.fromiter(map(len, texts), np.intp, len(texts))
        has_text = lengths > 0
        if not len(runs := np.flatnonzero(has_text)):
            return None
        line_at = np.concatenate([[0], has_text.cumsum()])  # the first line from each run on
        first, end = line_at[first], line_at[end]
        filled = end > first
        number = filled.cumsum() - 1
        elements = list(compress(self._elements, filled.tolist()))
        stops = np.array(self._stops)
        bits, linked = self._bits(stops)
        return Outline(
            Boxes(
                elements,
                tags[filled],
                number[parent[filled]],
                depth[filled],
                first[filled],
                end[filled],
            ),
            texts=list(filter(None, texts)),
            lengths=lengths[runs],
            box=number[box[runs]],
            bits=bits[runs],
            linked=linked[runs],
            breaks=np.bincount(line_at[self._breaks], minlength=len(runs))[: len(runs)],
            pieces=self._pieces,
            start=stops[runs],
            stop=stops[runs + 1],
            cells=self._cells,
        )

    def _texts(self, preformatted: Indexes) -> list[str]:
        parts = [piece.text for piece in self._pieces]
        raw = [parts[a] if b - a == 1 else "".join(parts[a:b]) for a, b in pairwise(self._stops)]
        raw = [text if text.isascii() else _without_invisible(text) for text in raw]
        code = {run: raw[run].lstrip("\n").rstrip() for run in preformatted.tolist()}
        texts = [" ".join(text.split()) for text in raw]
        for run, text in code.items():
            texts[run] = text
        return texts

    def _bits(self, stops: Indexes) -> tuple[Indexes, Indexes]:
        """For each run, its bits and how many of its characters are in links."""
        runs = np.repeat(np.arange(len(stops) - 1), np.diff(stops))
        run_of: dict[Node | None, int] = dict(zip(self._pieces, runs.tolist(), strict=True))
        run_of[None] = -1  # for what is in no piece
        body, entered = self._body, self._entered
        styled = [(e, _BITS[e.tag]) for e in body.iter_elements(_BITS) if e not in entered]
        links = [(e, _link_bits(e)) for e in body.iter_elements("a") if e not in entered]
        found, linked = [0] * len(stops), [0] * len(stops)
        for node, bits in (*self._inherited, *styled, *links):
            if text := node.text.strip():
                while node not in run_of:
                    node = node.parent
                run = run_of[node]
                found[run] |= bits
                if bits & LINK:
                    linked[run] += len(" ".join(text.split()) if "\n" in text else text) + 1
        return np.array(found), np.array(linked)


def _ancestors(elements: Iterable[Element]) -> set[Node | None]:
    found: set[Node | None] = {None}
    above: set[Node | None] = {element.parent for element in elements}
    while above := above - found:
        found |= above
        above = {node.parent for node in above if node}
    return found


def _without_invisible(text: str) -> str:
    text = text.replace("\xad", "").replace("\xa0", " ")
    # Code keeps its indentation, so white space goes only together with a zero-width sign.
    return _ZERO_WIDTH_ENDS.sub("", text) if "\u200b" in text or "\ufeff" in text else text


def _link_bits(link: Element) -> int:
    if (href := link.attr("href")) is None:
        return 0
    if href[:1] == "#":
        return LINK | JUMP
    return LINK | CONTACT if href.startswith(("mailto:", "tel:")) else LINK


def _is_power(sup: Element) -> bool:
    link = sup.select_one("a[href]") or sup.closest("a[href]")
    is_note = link is not None and link.text.strip() in sup.text
    return not is_note and bool(_EXPONENT.match(sup.text))
