import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import estimator_checks

from lowdim import LDA, PCA, TruncatedSVD
from lowdim._blocks.threads import threads


@estimator_checks.parametrize_with_checks([PCA(), TruncatedSVD(), LDA()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize("estimator", [PCA(), TruncatedSVD(), LDA()], ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_get_feature_names_out_error,
    ],
)
def test_frames_and_feature_names(estimator, check):
    check(type(estimator).__name__, estimator)


@pytest.mark.parametrize("estimator", [PCA(21, whiten=True), TruncatedSVD(1), LDA()], ids=repr)
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.uint8])
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array])
def test_a_row_is_projected_alike_in_any_batch(estimator, dtype, form):
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 255, size=(300, 67)).astype(dtype)
    fitted = clone(estimator)
    whole = fitted.fit_transform(form(X), np.arange(300) % 7)
    for rows in ([299], rng.permutation(300)[:37], rng.permutation(300)):
        np.testing.assert_array_equal(fitted.transform(form(X[rows])), whole[rows])
    np.testing.assert_array_equal(fitted.transform(form(X.astype(float))), whole)


@pytest.mark.parametrize("estimator", [PCA(10), LDA()], ids=repr)
@pytest.mark.parametrize("shape", [(18_000, 150), (150, 18_000)], ids=["tall", "wide"])
def test_results_do_not_depend_on_the_thread_count(estimator, shape):
    X = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    results = []
    for count in (1, 3):
        with threads(count):
            results.append(clone(estimator).fit_transform(X, np.arange(len(X)) % 3))
    np.testing.assert_array_equal(*results)
