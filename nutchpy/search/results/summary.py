"""Excerpts of a page's text round the words of a query.

Analysing a whole page for every hit would take most of a search's time. Instead, byte searches
find where a word may stand, and only the excerpts are analysed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import filterfalse, groupby, islice
from typing import NamedTuple

from nutchpy.search.analysis import ROUGH, Analyzer, is_unspaced, word_spans

ELLIPSIS = " ... "
_BYTES_PER_WORD = 7
_PLACES_TRIED = 12
_FALSE_STARTS = 200
# How far into a page a word is looked for under other accents or capitals.
_SLOW_SEARCH_BYTES = 100_000


class Fragment(NamedTuple):
    text: str
    is_match: bool


_GAP = Fragment(ELLIPSIS, False)


@dataclass(frozen=True)
class _Sought:
    needle: bytes
    term: bytes  # empty for a run of unspaced characters, which is found as it stands


class Summarizer:
    """For one query in one language. `sought` are folded words in the order typed."""

    def __init__(
        self,
        sought: Sequence[str],
        stemming: Analyzer,
        context: int,
        length: int,
        stems: Sequence[str] = (),
    ) -> None:
        self._stemming = stemming
        self._context = context * _BYTES_PER_WORD
        self._length = length * _BYTES_PER_WORD
        stems = stems or stemming.stems(list(sought))
        self._terms = frozenset(stem.encode() for stem in stems)
        self._sought: list[_Sought] = []
        self._parts: set[str] = set()  # the characters of longer unspaced words
        pairs = zip(sought, stems, strict=True)
        for unspaced, run in groupby(pairs, lambda pair: is_unspaced(pair[0])):
            found = list(run)
            if unspaced and len(found) > 1:
                self._parts.update(word for word, _ in found)
                self._sought.append(_Sought("".join(word for word, _ in found).encode(), b""))
            for word, stem in found:
                needle = _shared_start(word, stem) or word
                self._sought.append(_Sought(needle.encode(), b"" if unspaced else stem.encode()))

    def summarize(self, text: str) -> list[Fragment]:
        raw = text.encode(errors="replace")
        fragments: list[Fragment] = []
        end = 0
        for start, end in self._excerpts(raw):
            fragments += [_GAP] if start else []
            fragments += self._marked(
                " ".join(raw[start:end].decode(errors="ignore").split()).encode()
            )
        return [*fragments, _GAP] if end < len(raw) else fragments

    def spellings(self, text: str) -> Iterator[str]:
        """The page's own forms of the words."""
        return (fragment.text for fragment in self.summarize(text) if fragment.is_match)

    def _excerpts(self, raw: bytes) -> list[tuple[int, int]]:
        if len(raw) <= self._length:
            return [(0, len(raw))]
        rough = raw.translate(ROUGH)
        places = self._places(rough) or [0]
        reach = self._length // (2 * len(places))
        spans: list[tuple[int, int]] = []
        for place in sorted(places):
            start = max(0, min(place - reach + 8, len(raw) - 2 * reach))
            start, end = _whole_words(raw, start, place, start + 2 * reach)
            if spans and start <= spans[-1][1] + 1:
                start = spans.pop()[0]
            spans.append((start, end))
        return spans

    def _places(self, rough: bytes) -> list[int]:
        """Offsets that between them have as many of the words nearby as can be found."""
        places: list[int] = []
        left = sorted(dict.fromkeys(self._sought), key=lambda item: -len(item.needle))
        while left and len(places) < max(1, self._length // (2 * self._context)):
            item = left.pop(0)
            best, missing = -1, left
            for place in islice(self._occurrences(rough, item), _PLACES_TRIED):
                near = rough[max(0, place - self._context) : place + self._context]
                absent = [other for other in left if other.needle not in near]
                if best < 0 or len(absent) < len(missing):
                    best, missing = place, absent
                if not missing:
                    break
            if best >= 0:
                places.append(best)
                left = missing
        return places

    def _occurrences(self, rough: bytes, item: _Sought) -> Iterator[int]:
        found, place = False, -1
        for _ in range(_FALSE_STARTS):
            if (place := rough.find(item.needle, place + 1)) < 0:
                break
            starts_word = not rough[place - 1 : place].isalnum()
            if not item.term or (starts_word and item.term in self._terms_at(rough, place)):
                found = True
                yield place
        if not found and item.term and not (head := rough[:_SLOW_SEARCH_BYTES]).isascii():
            for piece in dict.fromkeys(filterfalse(bytes.isascii, head.split())):
                if item.term in self._stemming[piece].split():
                    yield head.find(piece)

    def _terms_at(self, rough: bytes, place: int) -> list[bytes]:
        return self._stemming[rough[place : place + 120].partition(b" ")[0]].split()[:1]

    def _marked(self, raw: bytes) -> list[Fragment]:
        fragments: list[Fragment] = []
        done = 0
        for start, end in self._runs(raw):
            if start > done:
                fragments.append(Fragment(raw[done:start].decode(), False))
            fragments.append(Fragment(raw[start:end].decode(), True))
            done = end
        return [*fragments, Fragment(raw[done:].decode(), False)] if raw[done:] else fragments

    def _runs(self, raw: bytes) -> list[tuple[int, int]]:
        """Matches, with those that touch joined."""
        runs: list[tuple[int, int]] = []
        for start, end in self._match_spans(raw):
            runs.append((runs.pop()[0] if runs and runs[-1][1] == start else start, end))
        if not self._parts:
            return runs
        # Where an unspaced word is there in one piece, its characters in other words are noise.
        texts = [raw[start:end].decode() for start, end in runs]
        whole = {character for text in texts if len(text) > 1 for character in text} & self._parts
        return [run for run, text in zip(runs, texts, strict=True) if text not in whole]

    def _match_spans(self, raw: bytes) -> Iterator[tuple[int, int]]:
        offset, terms, stemming = 0, self._terms, self._stemming
        for piece in raw.translate(ROUGH).split(b" "):
            if piece.isalnum():
                if stemming[piece] in terms:
                    yield offset, offset + len(piece)
            elif piece and not terms.isdisjoint(stemming[piece].split()):
                text = piece.decode()
                for start, end in word_spans(text):
                    word = text[start:end].encode()
                    if not terms.isdisjoint(stemming[word].split()):
                        at = offset + len(text[:start].encode())
                        yield at, at + len(word)
            offset += len(piece) + 1


def _whole_words(raw: bytes, start: int, keep: int, end: int) -> tuple[int, int]:
    """Move the ends to spaces, where there are any nearby."""
    if start and (space := raw.find(b" ", start - 1, min(keep, start + 30))) >= 0:
        start = space + 1
    if (space := raw.find(b" ", end, end + 30)) >= 0:
        return start, space
    return start, len(raw) if end + 30 >= len(raw) else end


def _shared_start(word: str, stem: str) -> str:
    """What every form of the word begins with: `quer` for `query` and `queries`."""
    while not word.startswith(stem):
        stem = stem[:-1]
    return stem[:-1] if len(stem) > 3 and stem[-1] in "eiy" else stem
