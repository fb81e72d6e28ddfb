import numpy as np
import pytest
from factor_tables import table
from sklearn import decomposition

from lowdim import PCA
from lowdim._findings.components import Decomposition


def describe(X):
    return Decomposition.of(PCA(3).fit(X), X)


def test_loadings_of_standardised_columns_are_their_correlations_with_the_scores():
    X = table()
    X = X / X.std(axis=0, ddof=1)
    found = describe(X)
    expected = np.corrcoef(PCA(3).fit_transform(X).T, X.T)[:3, 3:]
    np.testing.assert_allclose(found.loadings, expected, atol=1e-10)


@pytest.mark.parametrize("shape", [(400, 12), (12, 400)])
def test_the_scree_goes_on_past_the_kept_components(shape):
    X = table(*shape)
    expected = decomposition.PCA().fit(X).explained_variance_ratio_
    np.testing.assert_allclose(describe(X).variance_shares, expected, atol=1e-12)
