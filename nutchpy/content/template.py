"""A site's template: the lines of text that most of its pages repeat."""

from collections.abc import Sequence, Set
from itertools import groupby

# The keys of those lines.
Template = Set[str]

TEMPLATE = "template"
# More repeated lines in a row than this are a menu or a notice, wherever they stand.
_MOST_STOCK_LINES = 4


def line_key(line: str) -> str:
    """A line of `parse_text` and the same line in the page's tree have one key."""
    return "".join(line.split())


def is_repeated(text: str, template: Template) -> bool:
    if "\n" not in text:
        return line_key(text) in template
    return all(key in template for key in map(line_key, text.splitlines()) if key)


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
