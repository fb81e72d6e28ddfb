import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_diabetes, load_digits

from lowdim import Chi2Selector, CorrelationSelector
from lowdim._core.target import Target
from lowdim._core.types import silent
from lowdim._findings.selection import describe_selection


def describe(selector, X, y, names):
    selector._fit_rows(X, y, names, silent)
    task = "regress" if y is not None and y.dtype == float else "classify"
    target = None if y is None else Target("outcome", task, [])
    return describe_selection(selector, X, y, names, target)


@pytest.mark.parametrize("method", ["pearson", "spearman", "kendall"])
def test_the_heat_map_holds_the_leading_features_and_a_numeric_target(method):
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    found = describe(CorrelationSelector(k=3, method=method), X.values, y.values, list(X))
    expected = X.assign(outcome=y)[found.correlation_names].corr(method)
    assert found.correlation_names[-1] == "outcome"
    np.testing.assert_allclose(found.correlations, expected, atol=1e-12)


def test_each_feature_gets_its_own_reason():
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    X = X.assign(flat=1.0)
    selector = CorrelationSelector(0.2, k=4, max_collinearity=0.6)
    found = describe(selector, X.values, y.values, list(X))
    reasons = {verdict.name: verdict.reason for verdict in found.verdicts}
    assert [verdict.name for verdict in found.verdicts if verdict.kept] == ["bmi", "s5", "bp", "s3"]
    assert (found.verdicts[3].name, found.verdicts[3].dropped_for) == ("s4", "s5")
    assert reasons["s4"] == "Repeats s5: they correlate at 0.618."
    assert reasons["s6"] == "Not among the 4 most relevant."
    assert reasons["age"] == "Misses the threshold of 0.2 by 0.012."
    assert reasons["flat"] == "It is constant."


@pytest.mark.parametrize(
    ("selector", "with_target", "measure"),
    [
        (Chi2Selector(5), True, "chi-squared"),
        (CorrelationSelector(k=5), True, "correlation ratio"),
        (CorrelationSelector(), False, "Pearson correlation"),
    ],
)
def test_kept_features_lead_a_heat_map_of_bounded_size(selector, with_target, measure):
    X, y = load_digits(return_X_y=True)
    names = [f"pixel{i}" for i in range(64)]
    found = describe(selector, sparse.csr_array(X), y if with_target else None, names)
    assert found.measure == measure
    assert found.correlations.shape == (30, 30)
    kept = [each.name for each in found.verdicts if each.kept][:30]
    assert found.correlation_names[: len(kept)] == kept
    assert found.verdicts[-1].reason == "It is constant."
