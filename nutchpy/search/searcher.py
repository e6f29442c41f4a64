"""Searching a crawl: the API that the commands and the web server share."""

import heapq
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

from nutchpy.config.options.search import SUMMARY_CONTEXT, SUMMARY_LENGTH
from nutchpy.config.settings import Settings
from nutchpy.errors import InputError
from nutchpy.model.document import Document
from nutchpy.model.urls import host_of
from nutchpy.search import fields
from nutchpy.search.analysis import analyzer, fold, stemmer_for, word_spans, words
from nutchpy.search.backends.base import DocAddress, IndexQuery
from nutchpy.search.folder import IndexFolder, find_indexes, verify_on_error
from nutchpy.search.query.plan import OneOf, Statistics
from nutchpy.search.query.syntax import MAX_QUERY_LENGTH, Group, Query, filter_clause, parse_query
from nutchpy.search.query.translate import Ranking, frequency, query_words, translate
from nutchpy.search.results.explain import explain
from nutchpy.search.results.hits import Explanation, Hit, Results
from nutchpy.search.results.ordering import MAX_ARRANGED, SITE, first_of_each, sort_key, value_of
from nutchpy.search.results.summary import Fragment, Summarizer

_MAX_CORRECTED_WORDS = 3


class Shard:
    """One commit of one index."""

    def __init__(self, folder: IndexFolder) -> None:
        self.stamp = folder.stamp()
        self.folder = folder
        self.reader = reader = folder.reader()
        # Each page of sorted hits asks for the same values again.
        self.value: Callable[[DocAddress, str], str] = lru_cache(maxsize=4 * MAX_ARRANGED)(
            lambda address, name: value_of(reader.document(address), name)
        )

    @cached_property
    def stemmers(self) -> list[str]:
        return sorted(self.reader.terms(fields.STEMMER))

    @cached_property
    def other_fields(self) -> set[str]:
        return set(
            map(fields.query_name, filter(fields.is_other, self.reader.terms(fields.PRESENT)))
        )

    def statistics(self, query: Query) -> Statistics:
        reader, lengths = self.reader, self.reader.lengths()
        counts = {word: frequency(reader, self.stemmers, word) for word in query_words(query)}
        return Statistics(reader.count_all, counts, lengths, reader.count_all if lengths else 0)

    def document(self, url: str) -> Document | None:
        # Undecodable bytes in a command's argument arrive as surrogates, which no id has.
        address = self.reader.find(url.encode(errors="replace").decode())
        return address and self.reader.document(address)


@dataclass(frozen=True)
class _Match:
    score: float
    shard: Shard
    address: DocAddress
    site: int = 0

    def value(self, name: str) -> str:
        return self.shard.value(self.address, name)


Requests = dict[Shard, IndexQuery]


