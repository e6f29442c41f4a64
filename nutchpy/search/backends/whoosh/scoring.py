"""Evaluates plans on a Whoosh segment.

Whoosh's own matchers step through a tree of Python objects for each document. Sets and dicts of
whole posting lists give the same answers many times sooner.
"""

from bisect import bisect_right
from functools import lru_cache

from nutchpy.search.backends.whoosh.postings import decode_positions
from nutchpy.search.backends.whoosh.schema import length_column
from nutchpy.search.backends.whoosh.segment import SegmentReader
from nutchpy.search.query.plan import K1, All, B, Best, OneOf, Plan, Terms

Scores = dict[int, float]


class Evaluation:
    """Scores plans in one segment."""

    def __init__(self, part: SegmentReader, average_lengths: dict[str, float]) -> None:
        self._part = part
        self._averages = average_lengths
        self._postings: dict[tuple[str, str], dict[int, bytes]] = {}
        self._positions = lru_cache(maxsize=8192)(decode_positions)

    def scores(self, plan: Plan, among: Scores | None = None) -> Scores:
        match plan:
            case Terms():
                return self._terms(plan, among)
            case OneOf(name, terms, weight):
                found = set[int]().union(*(self._read(name, term) for term in terms))
                return dict.fromkeys(found if among is None else found & among.keys(), weight)
            case Best():
                return self._best(plan, among)
            case All():
                return self._all(plan, among)

    def _read(self, name: str, term: str) -> dict[int, bytes]:
        if (name, term) not in self._postings:
            self._postings[name, term] = self._part.postings(name, term)
        return self._postings[name, term]

    def _all(self, plan: All, among: Scores | None) -> Scores:
        total = self.scores(plan.required[0], among)
        for part in plan.required[1:]:
            if total:
                total = {n: total[n] + score for n, score in self.scores(part, total).items()}
        for part in plan.excluded if total else ():
            for number in self.scores(part, total):
                del total[number]
        for part in plan.optional if total else ():
            for number, score in self.scores(part, total).items():
                total[number] += score
        return total

    def _best(self, plan: Best, among: Scores | None) -> Scores:
        found = sorted((self.scores(part, among) for part in plan.parts), key=len)
        best = found.pop() if found else {}
        rest: Scores = {}
        for scores in found:
            for number, score in scores.items():
                so_far = best.get(number, 0.0)
                best[number] = max(so_far, score)
                rest[number] = rest.get(number, 0.0) + min(so_far, score)
        for number, score in rest.items():
            best[number] += plan.tie * score
        return best

    def _terms(self, plan: Terms, among: Scores | None) -> Scores:
        lists = []
        numbers = None if among is None else set(among)
        for term in plan.terms:
            lists.append(self._read(plan.field, term))
            numbers = set(lists[-1]) if numbers is None else lists[-1].keys() & numbers
            if not numbers:
                return {}
        assert numbers
        if len(lists) == 1:
            # Encoded positions begin with their number.
            counts = {n: int.from_bytes(lists[0][n][:4]) for n in numbers}
        else:
            decode = self._positions
            counts = {
                n: count
                for n in numbers
                if (count := _occurrences([decode(each[n]) for each in lists], plan.slop))
            }
        weight = plan.weight * (K1 + 1)
        lengths, base = self._part.column(length_column(plan.field)), K1 * (1 - B)
        slope = K1 * B / self._averages[plan.field]
        return {n: weight * f / (f + base + slope * lengths[n]) for n, f in counts.items()}


def _occurrences(positions: list[list[int]], slop: int) -> int:
    """How often the terms stand in order with at most `slop` others between them."""
    if not slop:
        starts = set(positions[0])
        for distance, following in enumerate(positions[1:], 1):
            starts = starts.intersection([position - distance for position in following])
        return len(starts)
    # The least slop used to reach each position of the latest term.
    reached = dict.fromkeys(positions[0], 0)
    for following in positions[1:]:
        ends = {}
        for position, used in reached.items():
            at = bisect_right(following, position)
            if at < len(following) and (gaps := used + following[at] - position - 1) <= slop:
                ends[following[at]] = gaps
        reached = ends
    return len(reached)
