"""From a query to a plan: which fields each word is looked for in, and what a match is worth."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from nutchpy.config.options import search as options
from nutchpy.config.settings import Settings
from nutchpy.model.urls import host_of
from nutchpy.search import fields
from nutchpy.search.analysis import analyzer, is_unspaced, language_code, stop_words, words
from nutchpy.search.backends.base import Reader
from nutchpy.search.fields import FILTER_FIELDS, TEXT_FIELDS
from nutchpy.search.query.plan import NOTHING, All, Best, OneOf, Plan, Statistics, Terms, idf
from nutchpy.search.query.syntax import Clause, Group, Query

# Nutch's boosts were made for TF-IDF and its length norms. These scales suit them to BM25.
SCALES = {"url": 0.2, "anchor": 0.5, "content": 1.0, "title": 1.0, "host": 0.25}
# What a word's other fields add to its best one. Below 1, evidence saturates across fields.
TIE = 0.5
# Closeness and names are worth these shares of the query's summed idf.
NEAR, PAIR, TITLE_NAME, LINK_NAME = 0.25, 0.25, 1.0, 0.6
_MAX_PAIRS = 8
_MAX_NEAR_TERMS = 16
_DATE = r"(\d{4}(?:-?\d\d){0,2})"
_DATE_RANGE = re.compile(rf"{_DATE}|{_DATE}?(?:-|\.\.){_DATE}?")


@dataclass(frozen=True)
class Ranking:
    boosts: dict[str, float]
    phrase: float
    slop: int
    name: float

    @classmethod
    def of(cls, settings: Settings) -> "Ranking":
        boosts = {
            "url": settings[options.URL_BOOST],
            "anchor": settings[options.ANCHOR_BOOST],
            "content": 1.0,
            "title": settings[options.TITLE_BOOST],
            "host": settings[options.HOST_BOOST],
        }
        phrase, slop = settings[options.PHRASE_BOOST], settings[options.PHRASE_SLOP]
        return cls(boosts, phrase, slop, settings[options.NAME_BOOST])

    def slop_in(self, name: str) -> int:
        return min(self.slop, 4) if name == "anchor" else self.slop


def query_words(query: Query) -> list[str]:
    typed = [c for c in query.wanted() if c.field not in FILTER_FIELDS]
    return list(dict.fromkeys([*query.sequence, *(w for c in typed for w in words(c.text))]))


def frequency(reader: Reader, stemmers: Sequence[str], word: str) -> int:
    """About how many documents have the word, in whichever language it is commonest."""
    stems = {analyzer(name).stems([word])[0] for name in stemmers}
    return max((reader.frequency("content", stem) for stem in stems), default=0)


def translate(
    query: Query, reader: Reader, stemmers: Sequence[str], ranking: Ranking, statistics: Statistics
) -> Plan:
    """Each page was stemmed in its own language, so the query has a branch for each.

    Languages that stem the query alike share a branch.
    """
    if not query.wanted():
        return NOTHING
    typed = (c for g in query.groups for o in g.options for c in o if c.field not in FILTER_FIELDS)
    every = [*query.sequence, *(word for clause in typed for word in words(clause.text))]
    branches: dict[tuple[frozenset[str], tuple[str, ...]], list[str]] = defaultdict(list)
    for name in stemmers:
        stems = tuple(analyzer(name).stems(every))
        branches[stop_words(name).intersection(every), stems].append(name)
    plans = []
    for (dropped, stems), names in branches.items():
        planner = _Planner(reader, ranking, statistics, dict(zip(every, stems, strict=True)))
        language = (OneOf(fields.STEMMER, tuple(names)),) if len(branches) > 1 else ()
        if plan := planner.whole(query.without(dropped) if dropped else query, language):
            plans.append(plan)
    return plans[0] if len(plans) == 1 else Best(tuple(plans))


@dataclass
class _Planner:
    reader: Reader
    ranking: Ranking
    statistics: Statistics
    stems: dict[str, str]

    def whole(self, query: Query, language: tuple[Plan, ...]) -> All | None:
        required: list[Plan] = list(language)
        for group in dict.fromkeys(group for group in query.groups if not group.excluded):
            required.append(self._group(group))
            if required[-1] == NOTHING:
                return None
        excluded = [self._group(group) for group in query.groups if group.excluded]
        if all(clause.field in FILTER_FIELDS for clause in query.wanted()):
            # With no words to score, the link score alone ranks.
            required.append(OneOf(fields.PRESENT, (fields.ID,), 1.0))
        return All(tuple(required), tuple(self._bonuses(query.sequence)), tuple(excluded))

    def _group(self, group: Group) -> Plan:
        if group.only:
            return self._clause(group.only)
        parts = (All(tuple(map(self._clause, option))) for option in group.options)
        return Best(tuple(parts), 1.0, str(group))

    def _clause(self, clause: Clause) -> Plan:
        if clause.field in FILTER_FIELDS:
            return OneOf(clause.field, self._filter_values(clause.field, clause.text))
        found = words(clause.text)
        if clause.field and clause.field not in TEXT_FIELDS:
            terms = tuple(fields.other_term(clause.field, word) for word in found)
            return Terms(fields.OTHER, terms, 1.0)
        names = (clause.field,) if clause.field else TEXT_FIELDS
        parts = self._in_fields(names, found, self._idf(found))
        return Best(parts, TIE, str(clause)) if parts else NOTHING

    def _in_fields(
        self, names: Sequence[str], found: Sequence[str], weight: float, near: bool = False
    ) -> tuple[Terms, ...]:
        terms, ranking = tuple(self.stems[word] for word in found), self.ranking
        return tuple(
            Terms(
                name,
                terms,
                weight * ranking.boosts[name] * SCALES[name],
                ranking.slop_in(name) if near else 0,
            )
            for name in names
            if terms and all(self.reader.frequency(name, term) for term in terms)
        )

    def _idf(self, found: Sequence[str]) -> float:
        known, total = self.statistics.frequencies, self.statistics.documents
        return sum(idf(known.get(word, 0), total) for word in found)

    def _bonuses(self, sequence: Sequence[str]) -> Iterator[Plan]:
        weight, ranking = self._idf(sequence), self.ranking
        name = fields.name_term([self.stems[word] for word in sequence])
        for field, share in ((fields.TITLE_NAME, TITLE_NAME), (fields.LINK_NAME, LINK_NAME)):
            if name and self.reader.frequency(field, name):
                yield OneOf(field, (name,), weight * share * ranking.name)
        if not 1 < len(sequence) <= _MAX_NEAR_TERMS or not ranking.phrase:
            return
        near = self._in_fields(TEXT_FIELDS, sequence, weight * NEAR * ranking.phrase, near=True)
        if near:
            yield Best(near, TIE, "words close together")
        for pair in list(dict.fromkeys(pairwise(sequence)))[:_MAX_PAIRS]:
            # Neighbouring ideographs are most often one word.
            share = PAIR * (2 if all(map(is_unspaced, pair)) else 1) * ranking.phrase
            yield from self._in_fields(("content",), pair, self._idf(pair) * share)

    def _filter_values(self, name: str, value: str) -> tuple[str, ...]:
        if name == "date":
            first, last = _date_range(value)
            return tuple(day for day in self.reader.terms("date") if first <= day <= last)
        if name == "site":
            return _hosts(value)
        return tuple({value, language_code(value) or value}) if name == "lang" else (value,)


def _hosts(value: str) -> tuple[str, ...]:
    host = host_of(value if "://" in value else f"http://{value}")
    if not host.isascii():
        try:
            host = host.encode("idna").decode()
        except UnicodeError:
            return ()
    return (host, f"www.{host}")


def _date_range(value: str) -> tuple[str, str]:
    """The first and last day, as yyyyMMdd. Text that is not a date matches no day."""
    if years := re.fullmatch(r"(\d{4})-((?:19|2\d)\d\d)", value):
        return years[1], f"{years[2]}9999"
    match = _DATE_RANGE.fullmatch(value)
    if not match:
        return "9", "0"
    first, last = (match[1] or match[2] or ""), (match[1] or match[3] or "")
    return first.replace("-", ""), last.replace("-", "").ljust(8, "9")


def in_nutch_notation(query: Query, ranking: Ranking) -> str:
    """The clauses and boosts in the form of Nutch 1.2's `Translated:` line."""

    def boosted(text: str, boost: float) -> str:
        return text if boost == 1 else f"{text}^{float(boost)}"

    def clause(item: Clause) -> str:
        if item.field in FILTER_FIELDS:
            return f"{item.field}:{item.text}^0.0"
        if item.field:
            return boosted(str(item), ranking.boosts.get(item.field, 1.0))
        each = (boosted(f"{name}:{item}", boost) for name, boost in ranking.boosts.items())
        return f"({' '.join(each)})"

    def option(items: tuple[Clause, ...]) -> str:
        return clause(items[0]) if len(items) == 1 else f"(+{' +'.join(map(clause, items))})"

    parts = []
    for group in query.groups:
        options = " ".join(map(option, group.options))
        sign = "-" if group.excluded else "+"
        parts.append(sign + (options if len(group.options) == 1 else f"({options})"))
    required = (group.only for group in query.groups if not group.excluded)
    plain = [item.text for item in required if item and item.is_plain and len(item.words) == 1]
    if len(plain) > 1:
        parts += (
            boosted(f'{name}:"{" ".join(plain)}"~{ranking.slop_in(name)}', boost * ranking.phrase)
            for name, boost in ranking.boosts.items()
        )
    return " ".join(parts)
