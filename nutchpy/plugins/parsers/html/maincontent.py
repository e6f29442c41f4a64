"""The main content of a stored HTML page."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import turbohtml

from nutchpy.config.options.content import CONTENT_EXCLUDE, CONTENT_GUESS, CONTENT_SELECTOR
from nutchpy.config.options.http import AGENT_NAME
from nutchpy.config.options.parsers import DEFAULT_ENCODING
from nutchpy.config.setting import Setting
from nutchpy.config.settings import Settings
from nutchpy.content.network import Network
from nutchpy.content.template import TEMPLATE, Template, is_repeated
from nutchpy.errors import ConfigError
from nutchpy.model.content import Content
from nutchpy.model.maincontent import LeftOut, MainContent
from nutchpy.model.urls import host_of
from nutchpy.plugins.parsers.decoding import Decoder
from nutchpy.plugins.parsers.directives import Directives
from nutchpy.plugins.parsers.html.blockmarkdown import MarkdownWriter
from nutchpy.plugins.parsers.html.head import Head
from nutchpy.plugins.parsers.html.marks import marks_of, reveal_parked
from nutchpy.plugins.parsers.html.outline import HEADING, HIDDEN, LINK, TAG_NUMBERS, Outline
from nutchpy.plugins.parsers.html.reader import Reader
from nutchpy.plugins.parsers.html.sections import block_boxes, sections_of
from nutchpy.plugins.parsers.html.selection import ASIDE, KEPT, VERDICTS, verdicts
from nutchpy.plugins.parsers.html.tree import build_tree

# Raise it with any change to the code that can change a result, so that pages are indexed again.
_VERSION = 6
# Made by benchmarks/content/train.py from WCXB, by Murrough Foley (CC-BY-4.0).
MODEL_FILE = Path(__file__).with_name("model.json")


class HtmlExtractor:
    """Building it reports any mistake in the selectors."""

    def __init__(self, settings: Settings, model: Network | None = None) -> None:
        self._model = model or Network(json.loads(MODEL_FILE.read_bytes()))
        self._decoder = Decoder(settings)
        self._directives = Directives(settings)
        self._selectors = _by_host(settings, CONTENT_SELECTOR)
        self._excludes = _by_host(settings, CONTENT_EXCLUDE)
        self._agent = settings[AGENT_NAME]
        self._guess = settings[CONTENT_GUESS]
        self._encoding = settings.is_set(DEFAULT_ENCODING) and settings[DEFAULT_ENCODING]

    def rules_for(self, host: str) -> str:
        """Differs whenever the same page of this host could give another result."""
        common = _VERSION, self._guess, self._encoding, self._agent
        return repr((*common, *self._by_hand(host)))

    def extract(
        self, content: Content, template: Template = frozenset(), markdown: bool = False
    ) -> MainContent:
        codec, head, outline, main = self.read(content, template)
        if outline is None:
            return main
        blocks, model = block_boxes(outline), self._model if self._guess else None
        found = verdicts(outline, blocks, head, template, model)

        quotable = self._directives.allow_snippets(head.named, content.headers)
        writer = MarkdownWriter(outline, head.base_url(content.url), codec) if markdown else None
        kept = found == VERDICTS.index(KEPT)
        main.sections = sections_of(outline, blocks, kept, quotable, writer)
        changes = (np.flatnonzero(found[1:] != found[:-1]) + 1).tolist()
        aside = []
        for start, end in pairwise([0, *changes, len(found)]):
            if (verdict := VERDICTS[found[start]]) == ASIDE:
                aside += outline.texts[start:end]
            elif verdict != KEPT:
                main.left_out.append(LeftOut("\n".join(outline.texts[start:end]), verdict))
        main.aside[:0] = aside
        return main

    def read(
        self, content: Content, template: Template = frozenset()
    ) -> tuple[str, Head, Outline | None, MainContent]:
        """The page's encoding, head and lines, and the text that needs no guess to be set apart."""
        codec, markup = self._decoder.decode(content)
        document = build_tree(markup, content.content_type)
        reveal_parked(document)
        head = Head.read(document)
        if (body := document.find("body")) is None:
            return codec, head, None, MainContent()
        selector, excludes = self._by_hand(host_of(content.url))
        reader = Reader(body, marks_of(body, selector, excludes, self._guess))
        if outline := reader.read():
            _promote_title(outline, head.title)
        settled = MainContent(left_out=reader.left_out)
        for text in reader.fallback:
            if is_repeated(text, template):
                settled.left_out.append(LeftOut(text, TEMPLATE))
            else:
                settled.aside.append(text)
        return codec, head, outline, settled

    def unmatched_selector(self, content: Content) -> str:
        """The selector for this page's main content, if it matches nothing."""
        selector, _ = self._by_hand(host_of(content.url))
        document = build_tree(self._decoder.decode(content)[1], content.content_type)
        return "" if selector and document.select_one(selector) else selector

    def _by_hand(self, host: str) -> tuple[str, list[str]]:
        host = host.lower()
        excludes = (self._excludes.get(name) for name in ("", host))
        return self._selectors.get(host, self._selectors[""]), [e for e in excludes if e]


def _promote_title(outline: Outline, title: str) -> None:
    """A line that says just what `<title>` does is an `h1`, if it stands above any other."""
    boxes, bits = outline.boxes, outline.bits
    as_long = np.flatnonzero((outline.lengths == len(title)) & ~outline.has(LINK | HIDDEN))
    same = [line for line in as_long.tolist() if outline.texts[line].lower() == title.lower()]
    for line in ([line for line in same if bits[line] & HEADING] or same)[:1]:
        box = outline.box[line]
        alone = boxes.tagged("div", "p", "h2", "h3")[box] and boxes.end[box] - boxes.first[box] == 1
        if alone and not outline.tagged("h1")[:line].any():
            boxes.elements[box].tag, boxes.tags[box] = "h1", TAG_NUMBERS["h1"]
            bits[line] |= HEADING


def _by_host(settings: Settings, setting: Setting[str]) -> dict[str, str]:
    """Each host's selector; that for all hosts is under the empty name."""
    selectors = {"": settings[setting], **settings.with_prefix(f"{setting.name}.")}
    for host, selector in selectors.items():
        try:
            turbohtml.parse("").select(selector.strip() or "*")
        except (ValueError, RecursionError) as error:
            name = f"{setting.name}.{host}".rstrip(".")
            where = f"{settings.values[name].origin}: {name}"
            raise ConfigError(f"{where} is {selector!r}: {error}") from None
    return {host.lower(): selector.strip() for host, selector in selectors.items()}
