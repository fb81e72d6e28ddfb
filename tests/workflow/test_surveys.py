"""Rotated factors, and tables of amounts and categories."""

import html
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import prince
import pytest
from sklearn.decomposition._factor_analysis import _ortho_rotation
from trade_tables import answers, customers

import lowdim
from lowdim._cli.app import run
from lowdim._findings.summary import summarise
from lowdim._report.page import render


def test_varimax_is_scikit_learns_with_kaisers_normalisation():
    X = answers().to_numpy()
    fitted = lowdim.PCA(3, rotate="varimax").fit(X)
    loadings = fitted.components_.T * np.sqrt(fitted.explained_variance_)
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    expected = _ortho_rotation(loadings / lengths, tol=1e-14, max_iter=1000).T * lengths
    found = np.cov(X.T, fitted.transform(X).T)[:18, 18:]
    np.testing.assert_allclose(np.sort(np.abs(found)), np.sort(np.abs(expected)), atol=1e-5)


def test_oblimin_finds_traits_that_correlate():
    frame = answers(2000, correlation=0.5)
    result = lowdim.reduce(frame, rotate="oblimin")
    factors, scores = result._record.factors, result.reduced.to_numpy()
    assert result.reduced.columns == ["factor1", "factor2", "factor3"]
    assert [len(set(own)) for own in factors.primary.reshape(3, 6)] == [1, 1, 1]
    assert np.sort(np.abs(factors.loadings))[:, -2].max() < 0.1
    np.testing.assert_allclose(factors.correlations, np.cov(scores.T), atol=1e-9)
    assert np.abs(factors.correlations[np.triu_indices(3, 1)]) == pytest.approx(0.44, abs=0.05)
    items = (frame.to_numpy() - frame.mean().to_numpy()) / frame.std().to_numpy()
    pattern, residual, *_ = np.linalg.lstsq(scores, items)
    np.testing.assert_allclose(factors.loadings, pattern.T, atol=1e-9)
    np.testing.assert_allclose(factors.communalities, 1 - residual / 1999)
    assert factors.axes.variance_shares.sum() == pytest.approx(result.quality["variance_kept"])


@pytest.mark.parametrize("rotation", ["varimax", "oblimin"])
def test_the_command_writes_loadings_and_a_model_that_rebuilds(rotation, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    answers().rename({"Q1": "=1+1"}).write_csv("in.csv")

    def command(text):
        assert run([*text.split(), "-q", "--force"]) == 0

    command(f"reduce in.csv --rotate {rotation} -o out --no-report")
    loadings = pl.read_csv("out/loadings.csv")
    assert loadings.columns == ["column", "factor1", "factor2", "factor3", "communality", "factor"]
    assert loadings["column"][0] == "'=1+1"
    summary = json.loads(Path("out/summary.json").read_text())
    assert (summary["factors"]["correlations"] is None) == (rotation == "varimax")
    assert list(summary["factors"]["communalities"].values()) == loadings["communality"].to_list()
    command("apply out/model.lowdim in.csv -o again.csv")
    assert Path("again.csv").read_text() == Path("out/reduced.csv").read_text()
    command("apply out/model.lowdim in.csv -o rotated.csv --reconstruct")
    command("reduce in.csv -k 3 -o out --no-report")
    command("apply out/model.lowdim in.csv -o plain.csv --reconstruct")
    np.testing.assert_allclose(pl.read_csv("rotated.csv"), pl.read_csv("plain.csv"))
    assert not Path("out/loadings.csv").exists()


def test_items_stand_under_their_wording():
    wording = "I <b>like</b> parties, even when I hardly know a single one of the other guests"
    table = replace(lowdim.read(answers()), descriptions={"Q2": wording})
    record = lowdim.reduce(table, rotate="varimax")._record
    assert f"<td>Q2: {html.escape(wording)}</td>" in render(record)
    assert record.loadings_table()["wording"][1] == wording
    assert record.preparation.scale == "standard"


def test_factors_of_noise_are_not_to_be_named():
    result = lowdim.reduce(np.random.default_rng(0).integers(1, 6, (300, 15)), rotate="varimax")
    assert result.reduced.columns == ["factor1"]
    assert "Do not name the factors" in repr(result)
    assert "some may not recur" in repr(lowdim.reduce(answers(), rotate="varimax", k=5))


def test_components_without_variance_stay_out_of_the_rotation():
    X = np.random.default_rng(0).normal(size=(30, 2)) @ np.random.default_rng(1).normal(size=(2, 5))
    fitted = lowdim.PCA(4, rotate="oblimin").fit(X)
    np.testing.assert_allclose(fitted.inverse_transform(fitted.transform(X)), X, atol=1e-8)


@pytest.mark.parametrize(
    ("oracle", "dropped"), [(prince.FAMD, []), (prince.MCA, ["age", "income"])]
)
def test_mixed_scaling_is_famd_or_mca(oracle, dropped):
    frame = customers().drop(dropped)
    expected = oracle(n_components=4, engine="scipy").fit(
        pd.DataFrame(frame.to_dict(as_series=False))
    )
    result = lowdim.reduce(frame, scale="mixed", k=4)
    summary = summarise(result._record)
    np.testing.assert_allclose(summary["components"]["eigenvalues"], expected.eigenvalues_, 0, 1e-6)
    np.testing.assert_allclose(
        result.reduced.to_numpy().var(axis=0), expected.eigenvalues_, 0, 1e-6
    )
    levels = expected.column_contributions_[0]
    shares = {name: levels[levels.index.str.startswith(name)].sum() for name in frame.columns}
    assert summary["variable_shares"]["pc1"] == pytest.approx(shares, abs=1e-6)


@pytest.mark.parametrize(
    "options", [{"scale": "mixed"}, {"encode": True, "drop": ["age", "income"]}]
)
def test_a_categorys_own_levels_are_no_component(options):
    assert "No component stands" in str(lowdim.reduce(customers(related=False), **options))
    assert "1 component stands" in str(lowdim.reduce(customers(), **options))


def test_the_notes_point_to_mixed_scaling_and_warn_of_its_rare_levels():
    notes = {note.code: note.message for note in lowdim.reduce(customers(), encode=True).notes}
    assert "--scale mixed" in notes["encoded-categories"]
    refused = pl.when(pl.int_range(300) < 3).then(pl.lit("refused"))
    frame = customers().with_columns(
        refused.otherwise(name).alias(name) for name in ("home", "married", "region")
    )
    notes = {note.code: note.message for note in lowdim.reduce(frame, scale="mixed").notes}
    assert "region=refused" in notes["rare-levels"]
