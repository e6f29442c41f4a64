"""Fields of the user's own, chosen by CSS or XPath."""

import copy
import re
from collections.abc import Callable, Iterable
from functools import partial

import turbohtml
from turbohtml import Document, Element, Node

from nutchpy.config.options.parsers import CSS_FIELD_PREFIX, XPATH_FIELD_PREFIX
from nutchpy.config.settings import Settings
from nutchpy.errors import ConfigError
from nutchpy.plugins.parsers.html.text import flatten, visible_text
from nutchpy.plugins.parsers.properties import one_line

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
# The pseudo-elements of Scrapy's selectors.
_ENDING = re.compile(r"::(?:text|attr\(\s*([^\s)]+)\s*\))\s*$")

Found = Iterable[Node | str | float | None]


class Fields:
    def __init__(self, settings: Settings) -> None:
        self._queries: list[tuple[str, Callable[[Document], Found]]] = []
        for prefix, find in ((CSS_FIELD_PREFIX, _by_css), (XPATH_FIELD_PREFIX, _by_xpath)):
            for name, expression in settings.with_prefix(prefix).items():
                where = f"{settings.values[prefix + name].origin}: {prefix}{name}"
                if not _NAME.fullmatch(name):
                    raise ConfigError(f"{where}: name a field with letters, digits, _ and -")
                try:
                    find(expression, turbohtml.parse(""))
                except (ValueError, TypeError, RecursionError) as error:
                    raise ConfigError(f"{where} is {expression!r}: {error}") from None
                self._queries.append((f"field.{name}", partial(find, expression)))

    def extract(self, document: Document) -> dict[str, list[str]]:
        fields: dict[str, list[str]] = {}
        for key, query in self._queries:
            if values := [value for found in query(document) if (value := _as_text(found))]:
                fields.setdefault(key, []).extend(values)
        return fields


def _by_css(selector: str, document: Document) -> Found:
    ending = _ENDING.search(selector)
    elements = document.select(selector[: ending.start()] if ending else selector)
    return [element.attr(ending[1]) for element in elements] if ending and ending[1] else elements


def _by_xpath(expression: str, document: Document) -> Found:
    found = document.xpath(expression)
    return found if isinstance(found, list) else [found]


def _as_text(found: Node | str | float | None) -> str:
    if isinstance(found, Element) and found.tag == "meta":
        found = found.attr("content")
    elif isinstance(found, Element):
        shown = copy.deepcopy(found)
        flatten(shown)
        found = visible_text(shown) or found.text
    elif isinstance(found, Node):
        found = found.text
    elif isinstance(found, bool):
        found = str(found).lower()
    elif isinstance(found, float):
        found = f"{found:.15g}" if found == found else None  # NaN: there was no number
    return one_line(str(found or ""))
