"""A small neural network, with one hidden layer, that gives a chance for each of many cases."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# The BLAS library would start threads for a larger product, and they cost more than they save.
_CASES_AT_ONCE = 32


class Network:
    def __init__(self, weights: dict[str, Any]) -> None:
        """`hidden` has a row for each feature; the last row, and the last of `out`, are biases."""
        self._hidden = np.array(weights["hidden"], np.float32).T.copy()
        self._out = np.array(weights["out"], np.float32)

    def chances(self, features: NDArray[np.float32]) -> NDArray[np.float64]:
        """`features` has a column for each case."""
        height, count = features.shape
        padded = np.ones((height + 1, count + -count % _CASES_AT_ONCE), np.float32)
        padded[:height, :count] = features
        batches = padded.reshape(height + 1, -1, _CASES_AT_ONCE).transpose(1, 0, 2)
        scores = self._out[:-1] @ np.maximum(self._hidden @ batches, 0) + self._out[-1]
        return np.asarray(1 / (1 + np.exp(-np.maximum(scores.ravel()[:count], -30), dtype=float)))
