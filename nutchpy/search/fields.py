"""How a document's fields are laid out in a local index, the same for every back end."""

import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from urllib.parse import unquote

from nutchpy.content.passages import passages
from nutchpy.model.document import Document
from nutchpy.model.maincontent import Block, MainContent, Section
from nutchpy.model.urls import host_of
from nutchpy.search.analysis import NO_STEMMER, STOP_WORDS, Analyzer, analyzer, stemmer_for
from nutchpy.search.concordance import Concordance, quotable_text
from nutchpy.search.forms import forms

# Raise this with any change to the fields or to the terms that `analyse` gives. An index with a
# lower number still answers, as if the fields it lacks were empty, and its next writer rebuilds it.
LAYOUT = 3

# Searched by a plain word.
TEXT_FIELDS = ("url", "anchor", "content", "title", "host")
# Matched whole, and never scored.
FILTER_FIELDS = ("site", "type", "lang", "date")
# To a visitor both are web pages, so a filter for the first admits the second.
HTML, XHTML = "text/html", "application/xhtml+xml"
STORED_ONLY = ("id", "boost", "tstamp", "cache", "lastModified", "contentLength", "binaryContent")

# Fields that the index derives, and no document has.
ID = "id"
TITLE_NAME = "whole_title"  # the title and each part of it, as one term each
LINK_NAME = "whole_anchor"  # each link text as one term
OTHER = "other_fields"  # the words of every other field, as `field:word`
HEADINGS = "section_headings"
ASIDE = "aside_text"  # the page's own words outside its main content
FORMS = "word_forms"  # see `forms.py`
STEMMER = "stemmer"
PRESENT = "field_names"

PHRASE_FIELDS = (*TEXT_FIELDS, HEADINGS, ASIDE, FORMS, OTHER)
KEYWORD_FIELDS = (ID, TITLE_NAME, LINK_NAME, STEMMER, PRESENT, *FILTER_FIELDS)

# In a page with more passages than this, neighbours count as one.
MAX_PASSAGES = 128

_MAX_NAME_TERMS = 12
# Dashes, bars and colons that stand between a page's own name and its site's.
_TITLE_BREAK = re.compile(r"\s[-–—|·•»/]+\s|::?\s|[｜：]")
_NUMBERING = re.compile(r"\s*(?:\w+\s)?(?:\d+|[A-Z])(?:\.\d+)*\.\s|\s*\d+(?:\.\d+)+\s")
_STOP_TERMS = frozenset(analyzer("en").stems(sorted(STOP_WORDS)))


@dataclass(slots=True)
class Analysed:
    # For each value of a field, its terms in order, separated by spaces.
    phrases: dict[str, list[bytes]]
    keywords: dict[str, list[str]]
    # The terms of `content` that each passage has, its headings included.
    passages: list[set[bytes]]
    concordance: Concordance


def analyse(document: Document) -> Analysed:
    stemmer = stemmer_for(document.language)
    stemming, fields = analyzer(stemmer), document.fields
    phrases = {
        name: [stemming.terms(unquote(v) if name == "url" else v) for v in fields[name]]
        for name in TEXT_FIELDS
        if name in fields and name != "content"
    }
    main = main_of(document)
    headings, text, in_passages, concordance = _main_terms(main, document.first("title"), stemming)
    if any(section.is_entry for section in main.sections):
        plain = _without_entries(main)
        headings, text, in_passages, _ = _main_terms(plain, document.first("title"), stemming)
    other_forms = forms(stemmer).terms(f"{document.first('title')} {main.text}")
    derived = {
        "content": [text],
        HEADINGS: headings,
        ASIDE: [*map(stemming.terms, main.aside)],
        FORMS: [other_forms],
    }
    phrases |= {name: kept for name, v in derived.items() if (kept := list(filter(None, v)))}
    if other := _other_fields(document):
        phrases[OTHER] = other
    keywords = {
        ID: [document.id],
        STEMMER: [stemmer],
        PRESENT: sorted({ID, *fields}),
        TITLE_NAME: _names(map(stemming.terms, title_parts(document.first("title")))),
        LINK_NAME: _names(phrases.get("anchor", ())),
        "site": [host_of(document.id)],
        "type": [value.lower() for value in fields.get("type", ())],
        "lang": [value.lower() for value in fields.get("lang", ())],
        "date": [value[:10].replace("-", "") for value in fields.get("date", ())],
    }
    keywords = {name: list(filter(None, values)) for name, values in keywords.items()}
    return Analysed(phrases, keywords, in_passages, concordance)


