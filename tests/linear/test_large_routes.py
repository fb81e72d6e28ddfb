"""The solvers of large input, on small input: float32 products, compiled kernels and tiles."""

from functools import cache

import numpy as np
import pytest
from scipy import sparse

from lowdim import PCA, TruncatedSVD, reduce
from lowdim._blocks.threads import threads
from lowdim._core.types import silent
from lowdim._estimators import pca as pca_module
from lowdim._linalg import centred, eigen, gram, moments, principal, project, single

SHAPES = pytest.mark.parametrize("shape", [(403, 251), (251, 403)], ids=["tall", "wide"])


@pytest.fixture(params=["iterated", "iterated on a copy", "formed"])
def route(request, monkeypatch):
    limits = [
        (eigen, {"_DIRECT_SIZE": 10, "_ITERATED_PART": 4}),
        (moments, {"_SINGLE_PRECISION_WORK": 0, "TILED_WIDTH": 10, "_PANEL": 100}),
        (centred, {"TILED_WIDTH": 10}),
        (gram, {"_CHUNK_ROWS": 150, "_TILE": 100, "_COMPILED_PAIRS": 0}),
        (project, {"_PANEL": 100, "_COMPILED_WEIGHTS": 0}),
        (principal, {"_SMALL_SVD_WORK": 0}),
    ]
    if request.param != "formed":
        names = "_FORMED_DENSE _FORMED_SPARSE _FORMED_ROWS _COMPILED_DENSE _COMPILED_SPARSE"
        limits += [
            (principal, {**dict.fromkeys(names.split(), 0), "_ROWS_PER_AXIS": 1}),
            (principal, {"_FORMED_NOISY_ROWS": 0}),
            (single, {"_TILE_ROWS": 100, "_TILE_COLUMNS": 170, "_CELLS_PER_TASK": 1}),
        ]
    if request.param == "iterated on a copy":
        limits.append((principal, {"_COMPILED_DENSE": np.inf}))
    for module, values in limits:
        for name, value in values.items():
            monkeypatch.setattr(module, name, value)


@cache
def orthonormal(side):
    return np.linalg.qr(np.random.default_rng(side).normal(size=(side, 240))).Q


def with_spectrum(shape, deviations):
    left, right = (orthonormal(side)[:, : len(deviations)] for side in shape)
    return ((left - left.mean(axis=0)) * deviations) @ right.T


def decaying(shape):
    return with_spectrum(shape, np.arange(1, 241) ** -0.7)


def exact(X, k, centre=True):
    X = X.toarray().astype(float) if sparse.issparse(X) else X.astype(float)
    left, values, _ = np.linalg.svd(X - centre * X.mean(axis=0), full_matrices=False)
    return values[:k], (left * values)[:, :k]


FORMS = {
    "float32": lambda X: X.astype("f4"),
    "far from zero": lambda X: (X + 100).astype("f4"),
    "float64, farther": lambda X: X + 1e6,
    "by columns": lambda X: np.asfortranarray(X + 100, "f4"),
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "bytes": lambda X: (X * 3000 + 128).clip(0, 255).astype("u1"),
    "integers": lambda X: (X * 1e4 + 1e9).astype(int),
    "huge": lambda X: (X * 1e25).astype("f4"),
    "tiny": lambda X: (X * 1e-25).astype("f4"),
    "sparse": lambda X: sparse.csr_array(np.where(X > 0.002, X, 0).astype("f4")),
    "sparse and full": lambda X: sparse.csr_array(
        np.where(X > 0.002, X, 0) + 1e5 * (np.arange(X.shape[1]) < 3)
    ),
}


@SHAPES
@pytest.mark.parametrize("form", FORMS)
def test_any_form_of_input_gives_the_svd(route, shape, form):
    X = FORMS[form](decaying(shape))
    values, scores = exact(X, 20)
    pca = PCA(20).fit(X)
    np.testing.assert_allclose(pca.singular_values_, values, rtol=5e-6)
    ours = pca.transform(X) / values
    signs = np.sign((ours * scores).sum(axis=0))
    np.testing.assert_allclose(ours * signs, scores / values, atol=1e-4)


