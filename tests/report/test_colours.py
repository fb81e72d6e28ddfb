"""The choice of a colour scale, and the order of classes."""

import numpy as np
import polars as pl
import pytest

import lowdim
from lowdim.plot._colours import ColourScale
from lowdim.plot._columns import side_column, target_column
from lowdim.plot._style import DARK, PAPER, VIRIDIS

RNG = np.random.default_rng(0)
NORMAL = RNG.normal(size=3_000)
SKEWED = np.exp(2 * NORMAL)
COLUMNS = {
    "normal": (NORMAL, "linear"),
    "one wild cell": (np.append(NORMAL, 1e9), "linear"),
    "a marker of a small group": (NORMAL + 40 * (np.arange(3_000) < 200), "linear"),
    "a rare flag": (1.0 * (np.arange(3_000) == 7), "linear"),
    "small counts": (RNG.poisson(0.3, 3_000), "linear"),
    "skewed, with gaps": (np.where(np.arange(3_000) % 3, SKEWED, np.nan), "log"),
    "skewed, mostly zero": (SKEWED * (np.arange(3_000) % 3 == 0), "rank"),
    "skewed, negative": (-SKEWED, "rank"),
    "two long tails": (RNG.standard_cauchy(3_000), "rank"),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_a_scale_is_linear_unless_that_crowds_the_rows(name):
    values, kind = COLUMNS[name]
    scale = ColourScale.of(values)
    assert scale.kind == kind
    places = scale.places(np.sort(values[~np.isnan(values)]))
    assert (places[0], places[-1]) == (0, 1)
    assert (np.diff(places) >= 0).all()
    if kind != "linear":
        assert np.histogram(places[places > 0], bins=8)[0].max() < 0.3 * (places > 0).sum()


@pytest.mark.parametrize("value", [3.0, np.nan])
def test_a_column_without_spread_has_one_colour(value):
    assert len(ColourScale.of(np.full(5, value)).ticks()[1]) == 1


def test_a_figure_names_its_scale():
    frame = pl.DataFrame({"income": SKEWED[:200], "age": NORMAL[200:400]})
    marker = lowdim.plot.embedding(lowdim.reduce(frame, k=2), color="income").data[0].marker
    assert marker.colorbar.title.text == "income (log scale)"
    assert 0.4 < np.median(marker.color) < 0.6


def test_the_commonest_class_comes_first_unless_a_few_have_their_own_order():
    words = side_column(pl.Series(["Dari", "French", None, "English", "French"]))
    assert words.levels == ["French", "Dari", "English"]
    assert words.values.tolist() == [1, 0, -1, 2, 0]
    assert side_column(pl.Series([3, 3, 1, 2]), classes=True).levels == ["1", "2", "3"]


def test_the_dark_ramp_rises_and_stands_out_from_its_paper():
    def luminance(colour):
        channels = np.array(list(bytes.fromhex(DARK.get(colour, colour)[1:]))) / 255
        return ((channels + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722]

    contrasts = [(luminance(colour) + 0.05) / (luminance(PAPER) + 0.05) for colour in VIRIDIS]
    assert contrasts[0] >= 3 and contrasts == sorted(contrasts)


def test_a_figure_of_a_sample_says_so(pictures):
    assert "sample of 300 of 1,797 rows" in lowdim.plot.embedding(pictures).layout.title.text


def test_many_numbered_classes_are_coloured_as_classes():
    y = np.arange(260) % 26
    X = np.random.default_rng(0).normal(size=(260, 5)) + y[:, None]
    record = lowdim.reduce(X, labels=y, method="lda", task="classify")._record
    assert record.target.task == "classify"
    assert len(target_column(record).levels) == 26
