"""Answers from one crawl on this machine."""

import logging
import shlex
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy as duplicate
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import cast

from nutchpy.config.options.web import HIDE_CREDENTIALED
from nutchpy.config.settings import Settings
from nutchpy.errors import InputError, NutchError
from nutchpy.model.content import CREDENTIALS_HEADER, CREDENTIALS_SUFFIX, header
from nutchpy.model.datum import CrawlDatum
from nutchpy.model.document import Document
from nutchpy.plugins.parsers.decoding import Decoder
from nutchpy.search.backends.base import Reader
from nutchpy.search.query.plan import Statistics
from nutchpy.search.results.hits import Results, without_bulk
from nutchpy.search.results.ordering import SITE
from nutchpy.search.results.preview import Preview
from nutchpy.search.searcher import Searcher
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.linkdb import LinkDb
from nutchpy.storage.pages import Page, find_page
from nutchpy.storage.sql import Sql, open_sql, sql_budget
from nutchpy.storage.sqltext import listed, quote
from nutchpy.web.sources.base import (
    Anchors,
    Answer,
    CachedPage,
    ExplainedPage,
    Facets,
    NoIndexError,
    Question,
)
from nutchpy.web.sources.hiding import HidingReader, count_marked
from nutchpy.web.sources.outages import Outages

log = logging.getLogger(__name__)

MAX_ANCHORS = 1000
_FACET_VALUES = 100
_LOOK_UPS_AT_ONCE = 2
_HTML = ("text/html", "application/xhtml+xml")


class _Index:
    """A searcher, and what is worked out once for each commit."""

    def __init__(self, searcher: Searcher, hides: bool) -> None:
        self.searcher = searcher
        self.marked = 0
        for shard in searcher.shards:
            # A shard that is kept from the last commit may be hiding already, and then shows none.
            marked = count_marked(shard.reader)
            self.marked += marked
            if hides and marked:
                shard.reader = cast(Reader, HidingReader(shard.reader))

    @cached_property
    def sites(self) -> list[str]:
        """Two with live pages at most, which is enough to tell whether there are several."""
        return list(self.searcher.facets()[SITE])[:2]


