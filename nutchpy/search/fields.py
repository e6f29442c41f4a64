"""How a document's fields are laid out in a local index, the same for every back end."""

import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import unquote

from nutchpy.model.document import Document
from nutchpy.model.urls import host_of
from nutchpy.search.analysis import NO_STEMMER, STOP_WORDS, analyzer, stemmer_for

# Raise this with any change to the fields or to the terms that `analyse` gives. An index with a
# lower number still answers, as if the fields it lacks were empty, and its next writer rebuilds it.
LAYOUT = 2

# Searched by a plain word.
TEXT_FIELDS = ("url", "anchor", "content", "title", "host")
# Matched whole, and never scored.
FILTER_FIELDS = ("site", "type", "lang", "date")
STORED_ONLY = ("id", "boost", "tstamp", "cache", "lastModified", "contentLength", "binaryContent")

# Fields that the index derives, and no document has.
ID = "id"
TITLE_NAME = "whole_title"  # the title and each part of it, as one term each
LINK_NAME = "whole_anchor"  # each link text as one term
OTHER = "other_fields"  # the words of every other field, as `field:word`
STEMMER = "stemmer"
PRESENT = "field_names"

PHRASE_FIELDS = (*TEXT_FIELDS, OTHER)
KEYWORD_FIELDS = (ID, TITLE_NAME, LINK_NAME, STEMMER, PRESENT, *FILTER_FIELDS)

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


def analyse(document: Document) -> Analysed:
    stemmer = stemmer_for(document.language)
    stemming, fields = analyzer(stemmer), document.fields
    phrases = {
        name: [stemming.terms(unquote(v) if name == "url" else v) for v in fields[name]]
        for name in TEXT_FIELDS
        if name in fields
    }
    if other := _other_fields(document):
        phrases[OTHER] = other
    keywords = {
        ID: [document.id],
        STEMMER: [stemmer],
        PRESENT: sorted({ID, *fields}),
        TITLE_NAME: _names(map(stemming.terms, _title_parts(document.first("title")))),
        LINK_NAME: _names(phrases.get("anchor", ())),
        "site": [host_of(document.id)],
        "type": [value.lower() for value in fields.get("type", ())],
        "lang": [value.lower() for value in fields.get("lang", ())],
        "date": [value[:10].replace("-", "") for value in fields.get("date", ())],
    }
    return Analysed(phrases, {name: list(filter(None, v)) for name, v in keywords.items()})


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


def link_factor(boost: float) -> float:
    """What a page's link score multiplies its text score by.

    It levels off, or a site's index pages, which have by far the most links, would always win.
    """
    boost = max(boost, 0.0)
    return 1 + 0.2 * boost / (boost + 1)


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


def _title_parts(title: str) -> set[str]:
    whole = _unnumbered(title)
    return {whole, *map(_unnumbered, _TITLE_BREAK.split(whole))}


def _unnumbered(text: str) -> str:
    """Without a leading `3.2.` or `Chapter 4.`"""
    match = _NUMBERING.match(text)
    return text[match.end() :] if match else text
