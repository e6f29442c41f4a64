"""A site's template: the lines of text that most of its pages repeat."""

from collections.abc import Set

# The keys of those lines.
Template = Set[str]


def line_key(line: str) -> str:
    """A line of `parse_text` and the same line in the page's tree have one key."""
    return "".join(line.split())
