"""Which columns a result follows."""

import re
from collections import defaultdict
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

_NUMBERED = re.compile(r"(?P<stem>.*?)[\W_]*(?P<number>\d{1,9})\]?")
_COORDINATE = re.compile(r"(^|[\W_])(emb(ed(dings?)?)?|latent|vec(tor)?|pixel|px)$", re.IGNORECASE)
_BLAND = re.compile(
    r"(^|[\W_])(|[cdefhvxz]|col(umn)?|dim(ension)?|feat(ure)?|var|pc|svd|unit)$", re.IGNORECASE
)
_MANY_COORDINATES = 16


@dataclass(frozen=True)
class Drivers:
    """For methods whose axes have no loadings to say what they follow."""

    shares: dict[str, float]
    """The share of each column's variance that neighbours on the map predict, best first."""
    anonymous: bool = False
    """Whether the columns are mere coordinates, whose names would tell a reader nothing."""

    def verdict(self) -> str | None:
        names = [shorten(name, 40) for name in self.shares][:3]
        return None if self.anonymous else f"The map follows {listed(names)} most closely."


def find_drivers(
    X: Matrix,
    names: list[str],
    reduced: Array,
    *,
    classes: Array | None = None,
    one_unit: bool = False,
) -> Drivers | None:
    """`classes` are those that the method learned from. None if it follows only noise."""
    from scipy.spatial import KDTree

    if len(rows := affordable_rows(X)) < _FEWEST_ROWS:
        return None
    places, values = reduced[rows, :3], _centred(dense(X[rows]))
    count = min(_NEIGHBOURS, len(rows) // 4)
    nearest = KDTree(places).query(places, count + 1)[1][:, 1:]
    errors = values - sum(values[neighbours] for neighbours in nearest.T) / count
    varies = np.ptp(values, axis=0) > 0
    shares = (1 - (errors**2).sum(axis=0) / np.where(varies, (values**2).sum(axis=0), 1)) * varies

    anonymous = are_anonymous(names, one_unit)
    for among in (~anonymous, anonymous):
        best = np.argsort(-shares * among, kind="stable")[:_MOST_COLUMNS]
        best = best[among[best] & (shares[best] >= _LEAST_SHARE)]
        if not len(best):
            continue
        # A map is made from the columns, so it predicts them even if they are noise.
        if classes is None:
            real = _stand_out(values[:, varies], shares[varies])[np.cumsum(varies)[best] - 1]
            real |= _linked(values, best, count)
        else:
            real = _differ_by_class(values, best, classes[rows])
        if real.any():
            return Drivers({names[at]: float(shares[at]) for at in best[real]}, among is anonymous)
    return None


def are_anonymous(names: list[str], one_unit: bool = False) -> Array:
    """Which columns are numbered coordinates, as an embedding's are, and not items or years."""
    families = defaultdict(list)
    for position, name in enumerate(names):
        if match := _NUMBERED.fullmatch(name):
            families[match["stem"]].append((int(match["number"]), position))
    anonymous = np.zeros(len(names), bool)
    for stem, members in families.items():
        numbers, positions = zip(*members, strict=True)
        counted = len(members) >= _MANY_COORDINATES and min(numbers) <= 2
        is_table = one_unit and len(members) == len(names)
        if _COORDINATE.search(stem) or (counted and (is_table or _BLAND.search(stem))):
            anonymous[list(positions)] = True
    return anonymous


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
