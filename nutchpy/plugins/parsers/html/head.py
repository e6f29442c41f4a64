"""What a page says about itself: title, base, meta tags, author and date."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from turbohtml import Document, Element, Namespace

from nutchpy.config.options.parsers import METATAG_NAMES
from nutchpy.config.settings import Settings
from nutchpy.model.content import Parse
from nutchpy.plugins.parsers.links import resolve
from nutchpy.plugins.parsers.properties import describe, iso_date, one_line, valid_text

_HEAD_TAGS = ("title", "base", "meta", "link", "script", "time", "template")
# Best first. Names are those of meta tags, Open Graph and schema.org, in lower case.
_AUTHOR_NAMES = ("author", "dc.creator", "dcterms.creator", "citation_author", "article:author")
_DATE_NAMES = (
    *("date", "article:published_time", "datepublished", "dc.date", "dc.date.issued"),
    *("dcterms.date", "dcterms.issued", "dcterms.created", "citation_publication_date"),
    *("citation_date", "pubdate", "article:modified_time", "datemodified", "dcterms.modified"),
    "last-modified",
)
_LANGUAGE_NAMES = ("content-language", "dc.language", "dcterms.language")
# Metadata that later steps act on, which a page must not set just by naming a meta tag so.
_RESERVED = frozenset({"date", "lang", "canonical", "caching.forbidden", "script.shell"})
_RESERVED_PREFIXES = ("field.", "metatag.")


@dataclass
class Head:
    """Browsers honour these tags in the body too, where a stray tag often pushes them."""

    title: str = ""
    base: str | None = None
    canonical: str | None = None
    lang: str | None = None
    named: dict[str, list[str]] = field(default_factory=dict)  # <meta name>
    pragmas: dict[str, list[str]] = field(default_factory=dict)  # <meta http-equiv>
    properties: dict[str, list[str]] = field(default_factory=dict)  # Open Graph and schema.org
    linked_data: list[Any] = field(default_factory=list)  # each JSON-LD block

    @classmethod
    def read(cls, document: Document) -> "Head":
        """Also takes the inert content of templates out of the document."""
        elements = list(document.iter_elements(_HEAD_TAGS))
        if templates := [element for element in elements if element.tag == "template"]:
            _settle(templates)
            elements = list(document.iter_elements(_HEAD_TAGS))
        head = cls()
        if root := document.root:
            head.lang = root.attr("lang") or root.attr("xml:lang")
        for element in elements:
            if element.namespace is Namespace.HTML:
                head._take(element)
        return head

    def base_url(self, page: str) -> str:
        base = resolve(page, self.base) if self.base else None
        return page if base is None or base.startswith(("data:", "javascript:")) else base

    def values(self, *names: str) -> Iterator[str]:
        for name in names:
            for tags in (self.named, self.properties, self.pragmas):
                if name in tags:
                    yield from tags[name]

    def linked_strings(self) -> dict[str, list[str]]:
        """The strings under each JSON-LD key, at any depth."""
        found: dict[str, list[str]] = {}
        unread = list(self.linked_data)
        while unread:
            item = unread.pop()
            if isinstance(item, list):
                unread += item
            for key, value in item.items() if isinstance(item, dict) else ():
                if isinstance(value, str):
                    found.setdefault(key, []).append(value)
                else:
                    unread.append(value)
        return found

    def _take(self, element: Element) -> None:
        match element.tag:
            case "link" if self.canonical is None:
                if "canonical" in (element.attr("rel") or "").lower().split():
                    self.canonical = element.attr("href")
            case "meta":
                self._take_meta(element)
            case "script" if element.attr("type") == "application/ld+json":
                # It is often not valid JSON.
                with suppress(ValueError, RecursionError):
                    self.linked_data.append(json.loads(element.text, strict=False))
                    for name, value in _authors_and_dates(self.linked_data[-1]):
                        self.properties.setdefault(name, []).append(value)
            case "title" if not self.title:
                self.title = one_line(element.text).replace("\xad", "")
            case "base" if self.base is None:
                self.base = element.attr("href")
            case "time" if when := element.attr("datetime"):
                if role := "pubdate" if "pubdate" in element.attrs else element.attr("itemprop"):
                    self.properties.setdefault(role.lower(), []).append(when)

    def _take_meta(self, element: Element) -> None:
        if (value := element.attr("content")) is None:
            return
        for tags, name in (
            (self.named, element.attr("name")),
            (self.pragmas, element.attr("http-equiv")),
            (self.properties, element.attr("property") or element.attr("itemprop")),
        ):
            if name:
                tags.setdefault(name.strip().lower(), []).append(value.strip())


class MetaTags:
    def __init__(self, settings: Settings) -> None:
        self._wanted = [name.lower() for name in settings[METATAG_NAMES]]

    def record(self, parse: Parse, head: Head) -> None:
        for name, values in head.named.items():
            if name not in _RESERVED and not name.startswith(_RESERVED_PREFIXES):
                parse.metadata[name] = list(values)
        everything = "*" in self._wanted
        for name in (head.named | head.properties | head.pragmas) if everything else self._wanted:
            if values := list(head.values(name)):
                parse.metadata[f"metatag.{name}"] = values
        authors = (name for name in head.values(*_AUTHOR_NAMES) if name and "://" not in name)
        describe(
            parse,
            author=None if "author" in head.named else next(authors, None),
            when=next(filter(iso_date, head.values(*_DATE_NAMES)), None),
            lang=head.lang or next(head.values(*_LANGUAGE_NAMES), None),
        )


def _settle(templates: list[Element]) -> None:
    """A template is never shown, unless it declares a shadow root."""
    for template in templates:
        if template.attr("shadowrootmode"):
            template.replace_with(*template.children)
        else:
            template.extract()


def _authors_and_dates(data: Any) -> Iterator[tuple[str, str]]:
    for item in _listed(data.get("@graph", data) if isinstance(data, dict) else data):
        for key in ("author", "datePublished", "dateModified") if isinstance(item, dict) else ():
            for value in _listed(item.get(key)):
                value = value.get("name") if isinstance(value, dict) else value
                if isinstance(value, str):
                    yield key.lower(), valid_text(value)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
