"""Blending pages that are near in meaning with those that match words.

Nearness is one more part of a page's score, not a second list of hits. So quotes, exclusions,
filters, deletions and paging apply to it, and scores from several searchers still compare.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from nutchpy.search.query.syntax import Query

if TYPE_CHECKING:
    from nutchpy.search.semantic import Meaning, Near

_PAGES = 50
# A page at similarity 1 gains this many times the summed idf of the query's words.
_QUESTION_WEIGHT, _SUBJECT_WEIGHT = 6.0, 2.0
# A page at this similarity gains nothing.
_UNRELATED = 0.2


def near_pages(meaning: "Meaning", query: Query) -> Sequence["Near"]:
    return meaning.nearest(query.prose, _PAGES) if query.prose else ()


def shares(query: Query, near: Sequence["Near"]) -> dict[str, float]:
    """What each URL gains, as a multiple of the summed idf of the query's words.

    A page that has each word once, in one passage, scores about 2 on that scale.
    """
    weight = _QUESTION_WEIGHT if query.is_question else _SUBJECT_WEIGHT
    return {page.url: weight * max(page.similarity - _UNRELATED, 0.01) for page in near}
