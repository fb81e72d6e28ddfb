"""Few, very wide rows have their distances tabulated, which must change no score."""

import numpy as np
import pytest

from lowdim import quality
from lowdim._findings.faithfulness import measure

RANDOM = np.random.default_rng(0)
NOISE = RANDOM.normal(size=(120, 3)) @ RANDOM.normal(size=(3, 2_100))
NOISE += RANDOM.normal(size=NOISE.shape)
TABLES = {
    "plain": NOISE,
    "far from the origin": NOISE + 1e3,
    "copies and zeros": np.vstack([NOISE[:90], NOISE[:28], np.zeros((2, 2_100))]),
    "flags": (NOISE > 4).astype(np.uint8),
}


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", TABLES)
def test_tabulated_distances_give_the_scores_of_measured_ones(kind, metric):
    X, Y = TABLES[kind], NOISE[:, :2]
    scores = measure(X, Y, metric=metric, is_map=True).scores
    for name in ("trustworthiness", "knn_recall"):
        expected = getattr(quality, name)(X, Y, n_neighbors=10, metric=metric)
        assert scores[name] == pytest.approx(expected, abs=1e-9)
    expected = quality.triplet_accuracy(X, Y, metric=metric)
    assert scores["triplet_accuracy"] == pytest.approx(expected, abs=0.03)
