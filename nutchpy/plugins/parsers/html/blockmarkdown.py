"""Some lines of a page as Markdown. Only the tags named here and safe links get into it."""

import re
from collections.abc import Iterable
from html import escape
from itertools import chain, dropwhile

from turbohtml import Element, Node, Text

from nutchpy.content.markdown import html_as_markdown
from nutchpy.plugins.parsers.html.outline import HEADINGS, PREFORMATTED, Outline
from nutchpy.plugins.parsers.links import resolve

_KEPT_TAGS = (
    HEADINGS
    | {"p", "div", "ul", "ol", "li", "blockquote", "dt", "dd", "a", "img", "br"}
    | {"table", "caption", "thead", "tbody", "tr", "td", "th"}
    | {"b", "strong", "i", "em", "code", "kbd", "samp", "tt", "s", "del", "q"}
)
_KEPT_ATTRIBUTES = {"img": ["alt"], "ol": ["start"], "code": ["class"]}
_KEPT_ATTRIBUTES["td"] = _KEPT_ATTRIBUTES["th"] = ["colspan", "rowspan"]
_SPACES = re.compile(r"[ \t\n]+")
_LINK_SCHEMES = ("http:", "https:", "ftp:", "mailto:", "tel:", "file:")


class MarkdownWriter:
    def __init__(self, outline: Outline, base: str, codec: str) -> None:
        self._outline, self._base, self._codec = outline, base, codec

    def block(self, box: Element, lines: list[int], tag: str) -> str:
        """The lines, with the tags between them and `box`, which is written as a `tag`."""
        if tag == "pre":
            return html_as_markdown(_code(box, self._outline.texts[lines[0]]))
        nodes = dropwhile(_is_break, chain.from_iterable(map(self._outline.nodes, lines)))
        # A link may hold whole boxes.
        link = box.closest("a[href]") if tag == "p" or tag in HEADINGS else None
        opening, closing = self._tags(link) if link else ("", "")
        inner = self._markup(nodes, box, tag in HEADINGS)
        start = self._tags(box)[0] if tag == box.tag else f"<{tag}>"
        return html_as_markdown(f"{start}{opening}{inner}{closing}")

    def images_before(self, box: Element, line: int) -> str:
        """The images between the last line and this box's first."""
        images = [n for n in self._outline.nodes(line) if isinstance(n, Element) and n.tag == "img"]
        images = [i for i in images if not i.closest("a[href^='#']")]  # such as "to the top"
        markup = " ".join(self._tags(i)[0] for i in images if box not in i.ancestors)
        return markup and html_as_markdown(markup)

    def _markup(self, nodes: Iterable[Node], root: Element, inline: bool) -> str:
        parts: list[str] = []
        end_tags: dict[Node, str] = {root: ""}  # of the open elements, outermost first
        for node in nodes:
            path, above = [], node if isinstance(node, Element) else node.parent
            while isinstance(above, Element) and above not in end_tags:
                path.append(above)
                above = above.parent
            if above not in end_tags:
                continue
            while next(reversed(end_tags)) != above:
                parts.append(end_tags.popitem()[1])
            for element in reversed(path):
                plain = inline and element.tag in ("p", "div", "br")
                opening, end_tags[element] = (" ", " ") if plain else self._tags(element)
                parts.append(opening)
            if isinstance(node, Text):
                text = node.data.replace("\xad", "").replace("\xa0", " ")
                as_is = "</pre>" in end_tags.values()
                parts.append(escape(text if as_is else _SPACES.sub(" ", text)))
        return "".join([*parts, *reversed(end_tags.values())])

    def _tags(self, element: Element) -> tuple[str, str]:
        tag = "pre" if element.tag in PREFORMATTED else element.tag
        if tag not in _KEPT_TAGS and tag != "pre":
            return "", ""
        attributes = ""
        if tag in ("a", "img"):
            name = "href" if tag == "a" else "src"
            target = element.attr(name)
            url = target is not None and resolve(self._base, target, self._codec)
            if not url or not url.startswith(_LINK_SCHEMES):
                return "", ""
            attributes = f' {name}="{escape(url)}"'
        for name in _KEPT_ATTRIBUTES.get(tag, ()):
            if value := element.attr(name):
                attributes += f' {name}="{escape(value)}"'
        return f"<{tag}{attributes}>", "" if tag in ("img", "br") else f"</{tag}>"


def _is_break(node: Node) -> bool:
    return isinstance(node, Element) and node.tag == "br"


def _code(element: Element, text: str) -> str:
    classes = (element.select_one("code[class]") or element).attr("class") or ""
    return f'<pre><code class="{escape(classes)}">{escape(text)}</code></pre>'
