"""Where a query's words stand in a text."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from heapq import nlargest
from itertools import accumulate
from typing import NamedTuple

from nutchpy.search.analysis import (
    analyzer,
    is_unspaced,
    split_at_words,
    stop_words,
    word_spans,
    words,
)
from nutchpy.search.concordance import Concordance
from nutchpy.search.forms import HYPHENATED, IN_NAME, NAME_START, forms
from nutchpy.search.query.guesses import readings
from nutchpy.search.query.syntax import Query

# A whole cached page may have any number of different matches.
_MAX_WHOLE_WORDS = 30
_UNDERSCORED = re.compile(r"\b[a-z][a-z\d]*_\w+", re.ASCII | re.IGNORECASE)

Span = tuple[int, int]
Found = dict[bytes, float]


class Fragment(NamedTuple):
    text: str
    is_match: bool


class Weighed(NamedTuple):
    """By the number of each passage that has any of the query."""

    texts: dict[int, Found]
    headings: dict[int, Found]


@dataclass(frozen=True)
class Sought:
    """A word or phrase."""

    terms: bytes  # with a space before and after each
    weight: float
    word: str = ""  # if it may also be part of a longer one


def _names_as_typed(query: Query) -> re.Pattern[str] | None:
    """`max_size` says more than `max size`. It may have a library's prefix, as in `db_max_size`."""
    names = [NAME_START + re.escape(name) for name in query.literals]
    names += (rf"(?<![a-z\d]){name}" for name in _UNDERSCORED.findall(query.prose))
    return re.compile(rf"(?:{'|'.join(names)})(?!{IN_NAME})", re.IGNORECASE) if names else None


class Marker:
    """For one query in one language. `weights` say how much each folded word matters."""

    def __init__(self, query: Query, stemmer: str, weights: Mapping[str, float]) -> None:
        stemming = analyzer(stemmer)
        self._forms = forms(stemmer)
        # A sentence is weighed, compared with the title, and marked, and its words recur.
        self.terms = cache(lambda text: b" %b " % stemming.terms(text))
        self._of_word = cache(
            lambda word: stemming[word.encode().lower().replace(b".", b"")].split()
        )
        sought, guessed = {}, []
        for clause in query.without(stop_words(stemmer)).wanted():
            if clause.field in ("", "content") and (found := words(clause.text)):
                weight = sum(weights.get(word, 1.0) for word in found)
                word = found[0] if len(found) == 1 and not clause.quoted else ""
                # What was quoted is what the visitor most wants to see.
                sought[clause.text] = Sought(
                    self.terms(clause.text), weight * (1 + clause.quoted), word
                )
                if joined := clause.as_one_word:
                    sought[joined] = Sought(self.terms(joined), weight / 3)
                if query.guesses and clause.is_bare:
                    own = dict(zip(found, stemming.stems(found), strict=True))
                    for terms, share in readings(found, own, query.guessed(stemmer)):
                        guessed.append(Sought(f" {' '.join(terms)} ".encode(), weight * share))
        self.total = sum(item.weight for item in sought.values())
        self.sought = list({item.terms: item for item in (*guessed, *sought.values())}.values())
        self._row = self.terms(" ".join(query.sequence)) if len(query.sequence) > 1 else b""
        self._literals = _names_as_typed(query)
        self._weights = {item.terms: item.weight for item in self.sought}

    def weigh(self, text: str) -> Found:
        """What each thing that the text has of the query is worth."""
        terms = self.terms(text)
        found = {key: weight for key, weight in self._weights.items() if terms.find(key) >= 0}
        if found and self._row and self._row in terms:
            found[b"row"] = self.total / 2
        if found and self._literals and self._literals.search(text):
            found[b"literal"] = self.total
        return found or self.weigh_parts(text)

    def weigh_all(self, concordance: Concordance, text_of: Callable[[int], str]) -> Weighed:
        """As `weigh` does for whole words, for the texts and the headings of a page's passages."""
        texts, _ = both = Weighed(defaultdict(dict), defaultdict(dict))
        for terms, weight in self._weights.items():
            for found, numbers in zip(both, concordance.find(terms), strict=True):
                for n in numbers:
                    found[n][terms] = weight
        for n in concordance.find(self._row)[0] if self._row else ():
            texts[n][b"row"] = self.total / 2
        for n, own in texts.items():
            if self._literals and self._literals.search(text_of(n)):
                own[b"literal"] = self.total
        return both

    def weigh_parts(self, text: str) -> Found:
        lowered = text.lower().replace("-", "")
        likely = [item for item in self.sought if item.word and item.word[:-1] in lowered]
        terms = b" %b " % self._forms.terms(text) if likely else b""
        return {item.terms: item.weight / 3 for item in likely if item.terms in terms}

    def marked(self, text: str) -> list[Fragment]:
        fragments, done = [], 0
        for start, end in self.spans(text):
            fragments += [Fragment(text[done:start], False), Fragment(text[start:end], True)]
            done = end
        return [f for f in (*fragments, Fragment(text[done:], False)) if f.text]

    def spans(self, text: str) -> list[Span]:
        """Matches in order, with those that touch joined."""
        runs: list[Span] = []
        for start, end in sorted(self._matches(text)):
            if runs and start <= runs[-1][1]:
                start, end = runs[-1][0], max(end, runs.pop()[1])
            runs.append((start, end))
        # Where an unspaced word is there in one piece, its characters in other words are noise.
        texts = dict.fromkeys(text[start:end] for start, end in runs)
        longest = nlargest(_MAX_WHOLE_WORDS, texts, key=len)
        noise = {t for t in texts if is_unspaced(t) and any(t in u != t for u in longest)}
        return [(start, end) for start, end in runs if text[start:end] not in noise]

    def _matches(self, text: str) -> Iterator[Span]:
        if self._literals:
            yield from (found.span() for found in self._literals.finditer(text))
        if not (present := self.weigh(text)):
            return
        pieces = split_at_words(text)
        edges = list(accumulate(map(len, pieces)))
        each = list(map(self._of_word, pieces[1::2]))
        terms = [term for own in each for term in own]
        # For each term, where its word starts in `edges`.
        places = [2 * n for n, own in enumerate(each) for _ in own]
        positions = defaultdict(list)
        for n, term in enumerate(terms):
            positions[term].append(n)
        for item in (item for item in self.sought if item.terms in present):
            wanted = item.terms.split()
            starts = positions[wanted[0]]
            for n in starts:
                if terms[n : n + len(wanted)] == wanted:
                    yield edges[places[n]], edges[places[n + len(wanted) - 1] + 1]
            if item.word and not starts:
                yield from self._holding(text, wanted[0])

    def _holding(self, text: str, form: bytes) -> list[Span]:
        """The words that have this other form, or else the hyphenated pairs."""
        for spans in word_spans(text), (pair.span() for pair in HYPHENATED.finditer(text)):
            if found := [(a, b) for a, b in spans if form in self._forms.terms(text[a:b]).split()]:
                break
        return found
