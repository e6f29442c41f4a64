"""The main content of a page that has only text: no markup was stored, or it never had any."""

from collections.abc import Sequence

from nutchpy.content.template import Template
from nutchpy.model.maincontent import Block, MainContent, Section


def from_text(
    text: str,
    title: str = "",
    page_starts: Sequence[int] = (),
    template: Template = frozenset(),
    markdown: bool = False,
) -> MainContent:
    """`page_starts` says where in `text` each of a PDF's pages begins."""
    return MainContent([Section(blocks=[Block(line, line) for line in text.splitlines()])])
