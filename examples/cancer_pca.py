"""PCA, then an SVM, on the Wisconsin breast cancer table (Khan and Pal)."""

import numpy as np
import polars as pl
from common import SEED, Study, accuracy_curve, equation, scored_by
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC

import lowdim

EIGENVALUES = ("443782.6051", "7310.1001", "703.8337")
LAST_ROW = ("-771.5276", "-88.6431", "23.8890")
SHARES = ("0.9820", "0.0162")
# The chapter's split has no seed, so these cannot be met exactly.
ACCURACIES = {"linear": "0.947", "poly": "0.851", "rbf": "0.921", "sigmoid": "0.825"}


def pca_step_by_step(X, dimensions):
    """Centre, take the covariance's eigenvectors from the largest down, and project."""
    centred = X - X.mean(axis=0)
    _, vectors = np.linalg.eigh(np.cov(centred, rowvar=False))
    axes = vectors[:, ::-1][:, :dimensions]
    # An axis may point either way; lowdim makes its heaviest weight positive.
    return centred @ (axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(dimensions)]))


def add_pca(study, X):
    pca = lowdim.PCA(3)
    scores = pca.fit_transform(X)
    standardised = lowdim.PCA(2).fit((X - X.mean(axis=0)) / X.std(axis=0))
    shares = pca.explained_variance_ratio_
    for label, published, ours in [
        ("Eigenvalue", EIGENVALUES, pca.explained_variance_),
        ("Last row on component", LAST_ROW, scores[-1]),
        ("Variance in component", SHARES, shares[:2]),
        ("Standardised, in component", (None, None), standardised.explained_variance_ratio_),
    ]:
        for number, pair in enumerate(zip(published, ours, strict=True), 1):
            study.add(f"{label} {number}", published=pair[0], ours=pair[1])
    study.add("Variance lost by two", published="0.0018", ours=1 - shares[:2].sum())
    gap = np.abs(pca_step_by_step(X, 3) - scores).max()
    study.add("Step by step differs by", published="1e-08", ours=f"{gap:.0e}")
    return scores


def add_svm(study, scores, diagnosis, comparison):
    """The chapter splits rows that PCA has seen, and picks the kernel by their test accuracy."""
    k = scores.shape[1]
    published = ACCURACIES if k == 2 else {}
    X, X_test, y, y_test = train_test_split(scores, diagnosis, test_size=0.2, random_state=SEED)
    models = {kernel: SVC(kernel=kernel).fit(X, y) for kernel in ACCURACIES}
    curve = accuracy_curve("kernel", models, (X, y), (X_test, y_test))
    for kernel, accuracy in zip(models, curve["test"], strict=True):
        study.add(f"{k}-D test accuracy, {kernel}", published=published.get(kernel), ours=accuracy)
    honest = scored_by(comparison, "svm", k)
    study.add(
        f"{k}-D test accuracy, chosen kernel",
        published=published.get("linear"),
        ours=max(curve["test"]),
        honest=honest.test.scores["accuracy"],
    )

    linear = models["linear"]
    weights = {f"pc{number}": weight for number, weight in enumerate(linear.coef_[0], 1)}
    hyperplane = equation("0", linear.intercept_[0], weights)
    study.remarks.append(f"{k}-D hyperplane, {linear.classes_[1]} above it: {hyperplane}")
    chosen = models[curve["values"][np.argmax(curve["test"])]]
    counts = confusion_matrix(y_test, chosen.predict(X_test))
    study.figures |= {
        f"kernels-{k}d": lowdim.plot.search_curve(curve),
        f"confusion-{k}d": lowdim.plot.confusion_matrix(counts, labels=list(chosen.classes_)),
        f"kernels-{k}d-honest": lowdim.plot.search_curve(comparison, candidate=honest),
        f"confusion-{k}d-honest": lowdim.plot.confusion_matrix(comparison, candidate=honest),
    }


def run():
    cancer = load_breast_cancer()
    diagnosis = cancer.target_names[cancer.target]
    tumours = pl.DataFrame(cancer.data, schema=cancer.feature_names.tolist())
    tumours = tumours.with_columns(diagnosis=pl.Series(diagnosis))
    study = Study("cancer")

    scores = add_pca(study, cancer.data)
    comparison = lowdim.compare(
        tumours, target="diagnosis", methods=["pca"], k=[2, 3], scale="none"
    )
    for k in (2, 3):
        add_svm(study, scores[:, :k], diagnosis, comparison)

    study.remarks.append(
        "The honest accuracy is over all rows and not one fifth of them. Its SVM also weighs the "
        "classes alike and rescales the scores, so the protocol is not the only difference."
    )

    result = lowdim.reduce(tumours, target="diagnosis", k=3, scale="none")
    study.figures |= {
        "pairs": lowdim.plot.pairs(result),
        "class-counts": lowdim.plot.class_counts(result),
        "scores-2d": lowdim.plot.embedding(result, dimensions=2),
        "scores-3d": lowdim.plot.embedding(result, dimensions=3),
    }
    return study


if __name__ == "__main__":
    run().show()
