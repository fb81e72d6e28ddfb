import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine

from lowdim import LDA, PCA, CorrelationSelector, InputError, TruncatedSVD

WINE = load_wine(as_frame=True)
ESTIMATORS = [PCA(0.999, whiten=True), TruncatedSVD(3), LDA(), CorrelationSelector(k=4)]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_dask_arrays_give_the_in_memory_result_lazily(estimator):
    X, y = WINE.data.to_numpy(), WINE.target.to_numpy()
    lazy = clone(estimator).fit_transform(da.from_array(X, (50, 5)), da.from_array(y, 70))
    assert dask.is_dask_collection(lazy)
    np.testing.assert_allclose(lazy.compute(), clone(estimator).fit_transform(X, y), atol=1e-8)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@pytest.mark.parametrize("target", ["text", "in memory"])
def test_dask_frames_with_an_empty_partition_do_too(estimator, target):
    frame = WINE.data.assign(kind=WINE.target.map(dict(enumerate("abc"))), row=range(178))
    lazy = dd.from_pandas(frame, npartitions=5)
    frame, lazy = frame[frame.row >= 40], lazy[lazy.row >= 40]
    columns = list(WINE.data.columns)
    fitted = clone(estimator).fit(lazy[columns], lazy.kind if target == "text" else frame.kind)
    expected = clone(estimator).fit_transform(frame[columns], frame.kind)
    assert list(fitted.feature_names_in_) == columns
    np.testing.assert_allclose(fitted.transform(lazy[columns]).compute(), expected, atol=1e-8)


@pytest.mark.parametrize("y", [None, WINE.data.pop("hue").to_numpy()], ids=["none", "amounts"])
def test_correlation_takes_amounts_or_no_target(y):
    X = WINE.data.to_numpy()
    lazy, eager = CorrelationSelector(k=4).fit(da.from_array(X, 50), y), CorrelationSelector(k=4)
    np.testing.assert_array_equal(lazy.support_, eager.fit(X, y).support_)


def test_bad_collections_are_explained():
    X = WINE.data.to_numpy(copy=True)
    with pytest.raises(InputError, match="178 rows but y has 10"):
        LDA().fit(da.from_array(X, 50), np.arange(10) % 2)
    with pytest.raises(InputError, match="missing"):
        LDA().fit(da.from_array(X, 50), np.where(WINE.target == 2, np.nan, WINE.target))
    X[170, 2] = np.nan
    with pytest.raises(InputError, match="NaN"):
        PCA().fit(da.from_array(X, 50))
