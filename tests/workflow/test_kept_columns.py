"""A selection is made so that the other columns need not be measured again."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from polars.testing import assert_frame_equal

import lowdim
from lowdim import InputError, LowdimWarning
from lowdim._cli.app import run
from lowdim._workflow import plan


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(rng.gamma(2, [1, 2, 9, 4, 7], (150, 5)), schema=["a", "t", "T", "d", "e"])
    kinds = {name: rng.choice(list("xyz"), 150) for name in ("shop", "plan")}
    return frame.with_columns(**kinds).with_columns(
        y=pl.col("T") / 9 + pl.col("e") / 7 + 5 * (pl.col("plan") == "z")
    )


def selection(frame, k=2, **options):
    return lowdim.reduce(frame, method="corr", target="y", k=k, **options).model


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({}, ["e", "T"]),
        ({"scale": "log"}, ["e", "T"]),
        ({"most_variable": 4}, ["e", "T"]),
        ({"scale": "mixed", "k": 5}, ["plan", "e", "T"]),
        ({"encode": True, "k": 1}, ["plan"]),
    ],
)
def test_kept_columns_give_what_all_do(frame, options, kept):
    model = selection(frame, **options)
    assert_array_equal(model.transform(frame.select(kept)), model.transform(frame))


@pytest.mark.parametrize("streamed", [False, True])
def test_predictions_from_kept_columns(frame, tmp_path, monkeypatch, streamed):
    options = {"methods": ["corr"], "k": 2, "models": ["trees"], "pick": "corr:2"}
    lowdim.compare(frame.drop("shop", "plan"), target="y", **options).write(tmp_path / "m")
    if streamed:
        monkeypatch.setattr(plan, "_LARGE_CELLS", 0)

    def applied(name, rows):
        rows.write_csv(source := tmp_path / f"{name}.csv")
        output = tmp_path / f"{name}.parquet"
        assert (
            run(["apply", str(tmp_path / "m" / "model.lowdim"), str(source), "-o", str(output)])
            == 0
        )
        return pl.read_parquet(output)

    fewer = applied("fewer", frame.select("e", "a", "T"))
    assert fewer.columns == ["T", "e", "prediction"]
    assert_frame_equal(fewer, applied("all", frame).drop("y"))


def test_kept_columns_still_warn_of_drift(frame):
    with pytest.warns(LowdimWarning, match="unlike the training rows in e:"):
        selection(frame).transform(frame.select("T", pl.col("e") * 1000))


def test_only_a_kept_column_is_missed_and_its_twin_does_not_stand_in(frame):
    with pytest.raises(InputError, match=r"lacks 1 of the 2 .*: 'T'"):
        selection(frame).transform(frame.select("t", "e"))


@pytest.mark.parametrize("options", [{"scale": "counts"}, {"spectra": "snv"}])
def test_whole_rows_are_needed_where_cells_depend_on_them(frame, options):
    channels = frame.drop("shop", "plan").rename(
        {name: f"{400 + n} nm" for n, name in enumerate(frame.columns[:5])}
    )
    model = selection(channels, **options)
    with pytest.raises(InputError, match="lacks 1 of the 5"):
        model.transform(channels.drop("400 nm"))


def test_columns_without_names_are_all_needed(frame):
    X = frame.select("T", "e", "a", "d").to_numpy()
    model = lowdim.reduce(X, method="corr", labels=frame["y"].to_numpy(), k=2).model
    with pytest.raises(InputError, match="3 unnamed columns"):
        model.transform(X[:, 1:])
