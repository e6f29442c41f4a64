"""Blending pages that are near in meaning with those that match words.

Nearness is one more part of a page's score, not a second list of hits. So quotes, exclusions,
filters, deletions and paging apply to it, and scores from several searchers still compare.
"""

import heapq
from collections.abc import Sequence

from nutchpy.search.query.plan import Statistics
from nutchpy.search.query.syntax import Query
from nutchpy.search.query.translate import plain_words
from nutchpy.search.semantic import Near

NEAR_PAGES = 50
# The nearest page gains this many times the summed idf of the query's words. A page that has each
# word once, in one passage, scores about 2 on that scale.
_QUESTION_WEIGHT, _SUBJECT_WEIGHT = 3.0, 1.0
# No page has all the words of a long question, so the gain is that for this many of them.
_MOST_WORDS = 6
# Models differ in how similar they find unrelated texts, so similarity counts from the best down.
_RANGE = 0.3


def shares(query: Query, near: Sequence[Near], statistics: Statistics) -> dict[str, float]:
    """What each URL gains, as a multiple of the summed idf of the query's words."""
    if not (nearest := heapq.nlargest(NEAR_PAGES, statistics.similarities)):
        return {}
    weight = _QUESTION_WEIGHT if query.is_question else _SUBJECT_WEIGHT
    weight *= _MOST_WORDS / max(len(plain_words(query)), _MOST_WORDS)
    return {
        page.url: weight * max(1 - (nearest[0] - page.similarity) / _RANGE, 0.01)
        for page in near
        if page.similarity >= nearest[-1]
    }
