from functools import reduce

import numpy as np
import pytest
from scipy import sparse

from lowdim._linalg.classes import ClassMoments
from lowdim._linalg.moments import Moments, column_scatter

CUTS = [0, 1, 1, 40, 170]


@pytest.fixture
def X():
    rng = np.random.default_rng(0)
    columns = [rng.normal(1e7, 1, 300), np.full(300, 0.1), rng.poisson(0.3, 300), np.arange(300)]
    return np.column_stack(columns)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_uneven_and_empty_blocks_merge_to_the_whole(X, form):
    merged = reduce(Moments.merge, (Moments.of(form(block)) for block in np.split(X, CUTS)))
    assert merged.count == 300
    np.testing.assert_allclose(merged.mean, X.mean(axis=0), rtol=1e-13)
    np.testing.assert_allclose(merged.scatter / (merged.count - 1), np.cov(X.T), atol=1e-7)
    assert not merged.scatter[1].any()
    np.testing.assert_allclose(column_scatter(form(X))[1], 300 * X.var(axis=0), atol=1e-6)


def test_blocks_that_lack_classes_merge_to_the_whole(X):
    y = np.repeat(["c", "a", "bb"], 100)
    blocks = map(ClassMoments.of, np.split(X, CUTS), np.split(y, CUTS))
    merged = reduce(ClassMoments.merge, blocks)
    groups = [X[y == name] for name in merged.classes]
    assert list(merged.classes) == ["a", "bb", "c"]
    np.testing.assert_allclose(merged.means, [group.mean(axis=0) for group in groups])
    np.testing.assert_allclose(merged.within, sum(99 * np.cov(g.T) for g in groups), atol=1e-5)
