import numpy as np
import pytest
from scipy import sparse

import lowdim
from lowdim import plot

MARKERS = list(range(5, 400, 20))


@pytest.fixture(scope="module")
def counts():
    """Cells of uneven depth. The markers part two types, and many other genes are far louder."""
    random = np.random.default_rng(0)
    means = np.tile(random.lognormal(0, 1.5, 400), (300, 1))
    means[:, MARKERS] = np.where(np.arange(300)[:, None] % 2 == np.arange(20) % 2, 6, 0.1)
    return random.poisson(
        means * random.lognormal(0, 0.4, (300, 1)) * random.gamma(20, 0.05, means.shape)
    )


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_markers_are_kept_and_rows_are_evened_by_all_their_counts(counts, form, tmp_path):
    assert len(set(np.argsort(-counts.var(axis=0))[:20]) & set(MARKERS)) < 10
    result = lowdim.reduce(form(counts), scale="counts", most_variable=20, k=2)
    totals = counts.sum(axis=1, keepdims=True)
    expected = np.log1p(counts / totals * totals.mean())[:, MARKERS]
    prepared = result._record.prepared
    assert sparse.issparse(prepared) == (form is sparse.csr_array)
    np.testing.assert_allclose(sparse.csr_array(prepared).toarray(), expected, rtol=1e-6)
    lowdim.save(result.model, tmp_path / "m")
    model = lowdim.load(tmp_path / "m")
    np.testing.assert_allclose(model.transform(form(counts[:3])), result.reduced[:3], rtol=1e-6)
    rebuilt = model.inverse_transform(result.reduced)
    assert rebuilt[0, 0] == pytest.approx((counts / totals * totals.mean())[:, 0].mean())


def test_clusters_are_marked_by_the_right_names(counts):
    result = lowdim.reduce(counts, scale="counts", most_variable=20, k=2, clusters=2)
    assert set() < set(result.clusters["column"]) <= {f"col{at + 1}" for at in MARKERS}


@pytest.mark.parametrize("level", [0, 8])
def test_logged_and_centred_intensities_go_by_their_variance(level):
    random = np.random.default_rng(0)
    spread = np.where(np.isin(np.arange(400), MARKERS), 0.5, 0.3)
    X = level * random.uniform(0.5, 2, 400) + spread * random.normal(size=(200, 400))
    record = lowdim.reduce(X, most_variable=20, scale="standard", k=2)._record
    assert record.preparation.kept.tolist() == MARKERS
    assert set() < set(record.leading_features) <= set(record.preparation.names)


def test_chosen_pixels_are_drawn_in_their_places():
    result = lowdim.reduce("sample:digits", most_variable=20, k=3, sample=100)
    assert plot.component_images(result).data and plot.reconstructions(result).data
