import numpy as np
import polars as pl
import pytest
from scipy.signal import savgol_filter
from trade_tables import answers, mixtures

import lowdim
from lowdim import InputError
from lowdim._core.table import Table
from lowdim._prepare.preparation import Preparation, PrepareOptions
from lowdim._prepare.survey import Survey
from lowdim._prepare.wavelengths import channel_positions, recognised_positions

X = mixtures().drop("y").to_numpy()
EVEN = 1000 + 2 * np.arange(120)


def table_of(X, positions=EVEN):
    return Table(X, [f"{place:g}" for place in positions], pl.DataFrame())


def fit(X, steps, positions=EVEN, **options):
    return Preparation.fit(
        Survey.of(table_of(X, positions)), PrepareOptions(spectra=steps, **options)
    )


def treat(X, steps, positions=EVEN, **options):
    return fit(X, steps, positions, **options).transform(table_of(X, positions))


def snv(X):
    return (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)


@pytest.mark.parametrize(("name", "order"), [("smooth", 0), ("d1", 1), ("d2", 2)])
def test_filters_are_scipys_in_any_order_of_the_columns(name, order):
    expected = savgol_filter(X, 9, 2, deriv=order, delta=2)
    for columns in (np.arange(120), np.arange(120)[::-1], np.argsort(EVEN % 7)):
        found = treat(X[:, columns], f"{name}:9", EVEN[columns])
        np.testing.assert_allclose(found, expected[:, columns], atol=1e-10)


def test_steps_run_in_order_and_scaling_follows():
    expected = savgol_filter(snv(X), 7, 2, deriv=1, delta=2)
    np.testing.assert_allclose(treat(X, "snv,d1"), expected, atol=1e-10)
    np.testing.assert_allclose(treat(X, ["d1", "snv"]), snv(savgol_filter(X, 7, 2, 1)), atol=1e-9)
    np.testing.assert_allclose(treat(X, "snv,d1", scale="standard"), snv(expected.T).T, atol=1e-8)


def test_msc_fits_new_rows_to_the_training_mean():
    new = mixtures(5, seed=1).drop("y").to_numpy()
    slopes, offsets = np.polyfit(X.mean(axis=0), new.T, 1)
    expected = (new - offsets[:, None]) / slopes[:, None]
    np.testing.assert_allclose(fit(X, "msc").transform(table_of(new)), expected)


def test_a_derivative_follows_uneven_wavelengths_but_not_their_rounding():
    uneven = np.r_[1000:1100:2, 1100:1300:5]
    parabolas = np.outer([1, 2, 3], (uneven / 100.0) ** 2)
    np.testing.assert_allclose(treat(parabolas, "d2", uneven)[1], 4e-4)
    true = 868.3 + 1.66 * np.arange(120)
    np.testing.assert_allclose(treat(np.outer([1, 2], true), "d1", true.round())[0], 1, rtol=0.01)


def test_no_window_reaches_across_a_stretch_that_was_cut_out():
    kept = np.r_[:50, 80:120]
    found = treat(X[:, kept], "d1:9", EVEN[kept])
    np.testing.assert_allclose(found[:, :50], savgol_filter(X[:, :50], 9, 2, 1, 2), atol=1e-10)


def test_a_missing_cell_leaves_no_spike():
    holed = X.copy()
    holed[3, 40:42] = np.nan
    error = np.abs(treat(holed, "d1") - treat(X, "d1")).max()
    assert error < 0.1 * np.abs(treat(holed, "d1", impute="median") - treat(X, "d1")).max()
    assert "either side" in fit(holed, "d1").notes[0].message


@pytest.mark.parametrize("steps", ["snv", "d1,snv", "smooth,snv", "msc,d2"])
def test_a_flat_row_is_named_and_not_stretched(steps):
    flat = np.vstack([X, np.full(120, 0.7)])
    notes = {note.code: note.message for note in fit(flat, steps).notes}
    assert "row 61" in notes["flat-spectra"]
    assert np.abs(treat(flat, steps)[-1]).max() < 1e-9


def test_a_saved_model_treats_a_row_alike_in_any_batch(tmp_path):
    frame = mixtures()
    result = lowdim.reduce(frame, target="y", spectra="msc,smooth,snv,d1", k=3)
    lowdim.save(result.model, tmp_path / "m")
    alone = lowdim.load(tmp_path / "m").transform(frame[7:8, ::-1])
    np.testing.assert_array_equal(alone, result.reduced[7:8, 1:].to_numpy())
    with pytest.raises(InputError, match="without d1 or d2"):
        result.model.inverse_transform(alone)


@pytest.mark.parametrize("steps", ["snv", "msc"])
def test_scatter_is_put_back_in_rebuilding(steps):
    np.testing.assert_allclose(fit(X, steps).inverse(treat(X, steps), table_of(X)), X)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("sample:wine", {"spectra": "snv"}, "named by wavelength"),
        (mixtures(), {"spectra": "snv"}, "treat y as part of the spectrum.*--drop"),
        (X[:, :4], {"spectra": "d1"}, "5 or more channels"),
        (X, {"spectra": "snv,d3"}, "Choose snv, msc, smooth, d1, d2"),
        (X, {"spectra": "d1:8"}, "odd number"),
        (X, {"spectra": "d1:121"}, "wider than the 120"),
        (X, {"spectra": "snv", "scale": "counts"}, "Leave out --scale counts"),
        (X, {"most_variable": 0}, "whole number from 1"),
    ],
)
def test_what_cannot_be_treated_is_refused_with_the_cure(data, options, message):
    with pytest.raises(InputError, match=message):
        lowdim.reduce(data, **options)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["NIR.900 nm", "NIR.902 nm"], [900, 902]),
        (["-50,5", "1.1e+03"], [-50.5, 1100]),
        (["4000 cm-1", "3996 cm-1"], [4000, 3996]),
        (["x_001", "x_002"], [1, 2]),
        (["868", "868_2", "869"], [868, 868, 869]),
    ],
)
def test_positions_are_read_from_names(names, expected):
    assert channel_positions(names).tolist() == expected


def test_only_spectra_are_taken_for_spectra():
    random = np.random.default_rng(0)
    one_factor = 3 * random.normal(size=(60, 1)) + random.normal(size=(60, 120))
    assert recognised_positions(table_of(X)) is not None
    assert recognised_positions(table_of(X, np.arange(120))) is not None
    assert recognised_positions(table_of(X, 1901 + np.arange(120))) is None
    assert recognised_positions(table_of(one_factor)) is None
    assert recognised_positions(lowdim.read(answers(traits=6))) is None
    assert "no-smooth-spectra" in [note.code for note in fit(one_factor, "snv").notes]


def test_a_few_years_share_one_unit():
    assert fit(X[:, :10], None, np.arange(2010, 2020)).scale == "none"
    assert fit(X[:, :10], None, np.arange(10, 20)).scale == "standard"
