"""The examples against figures recomputed with scikit-learn."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits


def column(study, name, labels):
    return {label: study.results[label][name] for label in labels}


@pytest.fixture(scope="module")
def boston(example):
    return example("boston_correlation").run()


@pytest.fixture(scope="module")
def cancer(example):
    return example("cancer_pca").run()


@pytest.fixture(scope="module")
def digits(example):
    return example("common").mnist()


def test_boston_gives_the_recomputed_figures(boston):
    recomputed = {
        "r of RM and MEDV": 0.695360,
        "r of LSTAT and MEDV": -0.737663,
        "r of RAD and TAX": 0.910228,
        "r of DIS and AGE": -0.747881,
        "Coefficient of LSTAT": -0.523014,
        "Coefficient of RM": 0.381774,
        "Intercept": 0.013246,
        "Train RMSE": 0.604842,
        "Train R2": 0.648638,
        "Train MAE": 0.428464,
        "Test RMSE": 0.594299,
        "Test R2": 0.599852,
        "Test MAE": 0.444933,
        "Test R2, all features": 0.711226,
    }
    assert column(boston, "ours", recomputed) == pytest.approx(recomputed, abs=1e-6)
    assert set(boston.results["Kept"].values()) == {"LSTAT, RM"}


def test_boston_keeps_its_score_when_held_out_honestly(boston):
    honest = {"Test R2": 0.63, "Test RMSE": 0.61, "Test R2, all features": 0.72}
    assert column(boston, "honest", honest) == pytest.approx(honest, abs=0.02)


def test_boston_prints_each_coefficient_beside_its_name_and_saves_figures(boston, tmp_path, capsys):
    boston.show(tmp_path)
    printed = capsys.readouterr().out
    assert "MEDV = 0.01325 +0.3818 × RM -0.523 × LSTAT" in printed
    assert "MEDV = -1.358 +5.095 × RM -0.6424 × LSTAT" in printed
    assert "Column B" in printed
    assert len(list(tmp_path.glob("boston-*.html"))) == 4


def test_cancer_gives_the_recomputed_figures(cancer):
    recomputed = {
        "Eigenvalue 1": 443782.605147,
        "Eigenvalue 2": 7310.100062,
        "Eigenvalue 3": 703.8337,
        "Last row on component 1": -771.527622,
        "Last row on component 2": -88.643106,
        "Last row on component 3": 23.889032,
        "Variance in component 1": 0.9820,
        "Variance in component 2": 0.0162,
        "Variance lost by two": 0.0018,
        "Standardised, in component 1": 0.4427,
        "Standardised, in component 2": 0.1897,
        "2-D test accuracy, linear": 0.9649,
        "2-D test accuracy, poly": 0.8772,
        "2-D test accuracy, rbf": 0.9474,
        "2-D test accuracy, sigmoid": 0.9211,
    }
    assert column(cancer, "ours", recomputed) == pytest.approx(recomputed, abs=5e-5)
    assert float(cancer.results["Step by step differs by"]["ours"]) < 1e-8


@pytest.mark.parametrize("k", [2, 3])
def test_cancer_scores_lower_over_all_rows_than_on_the_chapters_split(cancer, k):
    accuracy = cancer.results[f"{k}-D test accuracy, chosen kernel"]
    assert 0.88 < accuracy["honest"] < accuracy["ours"]
    assert {f"kernels-{k}d", f"confusion-{k}d", f"scores-{k}d", "pairs"} <= set(cancer.figures)


def test_mnist_variance_agrees_with_scikit_learn(example, digits):
    images, labels = (part[::5] for part in digits)
    study = example("mnist_pca").run(images, labels)
    pixels = images.reshape(-1, 784).astype(float)
    for name, with_std in (("Standardised", True), ("Centred only", False)):
        with threadpool_limits(1):
            pca = PCA().fit(StandardScaler(with_std=with_std).fit_transform(pixels))
        kept = pca.explained_variance_ratio_.cumsum()
        at_200 = study.results[f"{name}: kept at 200"]
        assert at_200["ours"] == pytest.approx(kept[199], abs=1e-8)
        assert at_200["honest"] < at_200["ours"]
        assert study.results[f"{name}: needed for 90%"]["ours"] == (kept < 0.9).sum() + 1
        assert study.results[f"{name}: needed for 95%"]["ours"] == (kept < 0.95).sum() + 1


def test_mnist_map_agrees_with_scikit_learn(example, digits, capsys):
    script = example("mnist_tsne")
    images, labels = script.sample_of(*digits, size=600)
    study = script.run(images, labels)

    with threadpool_limits(1):
        TSNE(perplexity=40, max_iter=250, verbose=1).fit(images.reshape(-1, 784))
    their_sigma = float(capsys.readouterr().out.split("Mean sigma: ")[1].split()[0])
    assert study.results["Mean sigma"]["ours"] == pytest.approx(their_sigma, rel=1e-3)
    for k in (2, 3):
        accuracy, jaccard = (
            study.results[f"{k}-D test {name}"] for name in ("accuracy", "Jaccard")
        )
        for protocol in ("ours", "honest"):
            assert accuracy[protocol] > 0.7
            assert jaccard[protocol] == pytest.approx(accuracy[protocol] / (2 - accuracy[protocol]))
        assert {f"map-{k}d", f"neighbours-{k}d", f"confusion-{k}d", "digits"} <= set(study.figures)


def test_the_sample_is_the_chapters(example):
    positions = np.arange(70_000)
    _, rows = example("mnist_tsne").sample_of(positions, positions)
    assert len(rows) == 10_000
    assert rows[:4].tolist() == [46730, 48393, 41416, 34506]
