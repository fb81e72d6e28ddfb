import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.utils import estimator_checks

from lowdim import Chi2Selector, CorrelationSelector, Isomap, KernelPCA
from lowdim._core.notes import Note

ESTIMATORS = [
    CorrelationSelector(),
    Chi2Selector(2),
    KernelPCA(),
    KernelPCA(2, kernel="rbf", n_landmarks=12, random_state=0),
    Isomap(),
    Isomap(n_landmarks=12, random_state=0),
]


@estimator_checks.parametrize_with_checks(ESTIMATORS)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
    ],
)
def test_data_frames_and_feature_names(estimator, check):
    check(type(estimator).__name__, estimator)


def is_plain(value):
    if isinstance(value, dict):
        return is_plain(list(value.items()))
    if isinstance(value, list | tuple):
        return all(map(is_plain, value))
    plain = int | float | str | np.ndarray | np.generic | sparse.csr_array | Note | None
    return isinstance(value, plain)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_plain_state_alone_reproduces_the_transform(estimator):
    X, y = load_wine(return_X_y=True)
    fitted, restored = clone(estimator).fit(X, y), clone(estimator)
    state = {name: value for name, value in vars(fitted).items() if not name.startswith("_cache")}
    assert is_plain(state)
    vars(restored).update(state)
    np.testing.assert_array_equal(restored.transform(X), fitted.transform(X))