class Searcher:
    """Searches a crawl's `index`, or else its shards. Any number of threads may share one."""

    def __init__(self, folder: str | Path, settings: Settings | None = None) -> None:
        settings = settings or Settings({})
        self.folder = Path(folder)
        self._ranking = Ranking.of(settings)
        self._summary_size = settings[SUMMARY_CONTEXT], settings[SUMMARY_LENGTH]
        self._refreshing = threading.Lock()
        self.shards = [Shard(index) for index in find_indexes(self.folder)]

    def refresh(self) -> bool:
        """Move on to the latest commit, if there is a newer one. Cheap when there is not."""
        with self._refreshing:
            latest = [(index, index.stamp()) for index in find_indexes(self.folder)]
            if latest == [(shard.folder, shard.stamp) for shard in self.shards]:
                return False
            self.shards = [Shard(index) for index, _ in latest]
            return True

    @property
    def count(self) -> int:
        return sum(shard.reader.count for shard in self.shards)

    def document(self, url: str) -> Document | None:
        """A page's stored fields."""
        with self._verify_on_error():
            return next(filter(None, (shard.document(url) for shard in self.shards)), None)

    def terms(self, name: str) -> Counter[str]:
        """How many pages have each term of a field such as `site`, `type` or `lang`.

        Deleted pages count until they are purged.
        """
        with self._verify_on_error():
            return sum((Counter(shard.reader.terms(name)) for shard in self.shards), Counter())

    def statistics(self, text: str) -> Statistics:
        """Give `search` the sum of these from several searchers, and their scores compare."""
        shards = self.shards
        with self._verify_on_error():
            return _statistics(shards, _parse(shards, text))

    def search(
        self,
        text: str,
        start: int = 0,
        rows: int = 10,
        *,
        hits_per_site: int = 0,
        group_by: str = SITE,
        sort: str = "",
        reverse: bool = False,
        filters: Mapping[str, str] | None = None,
        statistics: Statistics | None = None,
        explain_hits: bool = False,
        suggest: bool = True,
        summaries: bool = True,
    ) -> Results:
        """`filters` maps `site`, `type`, `lang` or `date` to a value, as in a query.

        `sort` names a stored field to order by, and `group_by` one to take the place of the site.
        """
        if min(start, rows) < 0:
            raise InputError("start and rows cannot be negative")
        hits_per_site = max(hits_per_site, 0)
        shards = self.shards
        with self._verify_on_error():
            query = _parse(shards, text, filters)
            requests = self._requests(shards, query, statistics)
            wanted = start + rows + 1
            if sort or (hits_per_site and group_by != SITE):
                total, matches = _best(requests, MAX_ARRANGED)
                matches = _arranged(matches, sort, reverse, group_by, hits_per_site)[:wanted]
            elif hits_per_site:
                total, matches = _best_of_each_site(requests, wanted, hits_per_site)
            else:
                total, matches = _best(requests, wanted)
            page = matches[start : start + rows]
            hits = [Hit(m.shard.reader.document(m.address), m.score, []) for m in page]
            summarize = self._summarizer(query)
            for hit, match in zip(hits, page, strict=True):
                if summaries:
                    hit.fragments = summarize(hit.document)
                if explain_hits:
                    request = requests[match.shard]
                    hit.explanation = explain(match.shard.reader, request, hit.document)
            if hits_per_site and group_by == SITE and total > len(hits):
                _mark_more(requests, hits, hits_per_site)
            suggestion = self._suggest(shards, text, filters) if suggest and not total else None
        # Shards that have not been through `dedup` may share a URL.
        distinct = {hit.url: hit for hit in reversed(hits)}
        hits = [hit for hit in hits if distinct[hit.url] is hit]
        return Results(total, hits, len(matches) == wanted, suggestion)

    def summaries(self, text: str, urls: Iterable[str]) -> dict[str, list[Fragment]]:
        """For hits that were found without them. A page that has gone since is left out."""
        with self._verify_on_error():
            summarize = self._summarizer(_parse(self.shards, text))
            return {url: summarize(found) for url in urls if (found := self.document(url))}

    def explain(
        self, text: str, url: str, statistics: Statistics | None = None
    ) -> Explanation | None:
        """None if the page is not in the index or does not match."""
        shards = self.shards
        with self._verify_on_error():
            for shard, request in self._requests(shards, _parse(shards, text), statistics).items():
                if document := shard.document(url):
                    return explain(shard.reader, request, document)
        return None

    def _verify_on_error(self) -> AbstractContextManager[None]:
        return verify_on_error(*(shard.folder for shard in self.shards))

    def _requests(self, shards: list[Shard], query: Query, given: Statistics | None) -> Requests:
        statistics = given or _statistics(shards, query)
        averages = statistics.average_lengths()
        return {
            shard: IndexQuery(
                translate(query, shard.reader, shard.stemmers, self._ranking, statistics),
                average_lengths=averages,
            )
            for shard in shards
        }

    def _summarizer(self, query: Query) -> Callable[[Document], list[Fragment]]:
        in_text = (clause for clause in query.wanted() if clause.field in ("", "content"))
        sought = [word for clause in in_text for word in words(clause.text)]
        summarizers: dict[str, Summarizer] = {}

        def summarize(document: Document) -> list[Fragment]:
            name = stemmer_for(document.language)
            if name not in summarizers:
                summarizers[name] = Summarizer(sought, analyzer(name), *self._summary_size)
            return summarizers[name].summarize(document.first("content"))

        return summarize

    def _suggest(
        self, shards: list[Shard], text: str, filters: Mapping[str, str] | None
    ) -> str | None:
        """The query with its unknown words corrected, if that finds anything."""
        from nutchpy.search.results.suggest import corrections

        known = _statistics(shards, query := _parse(shards, text)).frequencies
        unknown = [word for word in query_words(query) if not known.get(word)]
        better = {}
        for word in unknown[:_MAX_CORRECTED_WORDS]:
            if found := [c for s in shards for c in corrections(s.reader, s.stemmers, word)]:
                better[word] = min(found)[2]
        for start, end in reversed(list(word_spans(text))):
            text = text[:start] + better.get(fold(text[start:end]), text[start:end]) + text[end:]
        if not better or len(text) > MAX_QUERY_LENGTH:
            return None
        total, _ = _best(self._requests(shards, _parse(shards, text, filters), None), 1)
        return text if total else None


