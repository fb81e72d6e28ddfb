"""One library's run on one matrix, in this process.

    python benchmarks/contenders.py METHOD LIBRARY DIMENSIONS METRIC INPUT.joblib OUTPUT.npz

lowdim runs on its defaults. The other t-SNEs take 750 steps, which is openTSNE's default and fewer
than the others' 1,000, on every core, and otherwise their defaults. The other UMAPs take
15 neighbours and a `min_dist` of 0.1, with no seed, which would cost umap-learn its threads.
"""

import sys
import time
from functools import partial

import joblib
import numpy as np
from scipy import sparse

PEER_STEPS = 750
PCA_REPEATS = 5
PLACED_ROWS = 10_000


def warm_up_rows():
    """Narrow and wide, and enough of them for an approximate search."""
    random = np.random.default_rng(0)
    return [random.normal(size=shape).astype(np.float32) for shape in ((8000, 3), (5000, 100))]


def lowdim_tsne(dimensions, metric):
    import lowdim

    model = lowdim.TSNE(dimensions, metric=metric, random_state=0)
    # Loads the compiled kernels, or compiles them, as importing does for the others.
    for rows in [*warm_up_rows(), sparse.random_array((500, 500), rng=0)]:
        lowdim.TSNE(dimensions, perplexity=2, max_iter=5, search="approximate").fit(rows)
    return model.fit_transform


def scikit_learn_tsne(dimensions, metric):
    from sklearn.manifold import TSNE

    return TSNE(
        dimensions, metric=metric, max_iter=PEER_STEPS, n_jobs=-1, random_state=0
    ).fit_transform


def intelex_tsne(dimensions, metric):
    from sklearnex.manifold import TSNE

    return TSNE(
        dimensions, metric=metric, max_iter=PEER_STEPS, n_jobs=-1, random_state=0
    ).fit_transform


def open_tsne(dimensions, metric):
    from openTSNE import TSNE

    method = "bh" if dimensions == 3 else "auto"
    return TSNE(
        dimensions, metric=metric, negative_gradient_method=method, n_jobs=-1, random_state=0
    ).fit


def manifolds_tsne(dimensions, metric):
    from manifolds_rs import TSNE

    return TSNE(dimensions, metric=metric, n_epochs=PEER_STEPS, approx="fft_3k").fit_transform


def lowdim_umap(dimensions, metric):
    from lowdim import UMAP

    for rows in warm_up_rows():
        UMAP(15, dimensions, metric, n_epochs=11, search="approximate").fit(rows)
    return UMAP(15, dimensions, metric, random_state=0).fit_transform


def umap_learn(dimensions, metric, **options):
    from umap import UMAP

    for rows in warm_up_rows():
        UMAP(15, dimensions, metric, **options).fit(rows)
    return UMAP(15, dimensions, metric, **options).fit_transform


def pacmap(dimensions, metric):
    from pacmap import PaCMAP

    make = partial(PaCMAP, dimensions, distance={"cosine": "angular"}.get(metric, metric))
    make().fit_transform(warm_up_rows()[0][:1000])
    return make().fit_transform


def manifolds_umap(dimensions, metric):
    from manifolds_rs import UMAP

    return UMAP(dimensions, metric=metric, min_dist=0.1, n_epochs=200).fit_transform


def lowdim_pca(dimensions, metric):
    import lowdim

    return lowdim.PCA(dimensions).fit_transform


def scikit_learn_pca(dimensions, metric):
    from sklearn.decomposition import PCA

    return PCA(dimensions).fit_transform


LIBRARIES = {
    "tsne": {
        "lowdim": lowdim_tsne,
        "scikit-learn-intelex": intelex_tsne,
        "manifolds-rs": manifolds_tsne,
        "openTSNE": open_tsne,
        "scikit-learn": scikit_learn_tsne,
    },
    "umap": {
        "lowdim": lowdim_umap,
        "umap-learn": partial(umap_learn, compatibility_layout=False),
        "umap-learn-default": umap_learn,
        "PaCMAP": pacmap,
        "manifolds-rs": manifolds_umap,
    },
    "pca": {"lowdim": lowdim_pca, "scikit-learn": scikit_learn_pca},
}


def placer(model, training):
    """Fit first, and place some rows, so that only placing is timed."""
    places = model.fit_transform(training)
    model.transform(training[:1000] + np.float32(0.01))
    return lambda new: np.vstack([places, model.transform(new)])


def main(method, library, dimensions, metric, source, output):
    make = LIBRARIES["umap" if method == "place" else method][library]
    X, reduce = joblib.load(source), make(int(dimensions), metric)
    if method == "place":
        X, reduce = X[-PLACED_ROWS:], placer(reduce.__self__, X[:-PLACED_ROWS])
    if sparse.issparse(X) and library != "lowdim":
        X = X.toarray()  # Not every peer takes sparse rows.
    times = []
    for _ in range(PCA_REPEATS if method == "pca" else 1):
        start = time.perf_counter()
        reduced = reduce(X)
        times.append(time.perf_counter() - start)
    np.savez(output, reduced=np.asarray(reduced), seconds=np.median(times))


if __name__ == "__main__":
    main(*sys.argv[1:])
