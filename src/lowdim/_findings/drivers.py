"""Which columns a result follows."""

from dataclasses import dataclass

import numpy as np

from lowdim._core.matrices import dense
from lowdim._core.sampling import affordable_rows
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import listed, shorten

LEADING_FEATURES = 15

_NEIGHBOURS = 10
_FEWEST_ROWS = 12
_MOST_COLUMNS = 12
# Among thousands of columns, some reach a smaller share by luck.
_LEAST_SHARE = 0.15


@dataclass(frozen=True)
class Drivers:
    """For methods whose axes have no loadings to say what they follow."""

    shares: dict[str, float]
    """The share of each column's variance that neighbours on the map predict, best first."""

    def verdict(self) -> str:
        names = [shorten(name, 40) for name in self.shares][:3]
        return f"The map follows {listed(names)} most closely."


def find_drivers(X: Matrix, names: list[str], reduced: Array) -> Drivers | None:
    from scipy.spatial import KDTree

    if len(rows := affordable_rows(X)) < _FEWEST_ROWS:
        return None
    places, values = reduced[rows, :3], _centred(dense(X[rows]))
    count = min(_NEIGHBOURS, len(rows) // 4)
    nearest = KDTree(places).query(places, count + 1)[1][:, 1:]
    errors = values - sum(values[neighbours] for neighbours in nearest.T) / count
    varies = np.ptp(values, axis=0) > 0
    shares = (1 - (errors**2).sum(axis=0) / np.where(varies, (values**2).sum(axis=0), 1)) * varies
    best = np.argsort(-shares, kind="stable")[:_MOST_COLUMNS]
    found = {names[at]: float(shares[at]) for at in best if shares[at] >= _LEAST_SHARE}
    return Drivers(found) if found else None


def leading_features(table: Table, reduced: Array | None = None) -> list[str]:
    """The features most tied to the first two reduced dimensions, or else the first that vary."""
    rows = affordable_rows(table.X)
    sample = _centred(dense(table.X[rows]))
    spread = np.linalg.norm(sample, axis=0)
    varying = np.flatnonzero(spread > 0)
    if reduced is not None:
        ties = np.abs(_centred(reduced[rows, :2]).T @ sample)[:, varying] / spread[varying]
        # Each axis picks in turn, or the first axis's look-alikes would fill the list.
        varying = varying[np.argsort(-ties, axis=1, kind="stable")[:, :LEADING_FEATURES].T.ravel()]
    return [table.features[at] for at in list(dict.fromkeys(varying))[:LEADING_FEATURES]]


def _centred(values: Array) -> Array:
    """Columns less their means, with 0 in missing cells."""
    present = np.isfinite(values)
    filled = np.where(present, values, 0).astype(np.float64)
    return np.asarray((filled - filled.sum(0) / np.maximum(present.sum(0), 1)) * present)
