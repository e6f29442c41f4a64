"""The layouts of Nutch 1.2's `/opensearch` and `/search`."""

import re
from html import escape
from typing import Any

from lxml import etree

from nutchpy.search.results.hits import Hit, without_bulk
from nutchpy.search.results.summary import ELLIPSIS, Fragment
from nutchpy.web import links
from nutchpy.web.sources.base import Answer, Question

_NAMESPACES = {
    "opensearch": "http://a9.com/-/spec/opensearchrss/1.0/",
    "nutch": "http://www.nutch.org/opensearchrss/1.0/",
}
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_XML_NAME = re.compile(r"[A-Za-z_][\w.-]*", re.ASCII)
_FEED = "apis.opensearch"


def rss(question: Question, answer: Answer) -> bytes:
    root = etree.Element("rss", version="2.0", nsmap=_NAMESPACES)
    channel, results = _add(root, "channel"), answer.results
    _add(channel, "title", f"Nutch: {question.text}")
    _add(channel, "description", f"Nutch search results for query: {escape(question.text)}")
    _add(channel, "link", links.absolute(links.varied()))
    _add(channel, "opensearch:totalResults", results.total)
    _add(channel, "opensearch:startIndex", question.start)
    _add(channel, "opensearch:itemsPerPage", question.rows)
    _add(channel, "nutch:query", question.text)
    if results.has_more and question.rows:
        following = links.varied(_FEED, start=question.start + question.rows)
        _add(channel, "nutch:nextPage", links.absolute(following))
    elif question.per_group and results.total > question.start + len(results.hits):
        _add(channel, "nutch:showAllHits", _ungrouped(question.text))
    for searcher in answer.missing:
        _add(channel, "nutch:missing", searcher)
    for hit in results.hits:
        _add_item(channel, hit, question.text, answer.holders.get(hit.url, 0))
    return _serialized(root)


def _add_item(channel: etree._Element, hit: Hit, query: str, holder: int) -> None:
    item = _add(channel, "item")
    _add(item, "title", hit.title or hit.url)
    _add(item, "description", "".join(map(_as_html, hit.fragments)))
    _add(item, "link", hit.url if links.is_web_url(hit.url) else "")
    _add(item, "nutch:site", hit.site)
    if not hit.document.first("cache"):
        _add(item, "nutch:cache", links.absolute(links.about("cached", hit.url, holder)))
    _add(item, "nutch:explain", links.absolute(links.about("explain", hit.url, holder, query)))
    if hit.more_from_site:
        _add(item, "nutch:moreFromSite", _ungrouped(f"site:{hit.site} {query}"))
    for name, values in _fields(hit).items():
        if name not in ("url", "title", "site", "cache") and _XML_NAME.fullmatch(name):
            for value in values:
                _add(item, f"nutch:{name}", value)


def _ungrouped(query: str) -> str:
    changes = {"query": query, "start": None, "hitsPerDup": None, "hitsPerSite": 0}
    return links.absolute(links.varied(_FEED, **changes))


def _as_html(fragment: Fragment) -> str:
    text = escape(fragment.text, quote=False)
    if fragment.is_match:
        return f'<span class="highlight">{text}</span>'
    return f'<span class="ellipsis">{text}</span>' if text == ELLIPSIS else text


def results(question: Question, answer: Answer, wanted: list[str], language: str) -> dict[str, Any]:
    """`wanted` names the fields to give; none means all."""
    documents = []
    for hit in answer.results.hits:
        fields = {name: v for name, v in _fields(hit).items() if name in wanted or not wanted}
        summary = {"summary": hit.summary()} if question.summaries else {}
        place = {"indexno": answer.holders.get(hit.url, 0), "indexkey": hit.url}
        documents.append(place | summary | {"fields": fields})
    return {
        "query": question.text,
        "lang": language or None,
        "sort": question.sort or None,
        "reverse": question.reverse,
        "start": question.start,
        "end": question.start + question.rows,
        "rows": question.rows,
        "totalhits": answer.results.total,
        "withSummary": question.summaries,
        "documents": documents,
    } | ({"missing": answer.missing} if answer.missing else {})


def results_xml(found: dict[str, Any]) -> bytes:
    root = etree.Element("results")
    for name, value in found.items():
        if isinstance(value, str | int):
            _add(root, name, str(value).lower() if isinstance(value, bool) else value)
    for searcher in found.get("missing", ()):
        _add(root, "missing", searcher)
    documents = _add(root, "documents")
    for each in found["documents"]:
        document = _add(documents, "document", indexno=each["indexno"], indexkey=each["indexkey"])
        if "summary" in each:
            _add(document, "summary", each["summary"])
        fields = _add(document, "fields")
        for name, values in each["fields"].items():
            field = _add(fields, "field", name=name)
            for value in values:
                _add(field, "value", value)
    return _serialized(root)


def _fields(hit: Hit) -> dict[str, list[str]]:
    fields = dict(sorted(without_bulk(hit.document).fields.items()))
    if "tstamp" in fields:  # as yyyyMMddHHmmssSSS
        fields["tstamp"] = [re.sub(r"\D", "", time).ljust(17, "0") for time in fields["tstamp"]]
    return fields


def _add(parent: etree._Element, tag: str, text: object = "", **given: object) -> etree._Element:
    prefix, _, name = tag.rpartition(":")
    attributes = {key: _NOT_XML.sub("", str(value)) for key, value in given.items()}
    element = etree.SubElement(parent, etree.QName(_NAMESPACES.get(prefix), name), attributes)
    element.text = _NOT_XML.sub("", str(text)) or None
    return element


def _serialized(root: etree._Element) -> bytes:
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)
