"""A summary: the whole sentences of a passage that have the most of a query."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import regex

from nutchpy.model.maincontent import CELL_BREAK, Passage
from nutchpy.search.concordance import quotable_text
from nutchpy.search.results.marking import Fragment, Marker

__all__ = ["ELLIPSIS", "Fragment", "Summarizer"]

ELLIPSIS = " ... "
_GAP, _SPACE, _DOT = (Fragment(text, False) for text in (ELLIPSIS, " ", " · "))
# A longer line may be prose that was wrapped by hand, as in a mail.
_ITEM_BYTES = 45
_BYTES_PER_WORD = 7
# One sentence may be this many times as long as a summary before it is cut.
_OVERRUN = 1.5
# What a match is worth in a label, a row or a line of code, against one in a sentence.
_NOT_PROSE = 0.7
_CLOSERS = r"""[\p{Pe}\p{Pf}"']{0,3}"""
_BREAK = regex.compile(
    # Starting with the stop itself keeps the scan fast.
    rf"\p{{STerm}}(?:(?<![.!?]){_CLOSERS}\K\s*"
    rf"|(?<!\b(?:\p{{L}}|Mrs?|Ms|Dr|St|No|vs|cf|Fig|^\d+).){_CLOSERS}\K\s+(?=\P{{Ll}}))"
)
_INNER_STOP = re.compile(r"[.!?]\S{0,3} ")
_ENDS_CLAUSE = regex.compile(rf"\p{{Term}}{_CLOSERS}$")
_ENDS_SENTENCE = regex.compile(rf"[\p{{STerm}}:]{_CLOSERS}$")


@dataclass(slots=True)
class Sentence:
    place: tuple[int, int]  # of its passage among those given, and its own in that
    text: str
    found: dict[bytes, float]
    is_prose: bool
    line: str  # that it is part of

    def worth(self, shown: Container[bytes] = ()) -> float:
        if not self.found:
            return 0.0
        new = sum([weight for key, weight in self.found.items() if key not in shown])
        return new if self.is_prose else new * _NOT_PROSE


class Summarizer:
    """For one query and one page. `titles` are the terms of texts that the hit shows already."""

    def __init__(self, marker: Marker, titles: Container[bytes], context: int, length: int) -> None:
        self._marker = marker
        self._titles = titles
        # A hit's summary and that of its best section have sentences in common.
        self._marked = cache(marker.marked)
        self._context = context * _BYTES_PER_WORD
        self._length = length * _BYTES_PER_WORD

    def sentences(self, passage: Passage, rank: int = 0) -> list[Sentence]:
        marker = self._marker
        return [
            Sentence((rank, n), text, marker.weigh(text), _is_prose(text), line)
            for n, (text, line) in enumerate(_split(quotable_text(passage)))
            if marker.terms(text) not in self._titles
        ]

    def summarize(
        self, best: Sequence[Sentence], others: Sequence[Sentence] = ()
    ) -> list[Fragment]:
        """From the sentences of the best passage; `others` only for words that it lacks."""
        if not best:
            return []
        chosen = [max(best, key=lambda sentence: (sentence.worth(), sentence.is_prose))]
        shown = set(chosen[0].found)
        for pool in (best, others):
            second = max(pool, key=lambda sentence: sentence.worth(shown), default=None)
            if second and second.worth(shown) and len(chosen) == 1:
                chosen += [second] if self._fit(chosen[0], second) else []
        room = self._length - sum(_size(sentence.text) for sentence in chosen)
        for sentence in best[best.index(chosen[0]) + 1 :]:
            if sentence not in chosen:
                if (room := room - _size(sentence.text)) < 0:
                    break
                chosen.append(sentence)
        return self._joined(sorted(chosen, key=lambda sentence: sentence.place))

    def _fit(self, *sentences: Sentence) -> bool:
        """Those that must be cut in any case can share the room."""
        most, sizes = self._length * _OVERRUN, [_size(each.text) for each in sentences]
        return sum(self._length / 2 if size > most else size for size in sizes) <= most

    def _joined(self, chosen: list[Sentence]) -> list[Fragment]:
        fragments: list[Fragment] = []
        for before, sentence in zip([None, *chosen], chosen, strict=False):
            start, end = self._window(sentence.text, self._length // len(chosen))
            if fragments[-1:] != [_GAP] and (start or before):
                fragments.append(_between(before, sentence) if before and not start else _GAP)
            fragments += self._marked(sentence.text[start:end].strip())
            fragments += [_GAP] if end < len(sentence.text) else []
        return fragments

    def _window(self, text: str, room: int) -> tuple[int, int]:
        """The whole text, or else the stretch that has the most of the query."""
        if (size := _size(text)) <= self._length * _OVERRUN:
            return 0, len(text)
        width, context = (n * len(text) // size for n in (room, min(self._context, room // 2)))
        windows = []
        for start, end in self._marker.spans(text)[:20] or [(0, 0)]:
            first = max(0, min(start - context, len(text) - width))
            last = max(first + width, end)
            # To the nearest spaces, in a script that has them.
            first = text.find(" ", first - 1, min(start, first + 30)) + 1 or first if first else 0
            space = text.find(" ", last, last + 30)
            windows.append(
                (first, space if space >= 0 else len(text) if last + 30 > len(text) else last)
            )
        return max(windows, key=lambda w: sum(self._marker.weigh(text[w[0] : w[1]]).values()))


def _between(first: Sentence, second: Sentence) -> Fragment:
    if second.place != (first.place[0], first.place[1] + 1):
        return _GAP
    goes_on = first.line == second.line or first.text.endswith((":", ","))
    return _DOT if not goes_on and (_is_item(first.line) or _is_item(second.line)) else _SPACE


def _is_item(line: str) -> bool:
    """A table's row, or a short line of a list or of code. Only a line break sets it off."""
    return CELL_BREAK in line or (_size(line) <= _ITEM_BYTES and not _ENDS_CLAUSE.search(line))


def _split(text: str) -> Iterator[tuple[str, str]]:
    """Each sentence, with its line."""
    for line in text.split("\n"):
        line = " ".join(line.split())
        # Most lines of code and of lists have no stop inside, and ruling that out is quick.
        is_whole = line.isascii() and not _INNER_STOP.search(line)
        yield from ((part, line) for part in ([line] if is_whole else _BREAK.split(line)) if part)


def _is_prose(text: str) -> bool:
    return _size(text) > 20 and _ENDS_SENTENCE.search(text[-4:]) is not None


def _size(text: str) -> int:
    return len(text.encode())
