"""`device="cuda"` as a user meets it."""

import gc
import pickle
import sys

import numpy as np
import pytest
import tsne_reference as reference
from scipy import sparse
from sklearn.datasets import load_digits

import lowdim
from lowdim import PCA, TSNE, InputError
from lowdim._linalg import cuda as linear

DIGITS = load_digits().data[:500] + np.random.default_rng(0).normal(0, 0.01, (500, 64))
ESTIMATORS = [TSNE(perplexity=5, max_iter=20, device="cuda"), PCA(2, device="cuda")]


@pytest.fixture(scope="module")
def digits_affinities():
    return reference.affinities(DIGITS, 30, 91)


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_a_map_is_as_good_as_the_cpus(cp, digits_affinities, dimensions):
    P, sigmas = digits_affinities
    on_gpu = TSNE(dimensions, random_state=0, device="cuda").fit(DIGITS)
    on_cpu = TSNE(dimensions, random_state=0).fit(DIGITS)
    divergence = reference.divergence(P, on_gpu.embedding_)
    # Maps of so few rows differ by a few percent from seed to seed.
    assert divergence < 1.04 * reference.divergence(P, on_cpu.embedding_)
    assert on_gpu.kl_divergence_ == pytest.approx(divergence, abs=0.01)
    np.testing.assert_allclose(on_gpu.sigmas_, sigmas, rtol=1e-3)


def test_an_approximate_search_keeps_the_rows_in_their_order_and_says_so(cp, digits_affinities):
    P, sigmas = digits_affinities
    model = TSNE(search="approximate", max_iter=100, random_state=0, device="cuda").fit(DIGITS)
    assert model.kl_divergence_ == pytest.approx(
        reference.divergence(P, model.embedding_), abs=0.01
    )
    np.testing.assert_allclose(model.sigmas_, sigmas, rtol=0.02)
    assert [note.code for note in model.notes_] == ["approximate-neighbours"]


@pytest.mark.parametrize(("search", "n_notes"), [("auto", 1), ("exact", 0)])
def test_large_input_is_searched_approximately_unless_told(cp, monkeypatch, search, n_notes):
    monkeypatch.setattr("lowdim._neighbors.cuda._EXACT_TERMS", 1000)
    model = TSNE(perplexity=5, search=search, max_iter=1, device="cuda").fit(DIGITS[:50])
    assert len(model.notes_) == n_notes


