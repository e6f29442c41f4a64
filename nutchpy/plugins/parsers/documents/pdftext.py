"""The text of a PDF's page: its lines in reading order, its heading, and what was filled in."""

import ctypes
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from statistics import median
from unicodedata import combining

import regex
from pypdfium2 import PdfPage, PdfTextPage, raw

_RTL = regex.compile(r"[\p{bc=R}\p{bc=AL}]")
# PDFium joins a line that ends in a hyphen to the next, with a mark between.
_LINE = regex.compile("[^\r\n\x02\ufffe]+")
# In a ligature, an alef is the last letter.
_ALEFS = "\u0622\u0623\u0625\u0627"
# Over a line's `_kind`s: the phrases and numbers that read rightwards within Hebrew or Arabic.
_RIGHTWARDS = regex.compile("L([^R]*[LN])?|N(-?N)*")
_WORDS = regex.compile(r"\p{L}{2}")
_HEADING_CHARACTERS = 200
# A heading is this much bigger than the page's usual type, or on a cover has this many points.
_HEADING_RATIO, _HEADING_POINTS = 1.1, 16
_CHOICES = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)


@dataclass(frozen=True)
class _Line:
    page: PdfTextPage
    start: int  # among the page's characters
    text: str

    def matrix(self) -> raw.FS_MATRIX:
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(self.page, self._sample(), matrix)
        return matrix

    def points(self) -> float:
        matrix, size = self.matrix(), raw.FPDFText_GetFontSize(self.page, self._sample())
        return round(abs(float(size)) * math.hypot(matrix.c, matrix.d), 1)

    def _sample(self) -> int:
        """A letter, but not the first, which may be a drop cap."""
        letters = _WORDS.search(self.text)
        return self.start + (letters.end() - 1 if letters else 0)


def page_text(page: PdfTextPage) -> str:
    text: str = page.get_text_range()
    if not _RTL.search(text):
        return text
    return _LINE.sub(lambda m: _in_reading_order(_Line(page, m.start(), m[0])), _characters(page))


def heading(page: PdfTextPage) -> str:
    """The first lines in the page's biggest type, if that stands out."""
    found = (_Line(page, line.start(), line[0]) for line in _LINE.finditer(_characters(page)))
    sized = [(line.points(), line) for line in found if _WORDS.search(line.text)]
    if not sized:
        return ""
    biggest = max(points for points, _ in sized)
    usual = median(points for points, line in sized for _ in line.text)
    rest = dropwhile(lambda pair: pair[0] < biggest, sized)
    lines = takewhile(lambda pair: pair[0] == biggest, rest)
    text = " ".join(_in_reading_order(line) for _, line in lines)
    stands_out = biggest >= min(_HEADING_RATIO * usual, _HEADING_POINTS)
    return text if stands_out and len(text) <= _HEADING_CHARACTERS else ""


def _characters(page: PdfTextPage) -> str:
    """Slower than `get_text_range`, but each character keeps its index."""
    codes = (raw.FPDFText_GetUnicode(page, index) for index in range(page.count_chars()))
    return "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)


def _in_reading_order(line: _Line) -> str:
    """By where glyphs stand: PDFium orders Hebrew and Arabic by how they were drawn."""
    if not _RTL.search(line.text):
        return line.text
    glyphs = list(_from_left_to_right(line))
    kinds = "".join(map(_kind, glyphs))
    spans = ".+" if kinds.count("R") >= kinds.count("L") else "R([^L]*R)?"
    for span in regex.finditer(spans, kinds):
        for inner in _RIGHTWARDS.finditer(kinds, *span.span()):
            glyphs[slice(*inner.span())] = reversed(glyphs[slice(*inner.span())])
        glyphs[slice(*span.span())] = reversed(glyphs[slice(*span.span())])
    return "".join(glyphs).strip()


def _kind(glyph: str) -> str:
    """R and L are letters by their direction, N is a digit, and - is a sign."""
    first = glyph[0]
    if first.isalpha() or "\ud800" <= first <= "\udfff":
        return "R" if _RTL.match(first) else "L"
    return "N" if first.isdigit() else " " if first == " " else "-"


def _from_left_to_right(line: _Line) -> Iterator[str]:
    """Each character with its vowel signs, and a space after each word."""
    matrix, x, y = line.matrix(), ctypes.c_double(), ctypes.c_double()
    is_mirrored = matrix.a < 0 < matrix.d
    across, up = -matrix.a if is_mirrored else matrix.a, matrix.b

    def place(index: int) -> tuple[float, ...]:
        """The letters of a ligature share their origin, and often their box."""
        raw.FPDFText_GetCharOrigin(line.page, line.start + index, x, y)
        left, bottom, _, _ = line.page.get_charbox(line.start + index)
        letter = line.text[index]
        order = (letter not in _ALEFS, -index) if _RTL.match(letter) else (True, index)
        return x.value * across + y.value * up, left * across + bottom * up, *order

    words = []
    for word in regex.finditer(r"\S+", line.text):
        places = {index: place(index) for index in range(*word.span())}
        marks = {index for index in places if combining(line.text[index])}
        glyphs = {index: line.text[index] for index in places.keys() - marks}
        for mark in sorted(marks) if glyphs else ():
            _, nearest = min((abs(places[i][0] - places[mark][0]), i) for i in glyphs)
            glyphs[nearest] += line.text[mark]
        words.append(sorted((places[index], glyph) for index, glyph in glyphs.items()))
    for placed in sorted(words):
        yield from (glyph for _, glyph in placed)
        yield " "


def filled_in(page: PdfPage) -> list[str]:
    """A line for each form field that shows a value, and each note that is typed on the page."""
    lines = []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if not raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
            if kind == raw.FPDF_ANNOT_FREETEXT:
                lines.append(_string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"))
            elif kind == raw.FPDF_ANNOT_WIDGET and page.formenv:
                lines.append(_field(page.formenv, annotation))
        raw.FPDFPage_CloseAnnot(annotation)
    return lines


def _field(*field: object) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(*field)
    value = _string(raw.FPDFAnnot_GetFormFieldValue, *field)
    if kind in _CHOICES:
        options = range(raw.FPDFAnnot_GetOptionCount(*field))
        chosen = (n for n in options if raw.FPDFAnnot_IsOptionSelected(*field, n))
        value = ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, *field, n) for n in chosen) or value
    elif kind in _BOXES:
        value = value if raw.FPDFAnnot_IsChecked(*field) else ""
    elif raw.FPDFAnnot_GetFormFieldFlags(*field) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
        value = ""
    label = _string(raw.FPDFAnnot_GetFormFieldAlternateName, *field).rstrip(": ")
    return f"{label}: {value}" if label and value.strip() else value


def _string(get: Callable[..., int], *arguments: object) -> str:
    size = get(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")