@SHAPES
@pytest.mark.parametrize("form", ["float32", "far from zero", "sparse"])
def test_the_truncated_svd_does_not_centre(route, shape, form):
    X = FORMS[form](decaying(shape))
    values, _ = exact(X, 6, centre=False)
    np.testing.assert_allclose(TruncatedSVD(6).fit(X).singular_values_, values, rtol=1e-5)


@SHAPES
@pytest.mark.parametrize("faintest", [1.2e-2, 4e-3, 1e-5])
def test_axes_too_faint_for_float32_are_found_in_float64(route, shape, faintest):
    X = with_spectrum(shape, [1, 0.5, *np.linspace(faintest, faintest / 2, 200)]).astype("f4")
    np.testing.assert_allclose(PCA(8).fit(X).singular_values_, exact(X, 8)[0], rtol=2e-5)


@SHAPES
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])
@pytest.mark.parametrize("method", [PCA, TruncatedSVD])
def test_columns_of_dates_and_prices_hide_no_axis_of_the_counts(route, shape, form, method):
    rng = np.random.default_rng(0)
    X = rng.poisson(0.05, shape).astype(float)
    X[:, 1], X[:, 2] = 1.7e9 + 86_400 * np.arange(len(X)), 1e4 * rng.random(len(X))
    values, model = exact(X, 8, centre=method is PCA)[0], method(8).fit(form(X))
    np.testing.assert_allclose(model.singular_values_, values, rtol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(model.transform(form(X)), axis=0), values, rtol=1e-5)


@SHAPES
def test_large_offsets_hide_no_axis_of_the_truncated_svd(shape):
    X = decaying(shape) + np.linspace(1e5, 2e5, shape[1])
    values = exact(X, 8, centre=False)[0]
    np.testing.assert_allclose(TruncatedSVD(8).fit(X).singular_values_, values, rtol=1e-5)


@SHAPES
def test_more_copies_of_an_eigenvalue_than_a_block_has_vectors(route, shape):
    X = with_spectrum(shape, [*[1] * 25, *0.5 * 0.9 ** np.arange(100)])
    np.testing.assert_allclose(PCA(28).fit(X).singular_values_, exact(X, 28)[0], rtol=1e-5)


@SHAPES
def test_fewer_dimensions_than_components(route, shape):
    pca = PCA(20).fit(with_spectrum(shape, [3, 2, 1]))
    np.testing.assert_allclose(pca.components_ @ pca.components_.T, np.eye(20), atol=1e-9)
    assert pca._flat_count == 17


@SHAPES
@pytest.mark.parametrize("share", [0.3, 0.85, 0.99])
def test_a_share_of_the_variance(route, shape, share):
    X = decaying(shape).astype("f4")
    squares = exact(X, 240)[0] ** 2
    assert PCA(share).fit(X).n_components_ == (squares.cumsum() < share * squares.sum()).sum() + 1


@SHAPES
@pytest.mark.parametrize("form", ["float32", "sparse"])
def test_no_result_depends_on_the_threads_or_the_batch(route, shape, form):
    X = FORMS[form](decaying(shape))
    with threads(1):
        scores = PCA(20).fit_transform(X)
    with threads(3):
        pca = PCA(20).fit(X)
    batches = [pca.transform(X[rows]) for rows in (slice(1), slice(1, 38), slice(38, None))]
    np.testing.assert_array_equal(np.vstack(batches), scores)


