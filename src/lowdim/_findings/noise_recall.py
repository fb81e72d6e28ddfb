"""What a map can keep of rows that are noise: the yardstick for a result's neighbour recall.

The figures are the recall of 10 neighbours on Gaussian noise, in 2-D and with default settings.
benchmarks/verdicts/findings.py checks t-SNE's on other noise.

Copies of rows are easy to keep together, so a table of a few flags beats the yardstick by far.
"""

import numpy as np

from lowdim._core.matrices import dense
from lowdim._core.types import Array, Matrix

_ROWS = (30, 100, 300, 1000, 3000, 10_000)
_DIMENSIONS = (3, 5, 10, 20, 30, 60, 160)
_TSNE = (
    (0.769, 0.682, 0.582, 0.573, 0.572, 0.545, 0.531),
    (0.711, 0.575, 0.453, 0.373, 0.342, 0.309, 0.292),
    (0.675, 0.528, 0.382, 0.277, 0.229, 0.174, 0.151),
    (0.685, 0.523, 0.340, 0.228, 0.187, 0.084, 0.044),
    (0.669, 0.534, 0.322, 0.208, 0.169, 0.052, 0.018),
    (0.663, 0.510, 0.323, 0.191, 0.154, 0.042, 0.006),
)
_UMAP = (
    (0.740, 0.642, 0.573, 0.526, 0.511, 0.502, 0.500),
    (0.691, 0.571, 0.425, 0.343, 0.307, 0.268, 0.238),
    (0.656, 0.533, 0.363, 0.253, 0.216, 0.157, 0.121),
    (0.650, 0.487, 0.308, 0.178, 0.133, 0.065, 0.034),
    (0.610, 0.432, 0.237, 0.117, 0.081, 0.027, 0.011),
    (0.540, 0.339, 0.130, 0.057, 0.035, 0.009, 0.002),
)
_RECALL = {"t-SNE": _TSNE, "UMAP": _UMAP}


def local_dimension(distances: Array) -> float:
    """How many directions a typical row's neighbours lie in (Levina and Bickel's estimate).

    Each line holds a row's distances to its nearest rows, nearest first. Copies are passed over.
    """
    nearer, farthest = distances[:, :-1], distances[:, -1:]
    apart = (nearer > 1e-6 * farthest) & (farthest > 0)
    if not (rows := apart.any(axis=1)).any():
        return 1.0
    logs = np.log(np.divide(farthest, nearer, out=np.ones_like(nearer), where=apart))
    return float(1 / max(np.median(logs[rows].sum(axis=1) / apart[rows].sum(axis=1)), 1e-9))


def is_round(rows: Matrix) -> bool:
    """Whether no direction holds clearly more variance than Marchenko and Pastur's law allows."""
    products = dense(rows @ rows.T)
    products = products - products.mean(axis=0)
    squares = np.linalg.eigvalsh(products - products.mean(axis=1, keepdims=True))
    edge = (1 + np.sqrt(rows.shape[1] / rows.shape[0])) ** 2 * squares.sum() / rows.shape[1]
    return bool(squares[-1] < 1.4 * edge)


def yardstick_rows(n_rows: int) -> int:
    """The nearest number of rows for which the recall of noise is known."""
    return int(np.clip(n_rows, _ROWS[0], _ROWS[-1]))


def noise_recall(n_rows: int, dimension: float, yardstick: str) -> float:
    """The recall of a map of this many rows of noise, of this `local_dimension`."""
    table = np.log(_RECALL[yardstick])
    by_rows = [np.interp(np.log(dimension), np.log(_DIMENSIONS), row) for row in table]
    return float(np.exp(np.interp(np.log(n_rows), np.log(_ROWS), by_rows)))
