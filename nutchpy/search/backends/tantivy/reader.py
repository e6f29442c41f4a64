"""Reads a Tantivy index, and turns plans into its queries."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from tantivy import DocAddress, Index, Occur, Query

from nutchpy.model.document import Document
from nutchpy.search.backends.base import MAX_DELETED_SHARE, Address, Request
from nutchpy.search.fields import ID, KEYWORD_FIELDS, PHRASE_FIELDS, PRESENT
from nutchpy.search.query.plan import All, Best, OneOf, Plan, Terms, idf

# VERSION holds the id and the version as one term. RECORD is JSON of all but the page's TEXT.
VERSION, WEIGHT, SITE_KEY, RECORD, TEXT = "id_version", "weight", "site_key", "record", "text"


class TantivyReader:
    def __init__(self, folder: Path) -> None:
        index = Index.open(str(folder))
        index.config_reader("manual")
        self._schema = index.schema
        self._searcher = index.searcher()
        self._frequency = lru_cache(maxsize=4096)(self._searcher.doc_freq)
        self.count = self._searcher.num_docs
        self.count_all = self.frequency(PRESENT, ID)

    def search(self, request: Request, limit: int) -> tuple[int, list[tuple[float, Address]]]:
        plan = request.plan
        if request.within or request.without:
            plan = All((plan, *request.within), excluded=request.without)
        limit = max(1, min(limit, self.count))
        found = self._searcher.search(self._query(plan), limit, weight_by_field=WEIGHT)
        total: int = found.count  # type: ignore[attr-defined]
        return total, [(score, (at.segment_ord, at.doc)) for score, at in found.hits]

    def _query(self, plan: Plan) -> Query:
        match plan:
            case Terms():
                return self._terms(plan)
            case OneOf(name, (term,), weight):
                found = Query.term_query(self._schema, name, term, "basic")
                return Query.const_score_query(found, weight)
            case OneOf(name, terms, weight):
                found = Query.term_set_query(self._schema, name, list(terms))
                return Query.const_score_query(found, weight)
            case Best(()):
                return Query.empty_query()
            case Best((part,)):
                return self._query(part)
            case Best(parts, tie):
                return Query.disjunction_max_query(list(map(self._query, parts)), tie)
            case All(required, optional, excluded):
                groups = {Occur.Must: required, Occur.Should: optional, Occur.MustNot: excluded}
                return Query.boolean_query(
                    [(occur, self._query(p)) for occur, group in groups.items() for p in group]
                )

    def _terms(self, plan: Terms) -> Query:
        if len(plan.terms) == 1:
            query = Query.term_query(self._schema, plan.field, plan.terms[0], "freq")
        else:
            query = Query.phrase_query(self._schema, plan.field, list(plan.terms), plan.slop)
        # The plan's weight stands in place of Tantivy's own idf.
        own = sum(idf(self.frequency(plan.field, term), self.count_all) for term in plan.terms)
        return Query.boost_query(query, plan.weight / own)

    def document(self, address: Address) -> Document:
        stored = self._searcher.doc(DocAddress(*address)).to_dict()
        version, boost, language, fields = json.loads(stored[RECORD][0])
        if TEXT in stored:
            fields["content"] = [text.decode() for text in stored[TEXT]]
        return Document(stored[ID][0], version, boost, language, fields)

    def site_keys(self, addresses: Sequence[Address]) -> list[int]:
        keys = self._searcher.fast_field_values(SITE_KEY, [DocAddress(*a) for a in addresses])
        return [int(key or 0) for key in keys]

    def find(self, url: str) -> Address | None:
        _, hits = self.search(Request(OneOf(ID, (url,))), 1)
        return hits[0][1] if hits else None

    def versions(self) -> Iterator[tuple[str, int]]:
        for term, _ in self._searcher.terms_with_prefix(VERSION, "", Query.all_query()):
            url, _, version = term.rpartition(" ")
            yield url, int(version)

    def frequency(self, name: str, term: str) -> int:
        return self._frequency(name, term)

    def terms(self, name: str, prefix: str = "") -> dict[str, int]:
        return dict(self._searcher.terms_with_prefix(name, prefix))

    def lengths(self) -> dict[str, int]:
        return {}

    def untidy(self) -> list[str]:
        # Tantivy merges small segments by itself, but not for the sake of deleted documents.
        if self.count_all - self.count > MAX_DELETED_SHARE * self.count_all:
            return [url for url, _ in self.versions()]
        return []

    def verify(self) -> None:
        for name in (*PHRASE_FIELDS, *KEYWORD_FIELDS):
            self._searcher.terms_with_prefix(name, "", Query.all_query(), limit=1)