def test_a_blas_that_rounds_by_position_gets_one_row_at_a_time(monkeypatch):
    X = decaying((300, 250))
    pca = PCA(5).fit(X)
    together = pca.transform(X)
    monkeypatch.setattr(project, "_rounds_alike", lambda *_: False)
    np.testing.assert_allclose(pca.transform(X), together, atol=1e-14)
    np.testing.assert_array_equal(pca.transform(X[7:9]), pca.transform(X)[7:9])


@SHAPES
def test_only_the_default_share_is_capped_on_a_large_table(route, shape, monkeypatch):
    monkeypatch.setattr(pca_module, "_LARGE_SIDE", 200)
    monkeypatch.setattr(pca_module, "_DEFAULT_CAP", 20)
    X = decaying(shape)
    capped, asked = (reduce(X, scale="none", **size) for size in ({}, {"k": 0.9}))
    assert capped.reduced.shape[1] == 20 < asked.reduced.shape[1]
    assert "fewer-components" in {note.code for note in capped.notes}
    assert "fewer-components" not in {note.code for note in asked.notes}
    few = reduce(with_spectrum(shape, [2, 1, 0.1]), scale="none")
    assert few.reduced.shape[1] == 2
    assert "fewer-components" not in {note.code for note in few.notes}


@pytest.mark.parametrize("is_wide", [False, True])
def test_long_sums_of_equal_sparse_cells_keep_their_digits(is_wide):
    weights = np.arange(1, 1601) ** -1.5
    levels = np.random.default_rng(0).choice(1600, 300_000, p=weights / weights.sum())
    X = sparse.csr_array((np.ones(len(levels)), levels, np.arange(len(levels) + 1)))
    svd = TruncatedSVD(5, random_state=0).fit(X.T.tocsr() if is_wide else X)
    np.testing.assert_allclose(svd.singular_values_**2, np.bincount(levels)[:5], rtol=1e-5)


def test_the_product_with_a_long_sparse_row_keeps_its_digits():
    X = sparse.csr_array(np.full((1, 300_000), 0.1, "f4"))
    rows = single.SingleRows(X, np.zeros(X.shape[1]), 3000.0, is_centred=False)
    np.testing.assert_allclose(rows.scatter_times(np.ones((1, 1))), 1, rtol=1e-5)


@pytest.mark.parametrize("dtype, tiny", [("f4", 1e-24), ("f8", 1e-162)])
@pytest.mark.parametrize("rows", [slice(None), slice(1, None, 2)], ids=["all", "unsampled"])
def test_columns_whose_squares_underflow_spare_the_others(route, rows, dtype, tiny):
    X = np.random.default_rng(0).normal(size=(1024, 20))
    X[:, :10], X[rows, :10] = 0, tiny * X[rows, :10]
    X = X.astype(dtype)
    values = TruncatedSVD(12).fit(X).singular_values_
    np.testing.assert_allclose(values[:10], exact(X, 10, centre=False)[0], rtol=1e-5)


@SHAPES
def test_a_constant_column_does_not_hide_that_the_others_are_tiny(route, shape):
    X = (decaying(shape) * 1e-21).astype("f4")
    X[:, 0] = 1
    np.testing.assert_allclose(PCA(5).fit(X).singular_values_, exact(X, 5)[0], rtol=5e-6)


@pytest.mark.parametrize("one", [np.True_, np.uint8(255), np.float32(0.1)], ids=str)
@pytest.mark.parametrize("foretold", [True, False])
def test_correlated_columns_of_repeated_values_keep_their_digits(one, foretold, monkeypatch):
    if not foretold:
        monkeypatch.setattr(principal, "looks_faint", lambda *_, **__: False)
    rng = np.random.default_rng(0)
    X = ((rng.random((21_000, 1)) < 0.3) ^ (rng.random((21_000, 100)) < 0.005)) * one
    variances = np.linalg.eigvalsh(np.cov(X.astype(float).T))[::-1]
    np.testing.assert_allclose(PCA(50).fit(X).explained_variance_, variances[:50], rtol=1e-5)


