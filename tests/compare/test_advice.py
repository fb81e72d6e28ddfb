"""The recommendation sees curves, and its sentences claim no more than was shown."""

import html
from io import StringIO

import numpy as np
import pytest
from rich.console import Console
from sklearn.datasets import make_friedman1

import lowdim
from lowdim._cli.compare_view import show_comparison
from lowdim._compare.explain import picked_features


def shown(result):
    """All that the terminal and the page say."""
    console = Console(file=StringIO(), width=120)
    show_comparison(result._record, console)
    page = html.unescape(html.unescape(result._repr_html_()))
    return (
        console.file.getvalue()
        + page[page.index("<body") : page.index("<script", page.index("<body"))]
    )


def curves():
    random = np.random.default_rng(0)
    X = random.normal(size=(1_000, 12))
    y = 2 * X[:, 0] * X[:, 1] + 1.5 * X[:, 2] ** 2 + 2 * np.cos(2 * X[:, 3]) + 0.7 * X[:, 4]
    return X, y + random.normal(size=1_000)


@pytest.mark.parametrize(
    "table", [curves, lambda: make_friedman1(600, 12, noise=1, random_state=0)]
)
def test_the_columns_of_a_curved_relation_are_recommended_weak_ones_too(frame, table):
    X, y = table()
    result = lowdim.compare(frame(X, y=y), target="y", methods=["trees"], k=[4, 5, 6])
    choice = result.recommended
    assert sorted(choice.columns) == sorted(choice.safe) == ["f0", "f1", "f2", "f3", "f4"]
    assert (choice.model, result.baseline.model) == ("trees", "trees")
    assert str(result).startswith("5 of 12 columns are enough")
    assert "of any reduction and model" in str(result)


def test_noise_that_every_fold_picks_is_no_safe_choice(frame, signal):
    X, y = signal(rows=300, columns=12, gap=2)
    result = lowdim.compare(frame(X, y=y), target="y", methods=["corr"], k=1, pick="corr:6")
    saved = result._record.saved
    assert sum(feature.share == 1 for feature in saved.picked) > 1
    assert saved.safe == ["f0"]
    assert shown(result).count("a safe choice") == 2


def test_a_weak_best_is_not_called_enough(frame, signal):
    X, _ = signal(rows=900)
    y = X[:, 1] + 3 * np.random.default_rng(1).normal(size=900)
    result = lowdim.compare(frame(X, y=y), target="y", methods=["corr"], k=[1, 2])
    assert result.recommended.columns == ["f1"]
    assert "is weak" in str(result) and "enough" not in str(result)


def test_columns_that_the_folds_disagree_on_are_a_toss_up_and_get_no_equation(frame):
    random = np.random.default_rng(0)
    factor = random.normal(size=(60, 1))
    X, y = factor + 0.1 * random.normal(size=(60, 300)), factor[:, 0] + 0.5 * random.normal(size=60)
    result = lowdim.compare(
        frame(X, y=y), target="y", methods=["corr"], k=1, models=["ols", "ridge"]
    )
    assert [one.model for one in result.baselines] == ["ridge"]
    assert result.baseline.score > 0.6
    assert "The columns are a toss-up" in str(result)
    assert "The equation" not in shown(result)


@pytest.mark.parametrize("leak", [lambda y: np.exp(2 * y), lambda y: y + 0.03 * np.sin(1e3 * y)])
def test_a_leak_heads_the_advice_whatever_the_methods_and_silences_the_rest(frame, signal, leak):
    X, _ = signal(rows=120)
    y = X[:, 1] + X[:, 2]
    result = lowdim.compare(frame(X, y=y, leak=leak(y)), target="y", methods=["pca"], k=5)
    title, warning, *_ = str(result).splitlines()
    assert "leak" in title and warning.startswith("leak alone")
    assert not any(words in shown(result) for words in ("enough", "to expect", "safe choice"))


def test_a_leak_is_found_through_a_stray_row_gaps_and_codes(frame, signal):
    X, y = signal(rows=300, gap=0)
    flag, amount = np.where(np.arange(300) == 7, 1 - y, y), X[:, 1].copy()
    amount[:15], amount[15:18] = np.nan, -999
    for data in (frame(X, y=y, leak=flag), frame(X[:, 2:], y=X[:, 1], leak=amount)):
        result = lowdim.compare(data, target="y", methods=["trees"], k=1)
        assert "leak alone predicts" in str(result)
        assert result.recommended.safe == []


def test_a_leak_is_found_among_the_most_variable_columns(frame, signal):
    X, _ = signal(rows=60, gap=0)
    data = frame(X[:, 2:], y=X[:, 0], leak=9 * X[:, 0] + 0.4 * X[:, 1])
    options = {"methods": ["pca"], "k": 1, "models": ["ols"], "most_variable": 2}
    assert "leak alone predicts" in str(lowdim.compare(data, target="y", **options))


def test_a_small_class_with_no_mistake_still_has_an_error(frame):
    y = np.arange(200) < 8
    X = np.random.default_rng(0).normal(size=(200, 3)) + 5 * y[:, None]
    choice = lowdim.compare(frame(X, y=y), target="y", methods=["pca"], k=1).recommended
    assert choice.score == 1 and choice.score_se > 0.05


def test_a_category_that_renames_the_target_is_a_leak(frame, signal):
    X, y = signal(rows=90, classes=3, gap=0)
    data = frame(X, y=y, code=np.array(["q", "a", "m"])[y])
    result = lowdim.compare(data, target="y", methods=["lda"], k=2, encode=True)
    assert "code alone predicts y" in str(result)


def test_a_strong_column_is_no_leak(frame, signal):
    X, y = signal(rows=300, gap=3.5)
    result = lowdim.compare(frame(X, y=y), target="y", methods=["corr"], k=1)
    assert "leak" not in str(result)
    assert "to expect on new rows" in shown(result)


def test_a_printed_equation_gives_the_error_printed_beside_it(frame, signal):
    X, _ = signal(rows=200)
    X += [0, 2e6, 2e3, 0, 0, 0]
    y = np.pi * (X[:, 1] - 2e6) - np.e * (X[:, 2] - 2e3) + 0.1 * np.sin(1e3 * X[:, 3])
    result = lowdim.compare(frame(X, y=y), target="y", methods=["corr"], k=2, scale="standard")
    text = result.recommended.equations[0].text(10, result.recommended.digits)
    assert text in shown(result)
    formula = text.removeprefix("y = ").replace("−", "-").replace("×", "*")
    errors = y - eval(formula, {"f1": X[:, 1], "f2": X[:, 2]})
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(
        result.recommended.test.scores["rmse"], 0.05
    )


def test_a_column_that_only_the_last_fit_keeps_has_its_substitutes():
    found = picked_features([["a"], ["a"]], ["b"], {"a": ["b"], "b": ["a"]})
    assert [(one.name, one.share, one.substitutes) for one in found] == [
        ("a", 1, ["b"]),
        ("b", 0, ["a"]),
    ]
