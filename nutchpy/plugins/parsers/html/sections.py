"""Gathering the kept lines of a page into blocks and sections."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice, pairwise

import numpy as np
from turbohtml import Element

from nutchpy.model.maincontent import CELL_BREAK, Block, Section
from nutchpy.plugins.parsers.html.blockmarkdown import MarkdownWriter
from nutchpy.plugins.parsers.html.outline import (
    BOXES,
    HEADING,
    HEADINGS,
    NO_SNIPPET,
    PREFORMATTED,
    TAG_NUMBERS,
    Indexes,
    Mask,
    Outline,
)

_COMPOUND = ("ul", "ol", "table", "blockquote")
# A cell with more lines is a column of the page's layout.
_MOST_CELL_LINES = 12
# A "heading" that is longer has lost its end tag.
_LONGEST_HEADING = 300
_ANCHOR_REACH = 5


def block_boxes(outline: Outline) -> Indexes:
    """For each line, the box of its block: a heading, list, table or quotation, else its own."""
    boxes = outline.boxes
    first, end = boxes.first, boxes.end
    whole = boxes.tagged(*_COMPOUND) & (boxes.sums(outline.has(HEADING)) == 0)
    whole |= boxes.tagged(*HEADINGS) & (boxes.sums(outline.lengths) <= _LONGEST_HEADING)
    if len(tables := np.flatnonzero(whole & boxes.tagged("table"))):
        whole[tables] = _hold_data(outline, tables)
    # The boxes are in the page's order, so one is outermost if no earlier one ends after its start.
    whole[1:] &= np.maximum.accumulate(end * whole)[:-1] <= first[1:]
    blocks, wholes = outline.box.copy(), whole.nonzero()[0]
    for box, start, stop in zip(
        *(v.tolist() for v in (wholes, first[wholes], end[wholes])), strict=True
    ):
        blocks[start:stop] = box
    return blocks


def _hold_data(outline: Outline, tables: Indexes) -> Mask:
    """A table that lays out the page has columns, or other tables, or one row of boxes."""
    boxes = outline.boxes
    first, end = boxes.first[tables], boxes.end[tables]
    columns = boxes.tagged("td") & (boxes.end - boxes.first > _MOST_CELL_LINES)
    parts = np.flatnonzero(columns | boxes.tagged("table"))
    following = np.append(boxes.first[parts], len(outline.texts))[parts.searchsorted(tables) + 1]
    rows = _rows(outline)
    one_row = (rows[first] == rows[end - 1]) & ~outline.tagged("td", "th")[first]
    declared = [boxes.elements[table].attr("role") == "presentation" for table in tables.tolist()]
    return np.asarray(~((following < end) | one_row | declared))


def _rows(outline: Outline) -> Indexes:
    return outline.boxes.nearest(outline.boxes.tagged("tr", "table"))[outline.box]


def sections_of(
    outline: Outline, blocks: Indexes, kept: Mask, quotable: bool, writer: MarkdownWriter | None
) -> list[Section]:
    boxes = outline.boxes
    sections = [Section()]
    path: dict[str, str] = {}  # the heading at each level above
    terms: list[tuple[int, str]] = []  # the terms above, each with its list
    anchors = {""}
    images = shown = ""
    unquotable = set(np.flatnonzero(outline.has(NO_SNIPPET)).tolist())
    for box, tag, lines, text in _blocks(outline, blocks, kept):
        element, start = boxes.elements[box], lines[0]
        if writer:
            shown = writer.block(element, lines, "p" if tag == "dt" else tag)
            if start and kept[start - 1]:
                images = _joined(images, writer.images_before(element, start))
            if images and (above := sections[-1].blocks):
                above[-1] = replace(above[-1], markdown=_joined(above[-1].markdown, images))
                images = ""
        marked = bool(unquotable) and not unquotable.isdisjoint(lines)
        if tag in HEADINGS and not marked:  # a hit shows its sections' headings
            path = {level: text for level, text in path.items() if level < tag}
            path[tag] = _one_line(outline, lines)
            # A repeated id leads to its first use.
            anchor = next((name for name in _anchors(element) if name not in anchors), "")
            anchors.add(anchor)
            terms = []
            sections.append(Section(list(path.values()), anchor, [], shown))
        elif tag == "dt" and not marked and (anchor := _term_anchor(element, text, anchors)):
            anchors.add(anchor)
            own = boxes.parent[box]
            terms = [(dl, text) for dl, text in terms if dl != own and boxes.end[dl] > start]
            terms.append((own, _one_line(outline, lines)))
            headings = [*path.values(), *(text for _, text in terms)]
            sections.append(Section(headings, anchor, [], shown, is_entry=True))
        else:
            markdown = _joined(images, shown) if images else shown
            sections[-1].blocks.append(Block(text, markdown, quotable and not marked))
            images = ""
    return sections if sections[0].blocks else sections[1:]


def _blocks(
    outline: Outline, blocks: Indexes, kept: Mask
) -> Iterator[tuple[int, str, list[int], str]]:
    """Each block's box, the tag to write it as, the numbers of its lines, and its text."""
    boxes, texts = outline.boxes, outline.texts
    numbers = kept.nonzero()[0]
    box = blocks[numbers]
    whole = boxes.tagged(*_COMPOUND, *HEADINGS)[box]
    whole &= (blocks[boxes.first[box]] == box) & (blocks[boxes.end[box] - 1] == box)
    # One break stays within a paragraph; two make a new one.
    begins = ~whole & (outline.breaks[numbers] != 1)
    begins[:1] = True
    begins[1:] |= box[1:] != box[:-1]
    starts = begins.nonzero()[0]
    box = box[starts]
    own_tag = whole[starts] | (boxes.tagged("dt")[box] & (boxes.first[box] == numbers[starts]))
    plain = np.where(boxes.tagged(*PREFORMATTED)[box], TAG_NUMBERS["pre"], TAG_NUMBERS["p"])
    tags = [BOXES[tag] for tag in np.where(own_tag, boxes.tags[box], plain).tolist()]
    rows = _rows(outline).tolist() if "table" in tags else []
    every = numbers.tolist()
    groups = [every[start:end] for start, end in pairwise([*starts.tolist(), len(every)])]
    for number, tag, lines in zip(box.tolist(), tags, groups, strict=True):
        if len(lines) == 1:
            text = texts[lines[0]]
        elif tag == "table":
            cells = groupby(lines, rows.__getitem__)
            text = "\n".join([CELL_BREAK.join([texts[line] for line in row]) for _, row in cells])
        else:
            text = "\n".join([texts[line] for line in lines])
        too_long = tag in HEADINGS and len(text) - len(lines) >= _LONGEST_HEADING
        yield number, "p" if too_long else tag, lines, text


