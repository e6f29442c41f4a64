"""A site's template: the lines of text that most of its pages repeat."""

import re
from collections.abc import Iterable, Sequence, Set
from itertools import groupby

# The keys of those lines.
Template = Set[str]

TEMPLATE = "template"
# More repeated lines in a row than this are a menu or a notice, wherever they stand.
_MOST_STOCK_LINES = 4
# A line with a year and a few words, such as "Last changed on 2022-01-08", is the same line
# whatever its digits. Other numbers, such as prices, are what a page is there to tell.
YEAR = r"\b(19|20)[0-9][0-9]\b"
LEAST_BESIDE_DATE = 12  # characters
_YEAR = re.compile(YEAR, re.ASCII)
_NO_DIGITS = str.maketrans("", "", "0123456789")


def line_key(line: str) -> str:
    """A line of `parse_text` and the same line in the page's tree have one key."""
    # A printable line has no white space but blanks.
    key = line.replace(" ", "") if line.isprintable() else "".join(line.split())
    key = key.replace("^", "")  # only the tree's lines mark powers
    has_year = ("20" in line or "19" in line) and _YEAR.search(line)
    if has_year and len(undated := key.translate(_NO_DIGITS)) >= LEAST_BESIDE_DATE:
        return undated
    return key


def is_repeated(text: str, template: Template) -> bool:
    if "\n" not in text:
        return line_key(text) in template
    return all(key in template for key in map(line_key, text.splitlines()) if key)


def repeated_among(texts: Sequence[str], template: Template) -> list[bool]:
    """`is_repeated` for each text. Most are ruled out at once, by their rough forms."""
    known = set(_rough(template))
    return [
        (rough in known or "\n" in text) and is_repeated(text, template)
        for text, rough in zip(texts, _rough(texts), strict=True)
    ]


def _rough(texts: Iterable[str]) -> list[bytes]:
    """Without all that a key may lack. No text of a page has a NUL."""
    return "\0".join(texts).encode(errors="replace").translate(None, b" \t^0123456789").split(b"\0")


def template_runs(repeated: Sequence[bool]) -> list[range]:
    """The runs of repeated lines to leave out of a page's content.

    A few that stand between the page's own lines, such as the heading "Parameters", are stock
    phrases of the content. A page that has no lines of its own keeps all.
    """
    runs, start = [], 0
    for is_template, run in groupby(repeated):
        end = start + len(list(run))
        at_edges = (start == 0) + (end == len(repeated))
        if is_template and (at_edges == 1 or (not at_edges and end - start > _MOST_STOCK_LINES)):
            runs.append(range(start, end))
        start = end
    return runs
