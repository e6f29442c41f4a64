"""Markdown in which crawled text stays text."""

from html import escape

import turbohtml
from turbohtml import Markdown

_NO_RAW_HTML = Markdown(tables=Markdown.Tables(cell_blocks="text"))


def html_as_markdown(markup: str) -> str:
    return turbohtml.parse(markup, positions=False).to_markdown(_NO_RAW_HTML).strip()


def text_as_markdown(text: str, tag: str = "p") -> str:
    """A paragraph, or with `h1` a heading, with whatever would read as markup escaped."""
    return html_as_markdown(f"<{tag}>{escape(text)}")