def _one_line(outline: Outline, lines: list[int]) -> str:
    return " ".join([outline.texts[line] for line in lines])


def _joined(*pieces: str) -> str:
    return "\n\n".join(filter(None, pieces))


def _term_anchor(term: Element, text: str, used: set[str]) -> str:
    """A `dt` that can be linked to heads an entry of a reference, unless it numbers a footnote."""
    if len(text) > _LONGEST_HEADING or not any(map(str.isalpha, text)):
        return ""
    names = map(_name, [term, *term.select("a[id], a[name]")])
    return next((name for name in names if name not in used), "")


def _anchors(heading: Element) -> Iterator[str]:
    """The names that lead to a heading: its own, one in it, or one with no text in between."""
    yield _name(heading)
    # The last, as an earlier `<a id=x/>` that was never closed is copied to the heading's start.
    yield from map(_name, reversed(heading.select("[id]:not(svg, svg *, button), a[name]")))
    element, before = heading, list[str]()
    for _ in range(_ANCHOR_REACH):
        for node in islice(element.previous_siblings, 2 * _ANCHOR_REACH):
            if node.text.strip():
                yield from before
                return
            if isinstance(node, Element):
                before.append(_name(node.select_one("a[id], a[name]") or node))
        if not isinstance(parent := element.parent, Element):
            break
        element = parent
        yield _name(element)
    yield from before


def _name(element: Element) -> str:
    return element.attr("id") or (element.tag == "a" and element.attr("name")) or ""
