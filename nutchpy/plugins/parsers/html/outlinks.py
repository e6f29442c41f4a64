"""The links of a page, with their anchors."""

from collections.abc import Iterator

from turbohtml import Document, Element

from nutchpy.config.options.parsers import IGNORED_LINK_TAGS, USE_FORM_ACTION
from nutchpy.config.settings import Settings
from nutchpy.model.content import Parse
from nutchpy.plugins.parsers.directives import NOFOLLOW_REL
from nutchpy.plugins.parsers.links import EMPTY_LINK, add_links, resolve
from nutchpy.plugins.parsers.properties import one_line

_TARGET_ATTRIBUTE = dict.fromkeys(("a", "area", "link"), "href")
_TARGET_ATTRIBUTE |= dict.fromkeys(("frame", "iframe", "script", "img", "source"), "src")
_TARGET_ATTRIBUTE["form"] = "action"
_DEPTH_LIMIT = 510


class LinkFinder:
    def __init__(self, settings: Settings) -> None:
        ignored = {tag.lower() for tag in settings[IGNORED_LINK_TAGS]}
        if not settings[USE_FORM_ACTION]:
            ignored.add("form")
        self._tags = [tag for tag in _TARGET_ATTRIBUTE if tag not in ignored]

    def add_to(self, parse: Parse, document: Document, base: str, codec: str) -> None:
        skipped: list[tuple[str, str]] = []
        add_links(parse, base, list(self._followed(document, skipped)), codec)
        parse.skipped_links += [(resolve(base, href, codec) or href, why) for href, why in skipped]

    def _followed(
        self, document: Document, skipped: list[tuple[str, str]]
    ) -> Iterator[tuple[str, str]]:
        """Each (href, anchor) to follow. The others go to `skipped`, with the reason."""
        for element in document.iter_elements(self._tags):
            tag = element.tag
            href = element.attr(_TARGET_ATTRIBUTE[tag])
            if href is None and (href := element.attr("xlink:href")) is None:
                continue
            if (rel := element.attr("rel")) and _is_nofollow(rel):
                skipped.append((href, NOFOLLOW_REL))
            elif tag == "a":
                anchor = element.to_text()
                if not anchor.isprintable():
                    anchor = one_line(anchor.replace("\xad", ""))
                if anchor or len(element) or _is_at_depth_limit(element):
                    yield href, anchor or _image_labels(element)
                else:
                    skipped.append((href, EMPTY_LINK))
            elif tag != "form" or (element.attr("method") or "").lower() not in ("post", "dialog"):
                yield href, one_line(element.attr("alt") or "")


def _is_nofollow(rel: str) -> bool:
    return "nofollow" in rel.lower().replace(",", " ").split()


def _is_at_depth_limit(element: Element) -> bool:
    """At the parser's depth limit, as in browsers, an element's children become its siblings."""
    return sum(1 for _ in element.ancestors) >= _DEPTH_LIMIT


def _image_labels(link: Element) -> str:
    return one_line(" ".join(image.attr("alt") or "" for image in link.iter_elements("img")))
