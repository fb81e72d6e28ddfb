"""Which columns a result follows."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtri

from lowdim._blocks.threads import map_blocks
from lowdim._core.matrices import dense
from lowdim._core.sampling import affordable_rows, sample_rows
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import listed, shorten

LEADING_FEATURES = 15

_NEIGHBOURS = 10
_FEWEST_ROWS = 12
_MOST_COLUMNS = 12
# Among thousands of columns, some reach a smaller share by luck.
_LEAST_SHARE = 0.15
_LINKED_ROWS = 600
_FALSE_ALARM = 0.01
_CHANCE_COPIES = 0.1


@dataclass(frozen=True)
class Drivers:
    """For methods whose axes have no loadings to say what they follow."""

    shares: dict[str, float]
    """The share of each column's variance that neighbours on the map predict, best first."""
    anonymous: bool = False
    """Whether the columns are mere coordinates, whose names would tell a reader nothing."""
    beyond_chance: bool = True
    """If not, no column passed the test, and these come nearest."""

    def verdict(self) -> str | None:
        names = [shorten(name, 40) for name in self.shares][:3]
        return None if self.anonymous else f"The map follows {listed(names)} most closely."


def find_drivers(
    X: Matrix,
    names: list[str],
    reduced: Array,
    *,
    classes: Array | None = None,
    anonymous: Collection[str] = (),
) -> Drivers | None:
    """`classes` are those that the method learned from. None if there are too few rows to tell.

    A column with a large share is named only if rows that are near in the other columns are alike
    in it, if it shapes the map alone, or if it differs between the `classes`.
    """
    if len(rows := affordable_rows(X)) < _FEWEST_ROWS:
        return None
    values = _centred(dense(X[rows]))
    if len(distinct := _without_copies(values)) < _FEWEST_ROWS:
        return _unproven(names, _shares(values, reduced[rows]))
    rows, values = rows[distinct], _centred(values[distinct])
    shares, varies = _shares(values, reduced[rows]), np.ptp(values, axis=0) > 0

    is_anonymous = np.array([name in anonymous for name in names])
    for among in (~is_anonymous, is_anonymous):
        best = np.argsort(-shares * among, kind="stable")[:_MOST_COLUMNS]
        best = best[among[best] & (shares[best] >= _LEAST_SHARE)]
        if not len(best):
            continue
        # A map is made from the columns, so it predicts them even if they are noise.
        if classes is None:
            real = _stand_out(values[:, varies], shares[varies])[np.cumsum(varies)[best] - 1]
            real |= _linked(values, best, _neighbour_count(len(rows)))
        else:
            real = _differ_by_class(values, best, classes[rows])
        if real.any():
            found = {names[at]: float(shares[at]) for at in best[real]}
            return Drivers(found, among is is_anonymous)
    return _unproven(names, shares)


def _unproven(names: list[str], shares: Array) -> Drivers:
    best = np.argsort(-shares, kind="stable")[:_MOST_COLUMNS]
    return Drivers({names[at]: max(float(shares[at]), 0) for at in best}, beyond_chance=False)


def _shares(values: Array, reduced: Array) -> Array:
    """How much of each centred column's variance a row's neighbours on the map predict."""
    from scipy.spatial import KDTree

    places, count = reduced[:, :3], _neighbour_count(len(values))
    nearest = KDTree(places).query(places, count + 1)[1][:, 1:]
    errors = values - sum(values[neighbours] for neighbours in nearest.T) / count
    varies = np.ptp(values, axis=0) > 0
    unexplained = (errors**2).sum(axis=0) / np.where(varies, (values**2).sum(axis=0), 1)
    return np.asarray((1 - unexplained) * varies)


def _neighbour_count(n_rows: int) -> int:
    return min(_NEIGHBOURS, n_rows // 4)


def _without_copies(values: Array) -> Array:
    """The first of each set of equal rows, as a copy predicts every column, noise included.

    All rows if the columns have so few values that rows are equal by chance.
    """
    firsts = {row.tobytes(): at for at, row in reversed(list(enumerate(values)))}
    chance_copies = float(len(values))
    for column in values.T if len(firsts) < len(values) else ():
        chance_copies *= ((np.unique(column, return_counts=True)[1] / len(values)) ** 2).sum()
        if chance_copies < _CHANCE_COPIES:
            return np.sort(list(firsts.values()))
    return np.arange(len(values))


def _linked(values: Array, columns: Array, count: int) -> Array:
    """Whether rows that are near in all the other columns are alike in each of `columns`."""
    values = values[sample_rows(len(values), _LINKED_ROWS)]
    size, width = values.shape
    gram = values @ values.T
    # Less each row's own square, which changes no order.
    distances = gram.diagonal() - 2 * gram
    # Ties are broken at random, or rounding would break them by the column that is left out.
    distances += 1e-9 * np.median(gram.diagonal()) * np.random.default_rng(0).random(gram.shape)
    np.fill_diagonal(distances, np.inf)

    def evidence(column: int) -> float:
        own = values[:, column]
        others = distances - own * (own - 2 * own[:, None])
        nearest = np.argpartition(others, count, axis=1)[:, :count]
        # Moran's I, of sizes too, as the other columns may not tell a value from its opposite.
        ranks = np.array([_standard_ranks(own), _standard_ranks(np.abs(own))])
        likeness = (ranks * ranks[:, nearest].mean(axis=2)).mean(axis=1).max()
        # By chance it varies most if all neighbours are mutual.
        return float(likeness / np.sqrt(2 / (size * count)))

    return np.asarray(np.array(map_blocks(evidence, list(columns))) > _chance_bound(width))


def _differ_by_class(values: Array, columns: Array, classes: Array) -> Array:
    """By the Kruskal-Wallis test."""
    _, codes, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    sums = np.array([np.bincount(codes, _standard_ranks(values[:, at])) for at in columns])
    chances = chdtrc(max(len(sizes) - 1, 1), (sums**2 / sizes).sum(axis=1))
    return np.asarray(chances < _FALSE_ALARM / values.shape[1])


def _stand_out(values: Array, shares: Array) -> Array:
    """Which columns shape the map on their own: by a far wider spread, or by two separate peaks."""
    variances = (values**2).mean(axis=0)
    standard = values / np.sqrt(variances)
    squares = standard**2
    skew = (squares * standard).mean(axis=0)
    # Kurtosis less squared skewness is 1 for two values, and 1.8 for uniform ones.
    two_peaks = (squares**2).mean(axis=0) - skew**2 < 1.8 - 4 / len(values) ** 0.5
    alone = (two_peaks & (two_peaks.mean() <= 0.5)) | (variances > 9 * np.median(variances))
    return np.asarray(alone & (1 - shares < (1 - np.median(shares)) / 2))


def _chance_bound(width: int) -> float:
    """In deviations. Moran's I of a few rows has a longer tail than a Gaussian."""
    return float(1 - ndtri(_FALSE_ALARM / width))


def _standard_ranks(column: Array) -> Array:
    _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2)[codes]
    return np.asarray((ranks - ranks.mean()) / (ranks.std() or 1))


def leading_features(
    table: Table, reduced: Array | None = None, used: Array | None = None
) -> list[str]:
    """The features most tied to the first two reduced dimensions, or else the first that vary.

    `used` holds the positions of those that the method saw, if it saw only some.
    """
    rows = affordable_rows(table.X)
    sample = _centred(dense(table.X[rows]))
    spread = np.linalg.norm(sample, axis=0)
    varying = np.flatnonzero(spread > 0)
    varying = varying if used is None else np.intersect1d(varying, used)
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
