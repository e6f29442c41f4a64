"""Ordering and grouping hits by a stored field, alike in one index and over many searchers."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import TypeVar

from nutchpy.model.document import Document
from nutchpy.model.urls import host_of
from nutchpy.search.results.hits import without_bulk

T = TypeVar("T")

SITE = "site"
# Each match's stored fields must be read, so only this many of the best are sorted or grouped.
MAX_ARRANGED = 10_000
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")


def value_of(document: Document, name: str) -> str:
    return host_of(document.id) if name == SITE else without_bulk(document).first(name)


def sort_key(value: str, score: float, reverse: bool) -> tuple[bool, float, str, float]:
    """In either direction, pages without the value come last, and ties go by score."""
    number, text = (float(value), "") if _NUMBER.fullmatch(value) else (float("inf"), value)
    return bool(value) == reverse, number, text.casefold(), score if reverse else -score


def first_of_each(
    items: Iterable[T], group_of: Callable[[T], str], most: int
) -> tuple[list[T], set[str]]:
    """The first `most` of each group, and the groups that had more. Items in no group all stay."""
    kept = []
    shares: Counter[str] = Counter()
    for item in items:
        if group := group_of(item):
            shares[group] += 1
        if shares[group] <= most:
            kept.append(item)
    return kept, {group for group, share in shares.items() if share > most}
