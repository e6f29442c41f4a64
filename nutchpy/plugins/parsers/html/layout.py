"""How much text each line of a page has, and what the boxes around it are for."""

from functools import cache
from itertools import filterfalse

import numpy as np
from numpy.typing import NDArray

from nutchpy.plugins.parsers.html.hints import HINTS, hints_of
from nutchpy.plugins.parsers.html.outline import Indexes, Mask, Numbers, Outline

# A hint says little on a box with much of the page's text, as in `<body class=has-sidebar>`.
# These shares of it are most of the page, nearly all, and all.
_LIMITS = np.array([[0.7], [0.99], [1]])
# Each of these characters is worth three letters.
_FIRST_WIDE, _LAST_WIDE = 0x3040, 0xD7AF


class Layout:
    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        boxes = outline.boxes
        self.size = _sizes(outline)
        self.linked: Numbers = np.minimum(1, outline.linked / outline.lengths)
        names = [element.attr("class") or "" for element in boxes.elements]
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
        # Boxes with the same classes have the same number.
        self.classes = np.fromiter(map(numbers.__getitem__, names), np.intp, len(names))
        hints = hints_of(boxes, list(numbers), self.classes)
        sizes = boxes.sums(self.size)
        around = boxes.inherited(hints * (sizes <= _LIMITS * sizes[0]))
        # For each line, the hints of the boxes around it that are within each of those limits.
        self.near, self._in_part, self.far = around.take(outline.box, axis=1)

    def within(self, *names: str) -> Mask:
        """Which lines are in a box with one of these hints that is not most of the page."""
        return _has_any(self.near, names)

    def in_part(self, *names: str) -> Mask:
        """The same for a box that is not all of the page."""
        return _has_any(self._in_part, names)

    def under(self, *names: str) -> Mask:
        """The same for any box."""
        return _has_any(self.far, names)

    def smallest_box(self, values: Numbers, share: float) -> Mask:
        """The lines of the innermost box that holds this share, over half, of the values."""
        boxes = self.outline.boxes
        sums = boxes.sums(values)
        box = np.flatnonzero(sums >= share * sums[0])[-1]
        inside = np.zeros(len(values), bool)
        inside[boxes.first[box] : boxes.end[box]] = True
        return inside


def _has_any(hints: Indexes, names: tuple[str, ...]) -> Mask:
    return (hints & _bits(names)).astype(bool)


@cache
def _bits(names: tuple[str, ...]) -> Indexes:
    return np.array(sum(HINTS[name] for name in {*names}))


def _sizes(outline: Outline) -> Numbers:
    size = outline.lengths.astype(float)
    if _wide("".join(filterfalse(str.isascii, outline.texts))).any():
        starts = outline.lengths.cumsum() - outline.lengths
        size += 2 * np.add.reduceat(_wide("".join(outline.texts)), starts)
    return size


def _wide(text: str) -> Mask:
    codes = code_points(text)
    return (codes >= _FIRST_WIDE) & (codes <= _LAST_WIDE)


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)
