"""Fields from a page's address and text."""

from datetime import UTC, datetime, timedelta

from nutchpy.config.options.index import ADD_DOMAIN, MAX_CONTENT, MAX_TITLE
from nutchpy.config.settings import Settings
from nutchpy.model.document import Document, IndexSource
from nutchpy.model.urls import domain_of, host_of, suffix_of


def utc_time(milliseconds: int) -> str:
    """As documents hold times: `1970-01-01T00:00:00.000Z`."""
    moment = datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=milliseconds)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


class BasicFilter:
    """Adds url, host, title, content, tstamp, and `cache` if the page forbids showing a copy."""

    def __init__(self, settings: Settings) -> None:
        self._max_title = settings[MAX_TITLE]
        self._max_content = settings[MAX_CONTENT]
        self._add_domain = settings[ADD_DOMAIN]

    def filter(self, document: Document, source: IndexSource) -> Document:
        parse, url = source.parse, source.datum.repr_url or document.id
        document.add("url", url)
        document.add("host", host_of(url))
        if self._add_domain:
            document.add("domain", domain_of(host_of(url)))
        document.add("title", parse.title[: self._max_title])
        document.add("content", parse.text[: self._max_content])
        document.add("tstamp", utc_time(document.version))
        if parse.noarchive:
            document.add("cache", *parse.metadata.get("caching.forbidden") or ["content"])
        return document


class SuffixFilter:
    """Adds `tld`, the host's public suffix."""

    def __init__(self, settings: Settings) -> None:
        pass

    def filter(self, document: Document, source: IndexSource) -> Document:
        document.add("tld", suffix_of(host_of(document.id)))
        return document
