"""A page's main content as Markdown."""

from html import escape

import turbohtml
from turbohtml import Document, Element, Markdown, Node

from nutchpy.plugins.parsers.html.head import Head
from nutchpy.plugins.parsers.html.tree import build_tree
from nutchpy.plugins.parsers.links import resolve

_NEVER_CONTENT = (
    "script, style, iframe, svg, nav, dialog, button, select, input, textarea, [hidden],"
    " [role=navigation], [role=search], [role=banner], [role=contentinfo], [role=complementary],"
    " :is(header, footer, aside):not(:is(main, article, section, [role=main]) *), a.headerlink"
)
# Ids and classes that sites without semantic tags give to their navigation.
_FURNITURE_NAMES = (
    *("nav", "navbar", "navigation", "navheader", "navfooter", "menu", "sidebar"),
    *("breadcrumb", "breadcrumbs", "header", "footer", "page-header", "site-header", "site-footer"),
)
_FURNITURE = ", ".join(f"#{name}, .{name}" for name in _FURNITURE_NAMES)
# Measuring nested pieces one by one would take quadratic time.
_MOST_FURNITURE = 100
_NO_RAW_HTML = Markdown(tables=Markdown.Tables(cell_blocks="text"))
_LINK_SCHEMES = ("http:", "https:", "ftp:", "mailto:", "tel:", "file:")


def page_as_markdown(markup: str, media_type: str, url: str, codec: str) -> str:
    document = build_tree(markup, media_type)
    head = Head.read(document)
    content = _main_content(document.remove(_NEVER_CONTENT).strip_tags("a:not([href])"))
    _make_links_absolute(content, head.base_url(url), codec)
    heading = "" if content.find("h1") else text_as_markdown("", head.title)
    return f"{heading}\n\n{content.to_markdown(_NO_RAW_HTML)}".strip()


def text_as_markdown(text: str, title: str = "") -> str:
    """A paragraph for each line, with whatever would read as markup escaped."""
    heading = f"<h1>{escape(title)}</h1>" if title else ""
    paragraphs = "".join(f"<p>{escape(line)}" for line in text.splitlines())
    return turbohtml.parse(heading + paragraphs, positions=False).to_markdown().strip()


def _main_content(document: Document) -> Node:
    """The content that the page marks as main, else the library's guess if it loses little."""
    body = document.find("body") or document
    for marked in (body.select_one("main, [role=main]"), _only(body.select("article"))):
        if marked is not None and marked.text.strip():
            return marked
    prose = _prose_length(body)
    for element in body.select(_FURNITURE)[:_MOST_FURNITURE]:
        if _prose_length(element) * 2 <= prose and not element.find("h1"):
            element.extract()
    guess = body.main_content()
    if guess is None or _prose_length(guess) < 0.8 * _prose_length(body):
        return body
    # On an index page, the links are the content.
    return guess if 3 * len(guess.text.split()) >= len(body.text.split()) else body


def _only(elements: list[Element]) -> Element | None:
    return elements[0] if len(elements) == 1 else None


def _prose_length(node: Node) -> int:
    """The characters outside links, without white space."""
    linked = "".join(link.text for link in node.select("a[href]"))
    return len("".join(node.text.split())) - len("".join(linked.split()))


def _make_links_absolute(content: Node, base: str, codec: str) -> None:
    for element in content.select("a[href], img"):
        attribute = "href" if element.tag == "a" else "src"
        url = resolve(base, element.attr(attribute) or "", codec)
        if url and url.startswith(_LINK_SCHEMES):
            element.attrs[attribute] = url
        else:
            element.unwrap()
