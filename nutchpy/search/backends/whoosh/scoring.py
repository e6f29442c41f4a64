"""Evaluates plans on a Whoosh segment.

Whoosh's own matchers step through a tree of Python objects for each document. Sets and dicts of
whole posting lists give the same answers many times sooner.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Set
from functools import lru_cache

from nutchpy.search.backends.whoosh.postings import decode_passages, decode_positions
from nutchpy.search.backends.whoosh.segment import SegmentReader
from nutchpy.search.query.plan import K1, All, B, Best, Close, InPassage, OneOf, Plan, Prefer, Terms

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
            case Close():
                return self._close(plan, among)
            case InPassage():
                return self._in_passage(plan, among)
            case Prefer(inner, condition, otherwise):
                scores = self.scores(inner, among)
                met = self.scores(condition, scores)
                return {n: s if n in met else s * otherwise for n, s in scores.items()}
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
        rest: Scores = defaultdict(float)
        for scores in found:
            for number, score in scores.items():
                if (so_far := best.get(number, 0.0)) <= score:
                    best[number], score = score, so_far
                rest[number] += score
        for number, score in rest.items():
            best[number] += plan.tie * score
        return best

    def _with_all(self, name: str, terms: tuple[str, ...], among: Scores | None) -> set[int]:
        numbers: Set[int] | None = None if among is None else among.keys()
        found: set[int] = set()
        for term in dict.fromkeys(terms):
            postings = self._read(name, term).keys()
            if not (found := set(postings) if numbers is None else postings & numbers):
                break
            numbers = found
        return found

    def _terms(self, plan: Terms, among: Scores | None) -> Scores:
        if not (numbers := self._with_all(plan.field, plan.terms, among)):
            return {}
        lists = [self._read(plan.field, term) for term in plan.terms]
        if len(lists) == 1:
            # Encoded positions begin with their number.
            counts = {n: int.from_bytes(lists[0][n][:4]) for n in numbers}
        else:
            counts = {n: count for n in numbers if (count := self._occurrences(lists, n))}
        weight = plan.weight * (K1 + 1)
        lengths, base = self._part.lengths(plan.field), K1 * (1 - B)
        slope = K1 * B / self._averages[plan.field]
        return {n: weight * f / (f + base + slope * lengths[n]) for n, f in counts.items()}

    def _occurrences(self, lists: list[dict[int, bytes]], number: int) -> int:
        ends = self._positions(lists[0][number])
        for postings in lists[1:]:
            following = self._positions(postings[number])
            if not (ends := list({end + 1 for end in ends}.intersection(following))):
                break
        return len(ends)

    def _close(self, plan: Close, among: Scores | None) -> Scores:
        found = {}
        for number in self._with_all(plan.field, plan.terms, among):
            first, second = (self._positions(self._read(plan.field, t)[number]) for t in plan.terms)
            for position in first:
                at = bisect_left(second, position + 1 - plan.slop)
                if at < len(second) and second[at] <= position + 1 + plan.slop:
                    found[number] = plan.weight
                    break
        return found

    def _in_passage(self, plan: InPassage, among: Scores | None) -> Scores:
        found: dict[int, list[tuple[bytes, float]]] = defaultdict(list)
        for term, weight in plan.weights if self._part.has_passages else ():
            postings = self._read("content", term)
            for number in postings if among is None else postings.keys() & among.keys():
                found[number].append((postings[number], weight))
        return {
            n: _heaviest(terms) if len(terms) > 1 else terms[0][1] for n, terms in found.items()
        }


def _heaviest(terms: list[tuple[bytes, float]]) -> float:
    """The most that one passage weighs, given each term's posting and weight."""
    # For each set of passages that have some terms in common, the most that those weigh.
    shared = {-1: 0.0}
    for posting, weight in terms:
        mask = decode_passages(posting)
        for passages, so_far in list(shared.items()):
            if (both := passages & mask) and shared.get(both, 0.0) < so_far + weight:
                shared[both] = so_far + weight
    return max(shared.values())
