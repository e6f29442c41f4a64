"""Hits, and their summaries, order, explanations and suggestions."""

from nutchpy.search.results.hits import Explanation, Hit, HitSection, Results

__all__ = ["Explanation", "Hit", "HitSection", "Results"]