def main_of(document: Document) -> MainContent:
    """What is matched and quoted."""
    blocks = [Block(text) for text in document.fields.get("content", ())]
    return document.main or MainContent([Section(blocks=blocks)])


def _without_entries(main: MainContent) -> MainContent:
    """Entries are ranked as the text of the section above: as headings, they made ranking worse."""
    sections = [Section()] if main.sections[0].is_entry else []
    for section in main.sections:
        if section.is_entry:
            sections[-1].blocks += [*map(Block, section.headings[-1:]), *section.blocks]
        else:
            sections.append(Section(section.headings, blocks=[*section.blocks]))
    return MainContent(sections)


def _main_terms(
    main: MainContent, title: str, stemming: Analyzer
) -> tuple[list[bytes], bytes, list[set[bytes]], Concordance]:
    """The terms of each heading, of the whole text, and of each passage."""
    headings, text, each, quotable, own = [], [], [], [], []
    above: list[bytes] = []
    of_heading = cache(stemming.terms)
    for passage in passages(main):
        path = list(map(of_heading, passage.headings))
        new = [heading for n, heading in enumerate(path) if path[: n + 1] != above[: n + 1]]
        body, above = stemming.terms(passage.text), path
        headings += new
        text += [*new, body]
        each.append({*(terms := body.split()), *b" ".join(path).split()})
        is_open = all(block.quotable for block in passage.blocks)
        quotable.append(terms if is_open else stemming.terms(quotable_text(passage)).split())
        own.append(path[-1].split() if path else [])
    # The title is the name of a page that does not open with it.
    name, whole = stemming.terms(title), b" ".join(filter(None, text))
    if not (whole.startswith(name) or (headings and headings[0] in name)):
        whole = b" ".join(filter(None, (name, whole)))
        each = [terms.union(name.split()) for terms in each or [set()]]
    step = -(-len(each) // MAX_PASSAGES)
    if step > 1:
        each = [set().union(*each[at : at + step]) for at in range(0, len(each), step)]
    return headings, whole, each, Concordance.of(quotable, own)


def is_other(name: str) -> bool:
    """Whether the field is searched as `name:word` only."""
    return name not in (*TEXT_FIELDS, *FILTER_FIELDS, *STORED_ONLY)


def query_name(name: str) -> str:
    """How a field's name is typed in a query."""
    return "_".join(name.lower().split())


def other_term(field: str, word: str) -> str:
    return f"{field}:{word}"


def name_term(terms: list[str]) -> str:
    """A short text as one term. Empty if it is too long to be a name."""
    if len(terms) > _MAX_NAME_TERMS:
        return ""
    return "_".join([term for term in terms if term not in _STOP_TERMS] or terms)


def link_factor(document: Document) -> float:
    """What a page's link score multiplies its text score by.

    It levels off, or a site's index pages, which have by far the most links, would always win.
    A trace of the URL's key makes every back end put equal pages in the same order.
    """
    boost = max(document.boost, 0.0)
    return 1 + 0.2 * boost / (boost + 1) + 1e-4 * short_key(document.id) / 2**32


def short_key(text: str) -> int:
    """A number that stands for a URL or host in a numeric column."""
    return zlib.crc32(text.encode())


def _other_fields(document: Document) -> list[bytes]:
    found = []
    for name in filter(is_other, document.fields):
        prefix = other_term(query_name(name), "").encode()
        for value in document.fields[name]:
            found.append(b" ".join(prefix + t for t in analyzer(NO_STEMMER).terms(value).split()))
    return found


def _names(texts: Iterable[bytes]) -> list[str]:
    return sorted({name_term(terms.decode().split()) for terms in texts})


def title_parts(title: str) -> set[str]:
    whole = _unnumbered(title)
    return {whole, *map(_unnumbered, _TITLE_BREAK.split(whole))}


def _unnumbered(text: str) -> str:
    """Without a leading `3.2.` or `Chapter 4.`"""
    match = _NUMBERING.match(text)
    return text[match.end() :] if match else text
