"""Where a query's words stand in a text."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from nutchpy.search.analysis import (
    analyzer,
    fold,
    is_unspaced,
    stop_words,
    unify,
    word_spans,
    words,
)
from nutchpy.search.forms import HYPHENATED, forms
from nutchpy.search.query.syntax import Query

Span = tuple[int, int]

_SIGN_WORDS = 8


class Fragment(NamedTuple):
    text: str
    is_match: bool


@dataclass(frozen=True)
class Sought:
    """A word or phrase."""

    terms: bytes  # with a space before and after each
    weight: float
    word: str = ""  # if it may also be part of a longer one


def _sign_of(terms: bytes) -> re.Pattern[str]:
    """Words that begin as these stems do. A stem may differ from its word in the last letter."""
    pieces = []
    for stem in terms.decode().split()[:_SIGN_WORDS]:
        # Possessive, or a row of short words would take exponential time.
        ending = "" if is_unspaced(stem) else r"[^\W_]{0,9}+"
        pieces += [re.escape(stem[:-1] if len(stem) > 3 else stem), ending + r"[\W_]{0,9}+"]
    return re.compile("".join(pieces[:-1]))


class Marker:
    """For one query in one language. `weights` say how much each folded word matters."""

    def __init__(self, query: Query, stemmer: str, weights: Mapping[str, float]) -> None:
        self._stemming, self._forms = analyzer(stemmer), forms(stemmer)
        sought = {}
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
        self.sought = list(sought.values())
        self.total = sum(item.weight for item in self.sought)
        self._row = self.terms(" ".join(query.sequence)) if len(query.sequence) > 1 else b""
        names = "|".join(map(re.escape, query.literals))
        self._literals = re.compile(rf"(?<![\w-])(?:{names})(?!\w)", re.I) if names else None
        self._fold = str.lower if stemmer == "en" else lambda text: unify(fold(text))
        self._signs = [(_sign_of(item.terms), item.weight) for item in self.sought]
        self._signs += [(_sign_of(self._row), self.total / 2)] if self._row else []
        self._signs += [(re.compile(names), self.total)] if names else []

    def guess(self, text: str) -> float:
        """About the sum of `weigh`, in a tenth of the time, since no word is stemmed."""
        folded = self._fold(text)
        return sum(weight for sign, weight in self._signs if sign.search(folded))

    def terms(self, text: str) -> bytes:
        return b" %b " % self._stemming.terms(text)

    def weigh(self, text: str) -> dict[bytes, float]:
        """What each thing that the text has of the query is worth."""
        terms = self.terms(text)
        found = {item.terms: item.weight for item in self.sought if item.terms in terms}
        if found and self._row and self._row in terms:
            found[b"row"] = self.total / 2
        if found and self._literals and self._literals.search(text):
            found[b"literal"] = self.total
        return found or self._weigh_parts(text)

    def _weigh_parts(self, text: str) -> dict[bytes, float]:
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
        texts = {text[start:end] for start, end in runs}
        noise = {t for t in texts if is_unspaced(t) and any(t in u != t for u in texts)}
        return [(start, end) for start, end in runs if text[start:end] not in noise]

    def _matches(self, text: str) -> Iterator[Span]:
        if self._literals:
            yield from (found.span() for found in self._literals.finditer(text))
        if not (present := self.weigh(text)):
            return
        stemming = self._stemming
        places = [
            (term, span)
            for span in word_spans(text)
            for term in stemming[
                text[span[0] : span[1]].encode().lower().replace(b".", b"")
            ].split()
        ]
        terms = [term for term, _ in places]
        for item in (item for item in self.sought if item.terms in present):
            wanted = item.terms.split()
            starts = [n for n, term in enumerate(terms) if term == wanted[0]]
            for n in starts:
                if terms[n : n + len(wanted)] == wanted:
                    yield places[n][1][0], places[n + len(wanted) - 1][1][1]
            if item.word and not starts:
                yield from self._holding(text, wanted[0])

    def _holding(self, text: str, form: bytes) -> list[Span]:
        """The words that have this other form, or else the hyphenated pairs."""
        for spans in word_spans(text), (pair.span() for pair in HYPHENATED.finditer(text)):
            if found := [(a, b) for a, b in spans if form in self._forms[text[a:b]].split()]:
                break
        return found
