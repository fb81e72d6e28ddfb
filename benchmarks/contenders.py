"""One library's run on one matrix, in this process.

    python benchmarks/contenders.py METHOD LIBRARY DIMENSIONS METRIC INPUT.joblib OUTPUT.npz

lowdim runs on its defaults. The other t-SNEs take 750 steps, which is openTSNE's default and fewer
than the others' 1,000, on every core, and otherwise their defaults.
"""

import sys
import time

import joblib
import numpy as np
from scipy import sparse

PEER_STEPS = 750
PCA_REPEATS = 5


def lowdim_tsne(dimensions, metric):
    import lowdim

    model = lowdim.TSNE(dimensions, metric=metric, random_state=0)
    # Loads the compiled kernels, or compiles them, as importing does for the others.
    rows = np.random.default_rng(0).normal(size=(8000, 3))
    lowdim.TSNE(dimensions, perplexity=2, max_iter=5).fit(rows)
    lowdim.TSNE(dimensions, perplexity=2, max_iter=5).fit(sparse.random_array((500, 500), rng=0))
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
    "pca": {"lowdim": lowdim_pca, "scikit-learn": scikit_learn_pca},
}


def main(method, library, dimensions, metric, source, output):
    X, reduce = joblib.load(source), LIBRARIES[method][library](int(dimensions), metric)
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
