"""Boosted decision trees, evaluated for many cases at once (Lucchese's QuickScorer)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

LEAVES = 16
_CASES_AT_ONCE = 512
# The lowest bit that is not set in each number.
_FIRST_CLEAR = np.bitwise_count((_ := np.arange(1 << LEAVES)) & ~(_ + 1))


class Trees:
    """Each tree is its splits, as (feature, threshold, leaves to its left as bits), and its leaves.

    A feature above the threshold rules out the leaves to the left. The first that remains wins.
    """

    def __init__(self, trees: list[dict[str, Any]]) -> None:
        splits = np.array([tree["splits"] for tree in trees]).T
        self._features = splits[0].astype(np.intp)
        self._thresholds = splits[1].astype(np.float32)[..., None]
        self._ruled_out = splits[2].astype(np.uint16)[..., None]
        self._leaves = np.array([tree["leaves"] for tree in trees]).ravel()
        self._starts = np.arange(len(trees))[:, None] * LEAVES

    def chances(self, features: NDArray[np.float64]) -> NDArray[np.float64]:
        """`features` has a column for each case."""
        scores = []
        for start in range(0, features.shape[1], _CASES_AT_ONCE):
            cases = features[:, start : start + _CASES_AT_ONCE].astype(np.float32)
            out = np.zeros((len(self._starts), cases.shape[1]), np.uint16)
            for rows, limits, bits in zip(
                self._features, self._thresholds, self._ruled_out, strict=True
            ):
                out |= (cases.take(rows, axis=0) > limits) * bits
            scores.append(self._leaves.take(_FIRST_CLEAR.take(out) + self._starts).sum(axis=0))
        chances: NDArray[np.float64] = 1 / (1 + np.exp(-np.concatenate(scores)))
        return chances