class LocalSource:
    """`folder` is a function, since a crawl that is yet to be made may have no name so far."""

    def __init__(self, folder: Callable[[], Path], settings: Settings) -> None:
        if folder().exists() and not folder().is_dir():
            raise InputError(f"{folder()}: not a folder")
        self._folder = folder
        self._settings = settings
        self._decoder = Decoder(settings)
        self._opening = threading.Lock()
        self._looking_up = threading.Semaphore(_LOOK_UPS_AT_ONCE)
        self._outages = Outages("the index can be read again")
        self.hides = settings[HIDE_CREDENTIALED]
        self._index: _Index | None = None
        try:
            self._take(Searcher(folder(), settings))
        except InputError:
            log.warning(
                "%s: no index yet; it will be served as soon as it is there. Unless a crawl is "
                "running, make one with `nutchpy crawl URL -scope host -dir %s`",
                folder(),
                shlex.quote(str(folder())),
            )

    @property
    def _crawl(self) -> CrawlFolder:
        return CrawlFolder(self._folder())

    def survey(self, question: Question) -> tuple[Statistics, list[str]]:
        """What a front end adds up over its searchers before it asks them to search."""
        index = self._latest()
        statistics = index.searcher.statistics(
            question.text, question.match, question.filters, typing=question.typing
        )
        return statistics, index.sites if question.per_group else []

    def search(self, question: Question) -> Answer:
        if question.per_group:
            question = replace(question, per_group=question.limit_in(self._latest().sites))
        return Answer(self.rank(question), self.facets(question), question.per_group)

    def facets(self, question: Question, statistics: Statistics | None = None) -> Facets:
        if not question.facets:
            return {}
        found = self._latest().searcher.facets(
            question.text,
            question.match,
            question.filters,
            typing=question.typing,
            statistics=statistics,
        )
        return {name: dict(islice(counts.items(), _FACET_VALUES)) for name, counts in found.items()}

    def rank(self, question: Question, statistics: Statistics | None = None) -> Results:
        return self._latest().searcher.search(
            question.text,
            question.start,
            question.rows,
            match=question.match,
            typing=question.typing,
            hits_per_site=question.per_group,
            group_by=question.group_by,
            sort=question.sort,
            reverse=question.reverse,
            filters=question.filters,
            statistics=statistics,
            summaries=question.summaries,
        )

    def previews(
        self, question: Question, urls: list[str], statistics: Statistics
    ) -> dict[str, Preview]:
        return self._latest().searcher.previews(
            question.text,
            urls,
            question.match,
            question.filters,
            statistics,
            typing=question.typing,
        )

    def explain(
        self, url: str, holder: int | None, question: Question, statistics: Statistics | None = None
    ) -> ExplainedPage | None:
        if not (document := self._document(url)):
            return None
        found = self._latest().searcher.explain(
            question.text, url, statistics, question.match, typing=question.typing
        )
        return ExplainedPage(document, found)

    def anchors(self, url: str, holder: int | None) -> Anchors | None:
        if not (document := self._document(url)):
            return None
        linkdb, links = LinkDb(self._crawl.linkdb), []
        if linkdb.exists():
            with self._sql() as sql:
                links = linkdb.inlinks(sql, url)
                if self.hides:
                    hidden = self._with_credentials(sql, {source for source, _ in links})
                    links = [link for link in links if link[0] not in hidden]
        return Anchors(document, len(links), links[:MAX_ANCHORS])

    def copy(self, url: str, holder: int | None, original: bool) -> CachedPage | None:
        if not (document := self._document(url)):
            return None
        page = self._page(document)
        # The copy may be newer than the index, and so may the page's wish.
        if self.hides and page and header(page.data.headers, CREDENTIALS_HEADER):
            return None
        if document.first("cache") or (page and page.data.noarchive):
            return CachedPage(document, forbidden=True)
        if page is None:
            return None if original else self._early_copy(document)
        copy = CachedPage(document, False, page.data.fetch_time, page.data.content_type)
        copy.has_original = page.content is not None
        if original:
            return replace(copy, original=page.content.body) if page.content else None
        if page.content and copy.media_type in _HTML:
            copy.html = self._decoder.decode(page.content)[1]
        return replace(copy, text=page.text, page_starts=list(page.page_starts))

    def _early_copy(self, document: Document) -> CachedPage | None:
        """Until a page's round ends, the early index has the only text that can be looked up."""
        first = self._latest().searcher.shards[0]
        whole = first.folder.path == self._crawl.early_index and first.document(document.id)
        if not whole:
            return None
        return CachedPage(document, fetched=document.version, text=whole.first("content"))

    def _with_credentials(self, sql: Sql, urls: set[str]) -> set[str]:
        """Without a crawldb, that may be any page that is not to be seen in the index."""
        crawldb = CrawlDb(self._crawl.crawldb)
        if not crawldb.exists():
            return {url for url in urls if not self._latest().searcher.document(url)}
        marked = f"""SELECT url FROM {crawldb.snapshot().scan()}
            WHERE ends_with(body_hash, {quote(CREDENTIALS_SUFFIX)}) AND url IN {listed(urls)}"""
        return {url for (url,) in sql.all(marked)}

    def _document(self, url: str) -> Document | None:
        document = self._latest().searcher.document(url)
        return document and without_bulk(document)

    def _page(self, document: Document) -> Page | None:
        """The latest copy. A searcher that was given no crawldb has the one that was indexed."""
        crawldb, url = CrawlDb(self._crawl.crawldb), document.id
        indexed = CrawlDatum(url, segment=document.first("segment"), copy_time=document.version)
        with self._sql() as sql:
            latest = crawldb.get(sql, url) if crawldb.exists() else None
            return find_page(sql, self._crawl.segments, latest or indexed, with_content=True)

    @contextmanager
    def _sql(self) -> Iterator[Sql]:
        budget = sql_budget(self._settings, _LOOK_UPS_AT_ONCE)
        with self._looking_up, open_sql(budget) as sql:
            yield sql

    def _take(self, searcher: Searcher) -> None:
        has_warned = self._index is not None and self._index.marked > 0
        self._index = _Index(searcher, self.hides)
        if self._index.marked and not (self.hides or has_warned):
            log.warning(
                "%d pages were fetched with credentials, and anyone who can reach this server can "
                "read them; %s=true hides them",
                self._index.marked,
                HIDE_CREDENTIALED.name,
            )

    def _latest(self) -> _Index:
        """While an index is being replaced, or cannot be read, the one before it is used."""
        with self._opening:
            try:
                if self._index is None or self._index.searcher.folder != self._crawl.path:
                    self._take(Searcher(self._crawl.path, self._settings))
                # A copy, so that a search under way cannot see pages that are yet to be hidden.
                elif (searcher := duplicate(self._index.searcher)).refresh():
                    self._take(searcher)
                self._outages.note_recovery()
            except (NutchError, OSError) as error:
                # That the first index is yet to be made was said at the start.
                if self._index or not isinstance(error, InputError):
                    self._outages.note_failure(str(error))
            if self._index is None:
                raise NoIndexError
            return self._index
