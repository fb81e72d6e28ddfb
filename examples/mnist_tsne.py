"""t-SNE, then k-NN, on MNIST digits (Khan and Pal)."""

import numpy as np
from common import SEED, Study, accuracy_curve, mnist, mnist_folder, scored_by
from sklearn.metrics import confusion_matrix, f1_score, jaccard_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

import lowdim

SAMPLE = 10_000
SETTINGS = {"perplexity": 40, "max_iter": 300}
PUBLISHED = {
    "2-D KL divergence": "2.802",
    "2-D best k": "7",
    "2-D train accuracy": "0.894",
    "2-D test accuracy": "0.8715",
    "2-D test F1": "0.8709",
    "3-D KL divergence": "2.495",
}


def sample_of(images, digits, size=SAMPLE):
    rows = np.random.RandomState(SEED).permutation(len(digits))[:size]
    return images[rows].astype(np.float32) / 255, digits[rows]


def mean_sigma(tsne):
    """The chapter's √(n / Σβ), in which each row's precision β is 1 / (2σ²)."""
    return float(np.mean(1 / (2 * tsne.sigmas_**2)) ** -0.5)


def add_map(study, images, digits, comparison, dimensions):
    """The chapter maps all rows before it splits them, and picks k by their test accuracy."""
    result = lowdim.reduce(
        images, labels=digits, method="tsne", k=dimensions, scale="none", pca_dims=0, **SETTINGS
    )
    places = result.reduced[:, -dimensions:].to_numpy()
    X, X_test, y, y_test = train_test_split(places, digits, test_size=0.2, random_state=SEED)
    models = {k: KNeighborsClassifier(k).fit(X, y) for k in range(1, 21)}
    curve = accuracy_curve("k", models, (X, y), (X_test, y_test))
    best = int(np.argmax(curve["test"]))
    predicted = models[curve["values"][best]].predict(X_test)

    honest = scored_by(comparison, "knn", dimensions)
    train, test = honest.train.scores, honest.test.scores
    for name, ours, honestly in [
        ("KL divergence", result.quality["kl_divergence"], None),
        ("best k", curve["values"][best], f"{min(honest.chosen)} to {max(honest.chosen)}"),
        ("train accuracy", curve["train"][best], train["accuracy"]),
        ("test accuracy", curve["test"][best], test["accuracy"]),
        ("test F1", f1_score(y_test, predicted, average="weighted"), test["f1"]),
        ("test Jaccard", jaccard_score(y_test, predicted, average="micro"), test["jaccard"]),
    ]:
        label = f"{dimensions}-D {name}"
        study.add(label, published=PUBLISHED.get(label), ours=ours, honest=honestly)

    counts, tag = confusion_matrix(y_test, predicted), f"{dimensions}d"
    study.figures |= {
        "digits": lowdim.plot.sample_images(result),
        f"map-{tag}": lowdim.plot.embedding(result, dimensions=dimensions),
        f"neighbours-{tag}": lowdim.plot.search_curve(curve),
        f"confusion-{tag}": lowdim.plot.confusion_matrix(counts, labels=list("0123456789")),
        f"neighbours-{tag}-honest": lowdim.plot.search_curve(comparison, candidate=honest),
        f"confusion-{tag}-honest": lowdim.plot.confusion_matrix(comparison, candidate=honest),
    }


def run(images, digits):
    study = Study("mnist-tsne")
    maps = {f"t-SNE in {k}-D": lowdim.TSNE(k, random_state=SEED, **SETTINGS) for k in (2, 3)}
    comparison = lowdim.compare(images, labels=digits, methods=maps, models="knn", scale="none")

    study.add("Rows", published=SAMPLE, ours=len(digits), honest=len(digits))
    tsne = lowdim.TSNE(search="exact", random_state=SEED, **SETTINGS)
    tsne.fit(images.reshape(len(images), -1))
    study.add("Mean sigma", published="2.117975", ours=mean_sigma(tsne))
    for dimensions in (2, 3):
        add_map(study, images, digits, comparison, dimensions)
    study.remarks = [
        "The published divergences follow only 50 plain steps, and the one in 3-D has two degrees "
        "of freedom where lowdim's has one. They are context, not targets.",
        "The chapter's Jaccard index is its accuracy. Its own formula, used here, is "
        "correct / (2n − correct).",
    ]
    return study


if __name__ == "__main__":
    run(*sample_of(*mnist(mnist_folder(__doc__)))).show()