@pytest.mark.parametrize(
    "shape, noise, k, work",
    [
        ((3000, 300), 1e-2, None, ["float64"]),
        ((3000, 300), 1e-2, 10, ["float64"]),
        ((3000, 300), 1e-2, 5, ["float32"]),
        ((3000, 300), 2, None, ["float32"]),
        ((1100, 1300), 1e-2, 10, ["float64"]),
        ((1100, 1300), 1e3, 10, ["float32"]),
        ((1100, 1300), 1, 5, ["iteration"]),
    ],
)
def test_a_sample_foretells_the_route_so_the_work_is_done_once(shape, noise, k, work, monkeypatch):
    done = []

    def record(owner, name, describe):
        call = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a: done.append(describe(*a)) or call(*a))

    record(moments, "_shifted_products", lambda _, shift: shift.dtype.name)
    record(centred.CentredRows, "row_products", lambda rows: rows._shift.dtype.name)
    record(principal, "lanczos", lambda *_: "iteration")
    monkeypatch.setattr(principal, "_COMPILED_DENSE", 0)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(shape[0], 5)) @ rng.normal(size=(5, shape[1]))
    PCA(k).fit((X + noise * rng.normal(size=shape)).astype("f4"))
    assert done == work


@pytest.fixture
def narrow_rows_iterate(monkeypatch):
    monkeypatch.setattr(eigen, "_DIRECT_SIZE", 10)
    for name in ("_FORMED_ROWS", "_FORMED_NOISY_ROWS"):
        monkeypatch.setattr(principal, name, 0)


@pytest.mark.parametrize("count, is_copied", [(403, True), (600, False)])
def test_partial_fit_follows_fit_though_the_rows_are_overwritten(
    narrow_rows_iterate, count, is_copied
):
    X = decaying((count + 50, 251))
    first = X[:count].copy()
    pca = PCA(3).fit(first)
    assert (pca._cache_rows is not None) == (pca._cache_moments is None) == is_copied
    first[:] = 0
    pca.partial_fit(X[count:-20]).partial_fit(X[-20:])
    assert pca._cache_rows is None
    np.testing.assert_allclose(pca.singular_values_, exact(X, 3)[0], rtol=1e-9)


@pytest.mark.parametrize("longest, shares", [(251, 251), (250, 3)])
def test_a_workflow_forms_the_moments_only_for_the_scree(
    narrow_rows_iterate, monkeypatch, longest, shares
):
    monkeypatch.setattr(pca_module, "_SCREE_LENGTH", longest)
    X, pca = decaying((403, 251)), PCA(3)
    pca._fit_rows(X, None, (), silent)
    assert pca._cache_rows is None
    assert (pca._cache_moments is None) == (shares == 3)
    assert len(pca._variance_shares(X)) == shares
    np.testing.assert_allclose(
        pca._variance_shares(X), PCA(3).fit(X)._variance_shares(X), atol=1e-6
    )


@pytest.mark.parametrize("shape", [(3000, 300), (300, 3000)], ids=["tall", "wide"])
@pytest.mark.parametrize("is_confirmed", [True, False])
def test_float32_is_kept_just_below_its_floor_if_the_scores_agree(shape, is_confirmed, monkeypatch):
    done, solve = [], principal.leading_eigenpairs
    monkeypatch.setattr(principal, "leading_eigenpairs", lambda *a: done.append(1) or solve(*a))
    monkeypatch.setattr(principal, "looks_faint", lambda *_, **__: False)
    if not is_confirmed:
        monkeypatch.setattr(principal, "_CHECKED_TOLERANCE", 0)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(shape[0], 60)) @ rng.normal(size=(60, shape[1]))
    X = (X + 0.55 * rng.normal(size=shape)).astype("f4")
    np.testing.assert_allclose(PCA(64).fit(X).singular_values_, exact(X, 64)[0], rtol=5e-6)
    assert len(done) == (1 if is_confirmed else 2)
