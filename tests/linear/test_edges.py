"""Input on which an estimator could give a plausible wrong answer."""

import numpy as np
import pytest

import lowdim

X, CLASSES = np.random.default_rng(0).normal(size=(90, 5)), np.arange(90) % 3


@pytest.mark.parametrize("name", ["PCA", "TruncatedSVD", "LDA", "KernelPCA", "Isomap", "UMAP"])
def test_masked_cells_are_refused(name):
    model = getattr(lowdim, name)().fit(np.ma.masked_array(X, False), CLASSES)
    with pytest.raises(lowdim.InputError, match="masked"):
        model.transform(np.ma.masked_greater(X, 2))
    with pytest.raises(lowdim.InputError, match="masked"):
        model.fit(np.ma.masked_greater(X, 2), CLASSES)


def test_masked_targets_and_scores_are_refused():
    with pytest.raises(lowdim.InputError, match="masked"):
        lowdim.LDA().fit(X, np.ma.masked_equal(CLASSES, 2))
    for model in lowdim.PCA(5), lowdim.KernelPCA(5, fit_inverse_transform=True):
        with pytest.raises(lowdim.InputError, match="masked"):
            model.fit(X).inverse_transform(np.ma.masked_greater(X, 2))


@pytest.mark.parametrize("method", [lowdim.Isomap, lowdim.KernelPCA])
def test_landmarks_are_the_same_without_a_seed(method):
    first, again = (method(n_components=2, n_landmarks=30).fit_transform(X) for _ in range(2))
    assert np.array_equal(first, again)


@pytest.mark.parametrize("method", [lowdim.Isomap, lowdim.TSNE, lowdim.UMAP])
def test_a_row_without_a_correlation_is_named(method):
    with pytest.raises(lowdim.InputError, match="row 8,"):
        method(metric="correlation").fit(np.insert(X, 7, 3.0, axis=0))


def test_whitening_gives_a_constant_column_no_weight():
    for seed in range(40):
        rows = np.random.default_rng(seed).normal(size=(200, 10))
        rows[:, seed % 10] = 3
        assert not lowdim.PCA(whiten=True).fit(rows).transform(rows + 0.01)[:, -1].any()


def test_the_rounding_of_many_correlated_columns_is_no_variance():
    random = np.random.default_rng(0)
    rows = random.integers(1, 5, (700, 3)) @ random.integers(1, 5, (3, 480))
    (note,) = lowdim.PCA(20).fit(rows).notes_
    assert "span only 3 dimensions" in note.message


def test_whitening_does_not_change_the_score():
    assert lowdim.PCA(3, whiten=True).fit(X).score(X) == lowdim.PCA(3).fit(X).score(X)


@pytest.mark.parametrize("count", [None, 11])
def test_a_model_without_noise_finds_new_rows_impossible(count):
    wide = np.random.default_rng(0).normal(size=(20, 40))
    assert lowdim.PCA(count).fit(wide[:12]).score(wide[12:]) == -np.inf
    assert -1e3 < lowdim.PCA(3).fit(wide[:12]).score(wide[12:]) < 0


def test_a_linear_kernel_rebuilds_the_mean():
    model = lowdim.KernelPCA(fit_inverse_transform=True, alpha=1e-6).fit(X + 100)
    assert model.inverse_transform(model.transform(X + 100)) == pytest.approx(X + 100, abs=1e-3)


def test_a_truncated_svd_keeps_at_most_its_rows():
    model = lowdim.TruncatedSVD(50).fit(X.T)
    assert model.transform(X.T).shape == (5, 5)
    assert [note.code for note in model.notes_] == ["fewer-components"]


def test_lda_names_a_column_that_barely_varies():
    trace = 1e-7 * (np.arange(90) == 3)
    (note,) = lowdim.LDA().fit(np.column_stack([X + CLASSES[:, None], trace]), CLASSES).notes_
    assert (note.code, note.message[:9]) == ("lda-faint-column", "Column 6 ")


def test_exact_tsne_takes_standardised_distances():
    model = lowdim.TSNE(perplexity=5, metric="seuclidean", method="exact", max_iter=1)
    plain = lowdim.TSNE(perplexity=5, method="exact", max_iter=1).fit(X / X.std(axis=0, ddof=1))
    assert model.fit(X * [1, 10, 100, 1, 1]).sigmas_ == pytest.approx(plain.sigmas_, rel=1e-3)