def test_one_seed_gives_one_map(cp):
    X = np.random.default_rng(0).normal(size=(1500, 5))
    first, again, other = (
        TSNE(max_iter=20, random_state=seed, device="cuda").fit_transform(X) for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_sparse_rows_have_the_cpus_bandwidths(cp, metric):
    X = sparse.random_array((120, 300), density=0.05, rng=0, format="csr")
    on_gpu, on_cpu = (
        TSNE(perplexity=5, metric=metric, max_iter=1, device=device).fit(X)
        for device in ("cuda", "cpu")
    )
    np.testing.assert_allclose(on_gpu.sigmas_, on_cpu.sigmas_, rtol=1e-3)


@pytest.mark.parametrize(
    "X", [np.eye(4), np.ones((40, 3)), np.vstack([DIGITS[:50], DIGITS[:1] + 1e12])]
)
def test_awkward_rows_get_a_finite_map(cp, X):
    model = TSNE(perplexity=1, max_iter=60, device="cuda").fit(X)
    assert model.embedding_.shape == (len(X), 2)
    assert np.isfinite([*model.embedding_.ravel(), model.kl_divergence_]).all()


def test_the_host_reads_only_every_few_dozen_steps(host):
    def reads(n_steps):
        before = host.DeviceArray.reads
        model = TSNE(perplexity=5, max_iter=n_steps, device="cuda").fit(DIGITS[:50])
        assert model.n_iter_ == n_steps
        return host.DeviceArray.reads - before

    assert reads(420) - reads(20) <= 400 / 24


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_fitted_model_needs_no_cupy(cp, monkeypatch, estimator):
    expected = estimator.fit(DIGITS[:50]).transform(DIGITS[50:60])
    monkeypatch.setitem(sys.modules, "cupy", None)
    stored = pickle.dumps(estimator)
    assert b"cupy" not in stored
    assert np.array_equal(pickle.loads(stored).transform(DIGITS[50:60]), expected)


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("n_rows", [30, 500])
@pytest.mark.parametrize("keep", [5, 0.8])
def test_pca_is_the_cpus(cp, monkeypatch, form, n_rows, keep):
    monkeypatch.setattr(linear, "_BLOCK_CELLS", 64 * 77)
    X = DIGITS[:n_rows] + 1e6
    on_gpu, on_cpu = PCA(keep, device="cuda").fit(form(X)), PCA(keep).fit(X)
    for name in "components_", "mean_", "explained_variance_ratio_", "noise_variance_":
        np.testing.assert_allclose(getattr(on_gpu, name), getattr(on_cpu, name), 1e-7, 1e-8)


def test_pca_of_bytes_in_batches(cp):
    X = load_digits().data.astype(np.uint8)
    model = PCA(5, device="cuda").partial_fit(X[:700]).partial_fit(X[700:])
    np.testing.assert_allclose(model.explained_variance_, PCA(5).fit(X).explained_variance_)


@pytest.mark.parametrize("n_rows", [30, 100])
def test_pca_names_a_missing_cell(cp, n_rows):
    X = DIGITS[:n_rows].copy()
    X[3, 4] = np.nan
    with pytest.raises(InputError, match="contains NaN"):
        PCA(2, device="cuda").fit(X)


@pytest.mark.parametrize("estimator", ESTIMATORS)
class TestRefusals:
    def test_no_cupy(self, monkeypatch, estimator):
        monkeypatch.setitem(sys.modules, "cupy", None)
        with pytest.raises(InputError, match=r"needs cupy.*\[cuda13\].*13.*\[cuda\].*12"):
            estimator.fit(DIGITS)

    def test_no_gpu(self, host, monkeypatch, estimator):
        def fail():
            raise RuntimeError("cudaErrorNoDevice")

        monkeypatch.setattr(host.cuda.runtime, "getDeviceCount", fail)
        with pytest.raises(InputError, match=r"No NVIDIA GPU.*cudaErrorNoDevice.*--device cpu"):
            estimator.fit(DIGITS)

    def test_too_little_memory(self, host, monkeypatch, estimator):
        monkeypatch.setattr(host.cuda.runtime, "memGetInfo", lambda: (1000, 8 << 30))
        with pytest.raises(InputError, match=r"needs about .* GB of GPU memory"):
            estimator.fit(DIGITS)

    def test_no_array_is_left_when_the_pool_is_freed(self, host, monkeypatch, estimator):
        def count_arrays():
            return sum(issubclass(type(one), host.DeviceArray) for one in gc.get_objects())

        before, left = count_arrays(), []
        pool = host.get_default_memory_pool()
        monkeypatch.setattr(pool, "free_all_blocks", lambda: left.append(count_arrays()))
        estimator.fit(DIGITS[:100])
        assert left[-1] <= before

    @pytest.mark.parametrize("from_sort", [False, True])
    def test_memory_that_runs_out(self, host, monkeypatch, estimator, from_sort):
        def fail(values):
            raise MemoryError if from_sort else host.cuda.memory.OutOfMemoryError

        monkeypatch.setattr(host, "asarray", fail)
        with pytest.raises(InputError, match="ran out of GPU memory"):
            estimator.fit(DIGITS)


@pytest.mark.parametrize(
    ("estimator", "X"),
    [
        (TSNE(metric="precomputed", device="cuda"), 1 - np.eye(9)),
        (TSNE(metric="chebyshev", device="cuda"), DIGITS),
        (PCA(2, device="cuda"), sparse.eye_array(9000, format="csr")),
    ],
)
def test_what_only_the_cpu_takes_is_refused(estimator, X):
    with pytest.raises(InputError, match="On a GPU, lowdim does not take"):
        estimator.fit(X)


def test_a_dask_array_is_refused():
    blocks = pytest.importorskip("dask.array").from_array(DIGITS)
    with pytest.raises(InputError, match="does not take PCA of Dask"):
        PCA(2, device="cuda").fit(blocks)


def test_a_reduction_saves_a_model_for_any_machine(cp, monkeypatch, tmp_path):
    result = lowdim.reduce(DIGITS[:120], method="tsne", device="cuda")
    result.write(tmp_path / "out")
    expected = result.model.transform(DIGITS[120:130])
    monkeypatch.setitem(sys.modules, "cupy", None)
    placed = lowdim.load(tmp_path / "out" / "model.lowdim").transform(DIGITS[120:130])
    assert np.array_equal(placed, expected)
