"""One judge for every library's maps. It shares no code with lowdim."""

import numba
import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import paired_distances
from sklearn.neighbors import NearestNeighbors

PERPLEXITY, NEIGHBORS, RECALLED, TRIPLETS = 30, 90, 10, 20_000
# Beyond this, exact neighbours and the exact normaliser take hours: recall alone, on a sample.
MOST_ROWS, SAMPLE_ROWS = 150_000, 2000


class Judge:
    """KL against the exact 90 neighbours' affinities, and the recall of the 10 nearest."""

    def __init__(self, X, metric="euclidean", with_kl=True):
        X = X.toarray() if sparse.issparse(X) else X
        self.triplets = np.random.default_rng(0).integers(len(X), size=(3, TRIPLETS))
        self.first_is_nearer = first_is_nearer(X, self.triplets, metric)
        self.rows, self.P = np.arange(len(X)), None
        if len(X) > MOST_ROWS:
            self.rows = np.random.default_rng(0).choice(len(X), SAMPLE_ROWS, replace=False)
        k = NEIGHBORS if with_kl else RECALLED
        distances, self.neighbors = nearest_others(X, self.rows, k, metric)
        if with_kl and len(self.rows) == len(X):
            self.P = joint_probabilities(self.neighbors, distances.astype(float))

    def triplet_accuracy(self, Y):
        """The share of random triplets whose order of distances survives."""
        return np.mean(first_is_nearer(np.asarray(Y), self.triplets) == self.first_is_nearer)

    def score(self, Y):
        """KL, with the exact normaliser and one degree of freedom, and recall."""
        Y = np.ascontiguousarray(Y, float)
        _, on_map = nearest_others(Y, self.rows, RECALLED)
        recall = (on_map[:, :, None] == self.neighbors[:, None, :RECALLED]).sum() / on_map.size
        if self.P is None:
            return np.nan, recall
        p, squared = self.P.data, np.square(Y[self.P.row] - Y[self.P.col]).sum(axis=1)
        axes = np.pad(Y.T, ((0, 3 - Y.shape[1]), (0, 0)))
        return np.sum(p * np.log(p * (1 + squared))) + np.log(normaliser(*axes.copy())), recall


def first_is_nearer(X, triplets, metric="euclidean"):
    anchors, first, second = (X[rows] for rows in triplets)
    return paired_distances(anchors, first, metric=metric) < paired_distances(
        anchors, second, metric=metric
    )


def nearest_others(X, rows, k, metric="euclidean"):
    distances, indices = NearestNeighbors(metric=metric).fit(X).kneighbors(X[rows], k + 1)
    others = np.argsort(indices == rows[:, None], axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, others, 1), np.take_along_axis(indices, others, 1)


def joint_probabilities(neighbors, distances):
    gaps = distances**2 - distances[:, :1] ** 2
    gaps /= gaps.mean(axis=1, keepdims=True)
    log_precision = np.zeros((len(gaps), 1))
    for jump in 8 / 2.0 ** np.arange(26):
        exponents = gaps * np.exp(log_precision)
        weights = np.exp(-exponents)
        total = weights.sum(axis=1, keepdims=True)
        entropy = np.log(total) + (weights * exponents).sum(axis=1, keepdims=True) / total
        log_precision += jump * np.sign(entropy - np.log(PERPLEXITY))
    starts = np.arange(len(gaps) + 1) * NEIGHBORS
    conditional = sparse.csr_array(
        ((weights / total).ravel(), neighbors.ravel(), starts), (len(gaps),) * 2
    )
    joint = ((conditional + conditional.T) / (2 * len(gaps))).tocoo()
    joint.eliminate_zeros()
    return joint


@numba.njit(parallel=True, fastmath=True, error_model="numpy")
def normaliser(x, y, z):
    total = 0.0
    for i in numba.prange(len(x)):
        row = 0.0
        for j in range(len(x)):
            row += 1 / (1 + (x[i] - x[j]) ** 2 + (y[i] - y[j]) ** 2 + (z[i] - z[j]) ** 2)
        total += row - 1
    return total
