import numpy as np
import pytest

from nutchpy.content.network import Network


@pytest.mark.parametrize("cases", [0, 1, 32, 33, 100])
def test_batches_give_what_one_product_does(cases):
    rng = np.random.default_rng(cases)
    hidden, out = rng.normal(size=(6, 4)), rng.normal(size=5)
    features = rng.normal(size=(5, cases)).astype(np.float32)
    scores = np.maximum(features.T @ hidden[:-1] + hidden[-1], 0) @ out[:-1] + out[-1]
    chances = Network({"hidden": hidden.tolist(), "out": out.tolist()}).chances(features)
    assert chances.tolist() == pytest.approx((1 / (1 + np.exp(-scores))).tolist(), abs=1e-5)
