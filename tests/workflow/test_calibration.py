"""PLS and spectra, from `reduce` and `compare` to predictions for new rows."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.metrics import r2_score
from trade_tables import answers, customers, mixtures

import lowdim
from lowdim import plot
from lowdim._compare.held_out import HeldOut
from lowdim._compare.options import CompareOptions
from lowdim._compare.posing import pose_problem
from lowdim._compare.pretreatments import choose_pretreatments
from lowdim._findings.summary import summarise
from lowdim._prepare.noisy import find_channel_noise
from lowdim._prepare.options import PrepareOptions
from lowdim._tables.pieces import spans
from lowdim._workflow import plan

NOISY = range(110, 120)


def test_coefficients_are_in_the_users_units():
    frame = customers().select("age", "income", y=pl.col("age") + (pl.col("home") == "own") * 9)
    record = lowdim.reduce(frame, method="pls", target="y", k=1)._record
    found, X = summarise(record)["calibration"], frame[:, :2].to_numpy()
    predicted = X @ list(found["coefficients"]["y"].values()) + found["intercepts"]["y"]
    np.testing.assert_allclose(predicted, PLSRegression(1).fit(X, frame["y"]).predict(X))
    assert record.loadings_table().columns == ["column", "pls1", "vip", "coefficient"]
    assert found["vip"]["age"] > 1 > found["vip"]["income"]


def test_copies_of_rows_of_categories_are_held_out_together():
    rng = np.random.default_rng(0)
    data = pl.DataFrame({name: rng.choice(list("abcdef"), 40) for name in "pqrstuvwxz"})
    data = pl.concat([data.with_columns(y=rng.normal(size=40))] * 3)
    data = data.sample(fraction=1, shuffle=True, seed=0)
    result = lowdim.reduce(data, method="pls", target="y", encode=True, k=5)
    assert not result._record.calibration.validation.beats_chance


def test_the_size_and_the_score_hold_on_fresh_rows():
    result, fresh = (
        lowdim.reduce(mixtures(), method="pls", target="y", spectra="snv"),
        mixtures(500, 1),
    )
    validation = result._record.calibration.validation
    assert result.reduced.columns[1:] == [f"pls{at + 1}" for at in range(validation.k)]
    assert 2 <= validation.k <= 5
    scores = result.model.transform(fresh)
    weights = np.linalg.lstsq(result.reduced[:, 1:], result.reduced["y"])[0]
    truth = r2_score(fresh["y"], scores @ weights + result.reduced["y"].mean())
    assert validation.score == pytest.approx(truth, abs=0.06)
    assert "held-out" in plot.predicted(result).layout.title.text


@pytest.mark.parametrize("labels", [np.arange(40) % 2, np.random.default_rng(1).normal(size=40)])
def test_a_fit_to_noise_is_not_trusted(labels):
    X = np.random.default_rng(0).normal(size=(40, 300))
    result = lowdim.reduce(X, labels=labels, method="pls", k=2)
    assert result.quality["target_variance_fitted"] > 0.9
    assert "cannot be told from luck" in str(result)


@pytest.mark.parametrize("related", [False, True])
def test_repeat_scans_are_held_out_together(related):
    samples, random = mixtures(30, related=related), np.random.default_rng(0)
    scans = np.repeat(samples.to_numpy(), 3, axis=0)
    scans[:, :-1] += random.normal(0, 2e-4, (90, 120))
    result = lowdim.reduce(pl.DataFrame(scans, samples.columns), target="y", method="pls")
    validation = result._record.calibration.validation
    assert validation.has_repeat_scans and not validation.may_be_dependent
    assert validation.beats_chance == related


def test_too_few_rows_give_a_fit_that_is_said_to_be_untested():
    result = lowdim.reduce(mixtures(8), method="pls", target="y")
    assert "could not be tested" in str(result)
    assert "training rows" in plot.predicted(result).layout.title.text


@pytest.mark.parametrize("steps", [None, "snv,d1"])
@pytest.mark.parametrize(
    ("noisy", "ranges"), [(NOISY, ["1000..1218"]), (range(50, 58), ["1000..1098", "1116..1238"])]
)
def test_noisy_channels_are_named_with_the_range_that_avoids_them(noisy, ranges, steps):
    result = lowdim.reduce(mixtures(noisy=noisy), target="y", spectra=steps, k=2)
    assert re.findall(r"--columns (\d+\.\.\d+)", repr(result)) == ranges


@pytest.mark.parametrize(
    ("spectra", "options"),
    [
        ({}, {}),
        ({}, {"spectra": "d2"}),
        ({"widths": (0.6, 1)}, {"spectra": "snv"}),
        ({"noisy": NOISY}, {"scale": "standard"}),
    ],
)
def test_clean_spectra_sharp_peaks_and_harmless_noise_get_no_warning(spectra, options):
    record = lowdim.reduce(mixtures(**spectra), target="y", k=2, **options)._record
    assert record.spectra and record.spectra.noisy is None


def test_spikes_that_rise_and_fall_together_are_noisy_too():
    """As where a background near 0 was divided out."""
    frame, random = mixtures().drop("y"), np.random.default_rng(0)
    X = frame.to_numpy(writable=True)
    X[:, :40] = (X[:, :1] + random.normal(0, 0.01, (60, 40))) / random.normal(0, 0.1, 40)
    result = lowdim.reduce(pl.DataFrame(X, frame.columns), k=2, scale="none")
    assert "Leave them out with --columns 1080..1238." in repr(result)


def test_narrow_peaks_that_shift_are_not_noise():
    random, channels = np.random.default_rng(0), np.arange(300)
    centres = np.array([60, 150, 220])[:, None] + random.normal(0, 0.5, (80, 3, 1))
    X = (random.lognormal(0, 0.5, centres.shape) * np.exp(-((channels - centres) ** 2))).sum(axis=1)
    assert find_channel_noise(X + random.normal(0, 1e-3, X.shape), channels) is None


def test_strewn_noisy_channels_get_a_short_and_doubtful_cure():
    result = lowdim.reduce(mixtures(noisy=range(5, 120, 10)), target="y", k=2, scale="none")
    assert "narrow peaks, leave them out with the --drop list in summary.json." in repr(result)
    assert summarise(result._record)["spectra"]["noisy"].cure.count("--drop") == 12


@pytest.mark.parametrize("steps", ["smooth", "smooth,d2"])
def test_filtered_noise_has_no_component(steps):
    X = np.random.default_rng(0).normal(size=(80, 200))
    assert "No component stands" in str(lowdim.reduce(X, spectra=steps, k=2))


def test_compare_saves_a_model_that_predicts_with_its_pretreatment(tmp_path):
    options = {"target": "y", "methods": "pls", "k": [1, 2, 3, 4, 5], "models": "ols"}
    result, fresh = lowdim.compare(mixtures(noisy=NOISY), **options), mixtures(500, 1, noisy=NOISY)
    assert "Each fold chose among 6 pretreatments" in str(result)
    assert "--columns 1000..1218" in str(result)
    result.write(tmp_path, report=False)
    truth = r2_score(fresh["y"], lowdim.load(tmp_path / "model.lowdim").predict(fresh))
    assert truth > 0.8
    assert result.recommended.score == pytest.approx(truth, abs=0.06)
    untreated = lowdim.compare(mixtures(noisy=NOISY), spectra="none", **options)
    assert untreated._record.pretreatments is None and "Leave them out" in str(untreated)
    assert max(one.score for one in untreated.candidates) < 0.5


def test_a_fold_chooses_its_pretreatment_without_its_held_out_rows():
    problem = pose_problem(lowdim.read(mixtures(related=False), target="y"), CompareOptions(), 0)
    folds, changed = HeldOut.of(problem, 0).folds, problem.y.copy()
    changed[folds[0].test] *= -1000
    chosen = [
        choose_pretreatments(HeldOut(replace(problem, y=y), folds), PrepareOptions(), 0)[2].chosen
        for y in (problem.y, changed)
    ]
    assert chosen[0][0] == chosen[1][0]
    assert chosen[0][1:] != chosen[1][1:]


def test_compare_tries_pls_unasked_on_spectra_and_finds_nothing_in_unrelated_ones():
    result = lowdim.compare(mixtures(30, channels=40, related=False), target="y", k=2, models="ols")
    assert "pls" in {one.method for one in result.candidates}
    assert result.recommended is None


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (mixtures(2500, channels=30), {"target": "y", "spectra": "d1,msc", "scale": "standard"}),
        (mixtures(2500, channels=30), {"target": "y", "spectra": "snv", "method": "pls"}),
        (customers(2500).sort("home"), {"scale": "mixed"}),
        (answers(2500), {"rotate": "oblimin", "k": 3}),
        (answers(2500), {"most_variable": 7, "scale": "counts"}),
    ],
    ids=["msc", "pls", "mixed", "oblimin", "most-variable"],
)
def test_pieces_give_what_memory_gives(frame, options, tmp_path, monkeypatch):
    frame.write_csv(path := tmp_path / "in.csv")
    whole = lowdim.reduce(path, **{"k": 2, **options})
    monkeypatch.setattr(spans, "PIECE_CELLS", 400 * frame.width)
    monkeypatch.setattr(plan, "_LARGE_CELLS", 0)
    monkeypatch.setattr(plan, "_REPORT_ROWS", 0)
    streamed = lowdim.reduce(path, **{"k": 2, **options})
    assert "streamed" in [note.code for note in streamed.notes]
    np.testing.assert_allclose(streamed.reduced, whole.reduced, atol=1e-5)
