"""A method is declared in one place, and everything above follows from that."""

import ast
import html
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lowdim
from lowdim._api.keywords import FitKeywords, ReduceKeywords
from lowdim._cli.app import run
from lowdim._core.state import Saved
from lowdim._estimators._base import Embedder, new_rows, training_rows
from lowdim._methods import METHODS, method_options
from lowdim._methods.declaration import AXES, LargeInput, Method, Option, TargetUse
from lowdim._workflow import plan

SOURCE = Path(lowdim.__file__).parent


class Bands(Embedder):
    """The sums of k bands of columns, so its first two are others at each k."""

    _state = {"weights_": Saved("columns dims")}  # noqa: RUF012
    _n_features_out = property(lambda self: self.weights_.shape[1])

    def __init__(self, n_components=2, gain=1.0):
        self.n_components, self.gain = n_components, gain

    def fit(self, X, y=None):
        width, k = training_rows(self, X).shape[1], self.n_components
        self.weights_ = self.gain * np.eye(k)[np.arange(width) * k // width]
        return self

    def transform(self, X):
        return new_rows(self, X) @ self.weights_


BANDS = Method(
    name="bands", title="Band sums", estimator=Bands, kind=AXES, target=TargetUse.UNUSED,
    large_input=LargeInput.FIT_ON_SAMPLE, sizes_nest=False, compare_sizes=(2, 4),
    options=(Option("gain", "what each sum is multiplied by.", float),),
)  # fmt: skip


@pytest.fixture
def table(tmp_path, monkeypatch):
    """Registers the method. Only the table's last columns tell its classes apart."""
    monkeypatch.setitem(METHODS, "bands", BANDS)
    monkeypatch.chdir(tmp_path)
    kind = np.arange(300) % 2
    X = np.random.default_rng(0).normal(size=(300, 12)) + np.outer(kind, np.arange(12) > 8)
    pl.DataFrame(X).with_columns(kind=np.array(["a", "b"])[kind]).write_csv("table.csv")
    return X


def test_it_reduces_applies_and_reports(table):
    options = "-m bands -k 3 --gain 2 --scale none --target kind -o out"
    assert run(f"reduce table.csv {options}".split()) == 0
    reduced = pl.read_csv("out/reduced.csv")
    assert reduced.columns == ["kind", "bands1", "bands2", "bands3"]
    np.testing.assert_allclose(reduced[:, 1:], 2 * table.reshape(300, 3, 4).sum(axis=2))
    assert "Band sums maps 300 rows" in Path("out/report.html").read_text()
    assert run(["apply", "out/model.lowdim", "table.csv", "-o", "again.csv"]) == 0
    assert_frame_equal(pl.read_csv("again.csv"), reduced)


def test_it_streams(table, monkeypatch):
    expected = lowdim.reduce("table.csv", method="bands", gain=3).reduced
    monkeypatch.setattr(plan, "memory_limit", lambda: 0)
    monkeypatch.setattr(plan, "_FEWEST_SAMPLE_ROWS", 100)
    streamed = lowdim.reduce("table.csv", method="bands", gain=3)
    assert "fitted-on-sample" in [note.code for note in streamed.notes]
    assert_frame_equal(streamed.reduced, expected)


def test_its_score_at_one_size_does_not_depend_on_the_others(table):
    def scores(k):
        result = lowdim.compare("table.csv", target="kind", methods=["bands"], k=k)
        return [one.score for one in result.candidates if one.k == 2]

    assert scores(2) == scores([2, 6])
    assert min(scores(2)) > 0.6


def test_compare_tries_it_unasked_and_help_lists_it(table, capsys):
    result = lowdim.compare("table.csv", target="column_11", k=2)
    assert "bands" in {one.method for one in result.candidates}
    assert run(["reduce", "--help"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert " bands " in text.partition("Methods:")[2] and "--gain N bands: what each sum" in text
    with pytest.raises(lowdim.InputError, match="--gain applies to bands"):
        lowdim.reduce("table.csv", gain=2)


def test_no_other_layer_names_a_method():
    found = [
        f"{path.relative_to(SOURCE)}:{node.lineno}"
        for path in SOURCE.rglob("*.py")
        if path.parent.name not in ("_methods", "_estimators")
        for test in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(test, ast.Compare | ast.Dict | ast.MatchValue)
        for node in ast.walk(test)
        if isinstance(node, ast.Constant) and node.value in METHODS
    ]
    assert found == []


def test_methods_that_share_a_flag_share_its_option():
    for method in METHODS.values():
        assert all(method_options()[option.name] is option for option in method.options)


def test_the_typed_keywords_are_the_declared_options():
    own = ReduceKeywords.__annotations__.keys() - FitKeywords.__annotations__.keys()
    assert own - {"device", "scheduler", "clusters"} == method_options().keys()


@pytest.mark.parametrize("method", ["pca", "tsne", "corr"])
def test_every_view_gives_the_same_sentences(method, tmp_path, capsys):
    assert run(["reduce", "sample:wine", "-m", method, "-o", str(tmp_path), "-q"]) == 0
    terminal = capsys.readouterr().out
    sentences = json.loads((tmp_path / "summary.json").read_text())["headline"]
    page = html.unescape((tmp_path / "report.html").read_text())
    assert len(sentences) >= 3
    assert "\n".join(sentences) in terminal
    assert all(sentence in page for sentence in sentences)
    assert str(lowdim.reduce("sample:wine", method=method)).splitlines() == sentences