def _parse(shards: list[Shard], text: str, filters: Mapping[str, str] | None = None) -> Query:
    others = set[str]().union(*(shard.other_fields for shard in shards))
    query = parse_query(text, others)
    for name in set(filters or ()).difference(fields.FILTER_FIELDS, fields.TEXT_FIELDS, others):
        raise InputError(f"no field is named {name!r}; try {', '.join(fields.FILTER_FIELDS)}")
    clauses = [filter_clause(name, value) for name, value in (filters or {}).items() if value]
    if not query.wanted():
        return query
    return replace(query, groups=(*query.groups, *(Group(((clause,),)) for clause in clauses)))


def _statistics(shards: list[Shard], query: Query) -> Statistics:
    return sum((shard.statistics(query) for shard in shards), Statistics())


def _best(requests: Requests, limit: int, with_sites: bool = False) -> tuple[int, list[_Match]]:
    total, matches = 0, []
    for shard, request in requests.items():
        count, hits = shard.reader.search(request, limit)
        addresses = [address for _, address in hits]
        sites = shard.reader.site_keys(addresses) if with_sites else [0] * len(hits)
        matches += [_Match(s, shard, at, site) for (s, at), site in zip(hits, sites, strict=True)]
        total += count
    return total, heapq.nlargest(limit, matches, key=lambda match: match.score)


def _arranged(
    matches: list[_Match], sort: str, reverse: bool, group_by: str, per_group: int
) -> list[_Match]:
    if sort:
        matches.sort(key=lambda m: sort_key(m.value(sort), m.score, reverse), reverse=reverse)
    if per_group:
        matches, _ = first_of_each(matches, lambda match: match.value(group_by), per_group)
    return matches


def _best_of_each_site(requests: Requests, limit: int, per_site: int) -> tuple[int, list[_Match]]:
    """Whenever the best matches run out, ask again without the sites that have had their share."""
    kept: dict[tuple[Shard, DocAddress], _Match] = {}
    shares: Counter[int] = Counter()
    full: set[str] = set()
    total, matches = remaining, _ = _best(requests, 4 * limit, with_sites=True)
    while True:
        before = len(kept)
        for match in matches:
            key = (match.shard, match.address)
            if len(kept) < limit and shares[match.site] < per_site and key not in kept:
                kept[key] = match
                shares[match.site] += 1
        if len(kept) in (limit, before) or len(matches) == remaining:
            return total, list(kept.values())
        examples = {m.site: m for m in matches if shares[m.site] == per_site}
        full |= {host_of(m.shard.reader.document(m.address).id) for m in examples.values()}
        without = (OneOf("site", tuple(full)),)
        narrowed = {shard: replace(request, without=without) for shard, request in requests.items()}
        remaining, matches = _best(narrowed, 4 * limit, with_sites=True)


def _mark_more(requests: Requests, hits: list[Hit], per_site: int) -> None:
    for site, last in {hit.site: hit for hit in hits}.items():
        within = (OneOf("site", (site,)),)
        narrowed = {shard: replace(request, within=within) for shard, request in requests.items()}
        last.more_from_site = _best(narrowed, 1)[0] > per_site
