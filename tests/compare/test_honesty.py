"""Nothing that is scored has been seen, and luck is not recommended."""

import numpy as np
import polars as pl
import pytest
from notes import codes
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

import lowdim
from lowdim._compare.chance import beats_chance
from lowdim._compare.folds import make_folds, sampling_order
from lowdim._compare.held_out import HeldOut
from lowdim._compare.options import CompareOptions
from lowdim._compare.posing import pose_problem
from lowdim._prepare.preparation import Preparation
from lowdim._tables.options import ReadOptions
from lowdim._tables.read import read_table


def wide_noise(seed, rows=44, columns=600):
    random = np.random.default_rng(seed)
    return random.normal(size=(rows, columns)), random.permutation(np.arange(rows) % 2)


def test_every_method_stays_at_chance_on_wide_noise_where_selecting_first_does_not():
    X, y = wide_noise(0)
    assert cross_val_score(SVC(), SelectKBest(k=20).fit_transform(X, y), y).mean() > 0.9

    result = lowdim.compare(X, labels=y, k=[1, 20])
    methods = {candidate.method for candidate in result.candidates}
    assert methods == {"corr", "chi2", "trees", "pca", "lda", "kpca", "isomap", "tsne", "umap"}
    assert np.mean([one.score for one in result.candidates]) == pytest.approx(0.5, abs=0.08)
    assert result.chance.score == 0.5
    assert result.recommended is None
    assert "no-better-than-chance" in codes(result)


def test_shuffled_classes_get_no_recommendation_whatever_the_seed():
    scores = []
    for seed in range(1, 7):
        X, y = wide_noise(seed)
        result = lowdim.compare(X, labels=y, methods=["corr", "lda"], k=[1, 10], seed=seed)
        assert result.recommended is None
        scores += [candidate.score for candidate in result.candidates]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("seed", range(8))
def test_a_shuffled_amount_gets_no_recommendation(seed):
    X, _ = wide_noise(seed, columns=200)
    y = np.random.default_rng(seed + 100).lognormal(size=len(X))
    assert lowdim.compare(X, labels=y, methods=["corr", "pca"], seed=seed).recommended is None


def test_the_bar_rises_with_the_number_of_candidates():
    y = np.arange(200) % 2
    table = read_table(np.arange(400.0).reshape(200, 2) ** 0.5, ReadOptions(labels=y))
    held_out = HeldOut.of(pose_problem(table, CompareOptions(), 0), 0)
    modest = np.where(np.arange(200) < 72, 1 - y, y)
    guesses = np.random.default_rng(0).integers(2, size=(300, 200))
    assert beats_chance(held_out, modest[None], 0).all()
    assert not beats_chance(held_out, np.vstack([modest, guesses]), 0).any()


class Spy(TransformerMixin, BaseEstimator):
    """Passes on two columns, and lists the rows that it was fitted on and then shown."""

    seen = None

    def fit_transform(self, X, y):
        self.fitted_ = set(X[:, -1])
        return X[:, :2]

    def transform(self, X):
        self.seen.append((self.fitted_, set(X[:, -1])))
        return X[:, :2]


def test_every_row_is_held_out_once_from_preparation_and_reduction(signal, monkeypatch):
    X, y = signal()
    X[:, -1] = np.arange(len(X)) ** 0.5
    prepared, fit = [], Preparation.fit

    def watched_fit(survey, options):
        prepared.append(set(survey.sample.X[:, -1]))
        return fit(survey, options)

    monkeypatch.setattr(Preparation, "fit", watched_fit)
    monkeypatch.setattr(Spy, "seen", [])
    lowdim.compare(X, labels=y, methods=[Spy()], scale="none")

    assert sorted(row for _, shown in Spy.seen for row in shown) == sorted(X[:, -1])
    for fitted, shown in Spy.seen:
        assert not fitted & shown
        assert fitted in prepared


def patients(frame, labels):
    random = np.random.default_rng(0)
    patient = np.repeat(np.arange(24), 5)
    X = random.normal(size=(24, 12))[patient] + 0.1 * random.normal(size=(120, 12))
    return frame(X, y=(patient % 2).astype(str), patient=labels(patient))


@pytest.mark.parametrize("labels", [lambda p: p * 1.5, lambda p: np.char.add("p", p.astype(str))])
def test_a_group_is_held_out_whole_and_is_no_feature(frame, labels):
    data = patients(frame, labels)
    options = {"target": "y", "methods": ["pca"], "k": 8, "encode": True}
    assert lowdim.compare(data.drop("patient"), **options).recommended.score > 0.95

    grouped = lowdim.compare(data, group=" Patient", **options)
    assert grouped.recommended is None
    assert grouped.baseline.k == 12


def test_a_few_groups_that_each_hold_every_class_can_still_beat_chance(frame, signal):
    X, y = signal()
    data = frame(X, y=y, site=np.arange(60) // 20)
    result = lowdim.compare(data, target="y", group="site", methods=["corr"], k=1)
    assert result.recommended.score == 1
    assert len(result.recommended.chosen) == 3


def test_copies_of_a_row_share_its_fold():
    X, y = wide_noise(0, columns=8)
    result = lowdim.compare(np.tile(X, (3, 1)), labels=np.tile(y, 3), methods=["pca"], k=6)
    assert "copies-kept-together" in codes(result)
    assert result.recommended is None


def test_encoded_categories_count_in_telling_copies():
    rng = np.random.default_rng(0)
    data = pl.DataFrame({name: rng.choice(list("abcdef"), 60) for name in "pqrstuvw"})
    data = data.with_columns(y=rng.normal(size=60))
    options = {"target": "y", "methods": ["pca"], "k": 1, "models": ["ols"], "encode": True}
    doubled = lowdim.compare(pl.concat([data, data]), **options)
    assert "copies-kept-together" in codes(doubled) and doubled.recommended is None
    with_equal_ages = lowdim.compare(data.with_columns(age=rng.integers(20, 70, 60)), **options)
    assert "copies-kept-together" not in codes(with_equal_ages)


def test_folds_are_shuffled_and_stratified_and_search_their_training_rows_alone():
    y = np.repeat([0, 1], [80, 20])
    for fold in make_folds(y, None, 0):
        assert np.bincount(y[fold.test]).tolist() == [16, 4]
        assert np.ptp(fold.test[y[fold.test] == 0]) > 16
        assert sorted([*fold.train, *fold.test]) == list(range(100))
        assert fold.searches
        for fitted, checked in fold.searches:
            assert sorted([*fitted, *checked]) == list(range(80))


def test_the_search_splits_no_group():
    groups = np.arange(120) // 4
    for fold in make_folds(np.arange(120) % 2, groups, 0):
        assert fold.searches
        for fitted, checked in fold.searches:
            assert not set(groups[fold.train[fitted]]) & set(groups[fold.train[checked]])


def test_a_sample_is_stratified_and_keeps_a_rare_class():
    y = np.repeat([0, 1, 2], [6_000, 3_000, 8])
    assert np.bincount(y[sampling_order(y, 0)[:308]]) == pytest.approx([200, 100, 8], abs=1)
