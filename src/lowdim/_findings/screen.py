"""Robust outlier screening: every row's T² and Q residual against a PCA of the usual rows.

Outliers inflate the deviations and turn the axes that they would be measured by, and so mask one
another. So they are first set aside, cell by cell and then by projection pursuit, and each row is
measured by a fit to other rows (cross-fitting).
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.sampling import sample_rows, sampling_keys
from lowdim._core.types import Array, Matrix
from lowdim._findings.limits import (
    FALSE_ALARM,
    MOST_UNUSUAL,
    expected_beyond,
    group_allowance,
    tail_limits,
)
from lowdim._findings.separate_group import drifted, in_separate_group
from lowdim._findings.usual import Pattern, Ranges
from lowdim._findings.wild import LEAST_DEVIATIONS

FEWEST_ROWS = 12

_SAMPLE_CELLS = 1_000_000
_SAMPLE_ROWS = (200, 2000)
_MOST_COLUMNS = 4000
_BLOCK_CELLS = 2**17
_FOLDS = 4
_MOST_AXES = 40
_ROWS_PER_AXIS = 8
_FITS = 3
_CANDIDATES = 20
_STARTS, _SPLIT_STARTS = 32, 8
# With fewer rows to each axis, pursuit finds gaps in noise.
_ROWS_PER_PURSUED_AXIS = 16
_GAUSSIAN_REACH, _FAR_CELL = 5, 7
_PURSUIT_STEPS = 6
_FEWEST_BROAD_COLUMNS = 8
# Within this many deviations, nothing is unusual.
_LEAST_DISTANCE = 3
# Where the other rows lie in groups, one with this share of the table is just one more.
_PEER_SHARE = 0.15
# A cell this many times past its column's reach is unusual, however slowly a series got there.
_MOST_DRIFT = 2


class Screen:
    """`squares` holds each row's T² and residual, and `limits` the limit of each.

    `unusual` holds the rows beyond a limit, the farthest first, and `in_group` says which of them
    are a population of their own.
    """

    _ranges: Ranges | None
    _patterns: tuple[Pattern, ...]

    def __init__(self, X: Matrix, kept: int, one_unit: bool) -> None:
        self._shape, n_rows = X.shape, X.shape[0]
        if sparse.issparse(X) and n_rows * X.shape[1] <= _SAMPLE_CELLS:
            X = X.toarray()
        self.columns = np.arange(X.shape[1])
        if X.shape[1] > _MOST_COLUMNS and not sparse.issparse(X):
            self.columns = _telling_columns(X)
            X = np.take(X, self.columns, axis=1)
        width = X.shape[1]
        stored = X.nnz / n_rows + 1 if sparse.issparse(X) else width
        rows = sample_rows(n_rows, int(np.clip(_SAMPLE_CELLS / stored, *_SAMPLE_ROWS)))
        self._X, self._kept = X, kept
        self._folds = np.argsort(sampling_keys(0, n_rows, seed=1)) % _FOLDS
        self._axes = min(width, _MOST_AXES, max(2, len(rows) // _ROWS_PER_AXIS))
        sample, folds = X[rows].astype(float), self._folds[rows]

        usual = self._first_guess(sample, one_unit)
        for _ in range(_FITS):
            self._fit(sample, usual, folds)
            squares, cells = self._measure(sample, folds)
            within = usual & (squares <= self._tail_limits(squares)).all(axis=1)
            if within.sum() >= 0.99 * usual.sum() or within.mean() < 0.5:
                break
            usual = within
        widened = self._widen_ranges(sample, squares)
        if widened or len(rows) < n_rows:
            squares, cells = self._measure(X, self._folds)

        self.squares, self.limits = squares, self._limits(squares)
        excess = np.maximum((squares / np.maximum(self.limits, 1)).max(axis=1), cells**2)
        self._broad = self._broad_excess(rows)
        excess = np.maximum(excess, self._broad)
        unusual = np.argsort(-excess, kind="stable")[: np.count_nonzero(excess > 1)]
        if self._ranges and len(far := unusual[cells[unusual] <= _MOST_DRIFT]):
            unusual = unusual[~np.isin(unusual, far[drifted(self._points, far, unusual, n_rows)])]
        in_group = in_separate_group(self._points, unusual, n_rows)
        if self._is_one_of_several(unusual[in_group]):
            unusual, in_group = unusual[~in_group], in_group[~in_group]
        self.unusual, self.in_group = unusual, in_group

    def _broad_excess(self, sampled: Array) -> Array:
        """How many times each row passes a limit that no single giant cell can raise."""
        excess = np.zeros(self._shape[0])
        if not self._has_far_cell or self._X.shape[1] < _FEWEST_BROAD_COLUMNS:
            return excess

        def measure(rows: Array) -> None:
            for fold, pattern in enumerate(self._patterns):
                part = rows[self._folds[rows] == fold]
                excess[part] = pattern.broad_squares(self._X[part])

        measure(sampled)
        limit = self._tail_limits(excess[sampled, None], among=len(excess) / len(sampled))[0]
        # The distance is part of the whole one, so most rows need not be measured.
        far = np.flatnonzero(self.squares.sum(axis=1) > limit)
        map_blocks(measure, [far[block] for block in row_blocks(len(far), _SAMPLE_ROWS[0])])
        return np.asarray(excess / limit)

    def _points(self, rows: Array) -> Matrix:
        if sparse.issparse(self._X):
            return self._X[rows] @ sparse.diags_array(self._weights)
        return self._patterns[0].sphered(self._X[rows])

    def _is_one_of_several(self, group: Array) -> bool:
        """Whether it is a large group in a table of groups, with no wild value to mark it."""
        if not (self._ranges and self._is_split and len(group) >= _PEER_SHARE * self._shape[0]):
            return False
        rows = self._X[group[sample_rows(len(group), _SAMPLE_ROWS[0])]]
        sizes = np.abs(rows - self._ranges.median) / self._ranges.deviation
        return bool(np.median(sizes.max(axis=1)) < LEAST_DEVIATIONS)

    def _widen_ranges(self, sample: Matrix, squares: Array) -> bool:
        """Rows that are off in every column can make a rare column's own values look wild."""
        on_pattern = np.asarray((squares <= self._tail_limits(squares)).all(axis=1))
        if not self._ranges or not 0.5 < on_pattern.mean() < 0.98:
            return False
        if not (self._ranges.worst(sample[on_pattern]) > 1).any():
            return False
        reach = Ranges.of(sample[on_pattern], self._shape).reach
        self._ranges = replace(self._ranges, reach=np.maximum(self._ranges.reach, reach))
        return True

    @property
    def has_long_tails(self) -> bool:
        """Whether some row lies farther out than any would of a Gaussian table."""
        if self._ranges:
            return self._has_far_cell
        middle, top = np.sqrt(np.quantile(self.squares, [0.5, 1], axis=0))
        return bool((top > 1.5 * middle + _GAUSSIAN_REACH).any())

    def farthest(self, count: int) -> list[tuple[int, int]]:
        """The rows that lie farthest out, each with the one of `columns` that takes it there."""
        rows = np.argsort(-self.squares.sum(axis=1), kind="stable")[:_CANDIDATES]
        if self._ranges:
            sizes = np.abs(self._X[rows] - self._ranges.median) / self._ranges.deviation
        else:
            sizes = np.vstack([sum(self._terms(row)) for row in rows])
        order = np.argsort(-sizes.max(axis=1), kind="stable")[:count]
        return [(int(rows[at]), int(sizes[at].argmax())) for at in order if sizes[at].any()]

    def _terms(self, row: int) -> tuple[Array, Array]:
        return self._patterns[int(self._folds[row])].terms(self._X[[row]], self._kept)

    def causes(self, row: int) -> tuple[Array, Array]:
        """Each of `columns`' part in making the row extreme, and off the pattern; 0 if not."""
        cells, beyond = self._X[[row]], self.squares[row] > self.limits
        beyond[1] |= self._broad[row] > 1
        along, across = self._terms(row)
        if self._ranges and (excess := self._ranges.excess(cells)).max() > 1:
            return excess[0] * (excess[0] > 1), across[0] * beyond[1]
        return along[0] * beyond[0], across[0] * beyond[1]

    def _first_guess(self, sample: Matrix, one_unit: bool) -> Array:
        """Which rows seem usual. They settle each column's weight and least variance."""
        width = sample.shape[1]
        self._weights, self._floor, self._step = np.ones(width), np.zeros(width), 0.0
        self._ranges = None if sparse.issparse(sample) else Ranges.of(sample, self._shape)
        self._has_far_cell = False
        usual = self._worst_cells(sample) <= 1
        if self._ranges:
            self._weigh(sample[usual], self._ranges, one_unit)
        pattern = self._pattern(sample[usual])
        excess, self._is_split = _clump_excess(
            pattern.whitened(sample[usual]), pattern.floor_shares
        )
        usual[usual] = excess <= group_allowance(excess)
        # A long-tailed column has its own range, and would drown the others in a sum.
        heaviness = self._ranges.heaviness(sample[usual]) if self._ranges else np.zeros(width)
        self._floor += heaviness**2 * pattern.unexplained
        return usual

    def _weigh(self, usual: Array, ranges: Ranges, one_unit: bool) -> None:
        """Scale the columns by the usual rows alone, and so that no discrete step is a long way."""
        least = ranges.least_spread(usual)
        # Measured from a row, so that a constant's deviation is 0 and not its mean's rounding.
        spread = np.maximum((usual - usual[:1]).std(axis=0), least)
        spread[spread == 0] = np.inf
        if not one_unit:
            self._weights = ranges.judged / spread
        self._floor = (least * self._weights) ** 2
        self._has_far_cell = bool((np.abs(usual - ranges.median) > _FAR_CELL * spread).any())
        self._step = 2 * float((least / spread).max())

    def _pattern(self, rows: Matrix) -> Pattern:
        return Pattern.of(rows, self._weights, self._floor, min(self._axes, rows.shape[0]))

    def _fit(self, sample: Matrix, usual: Array, folds: Array) -> None:
        """A pattern for each fold from the other folds: a row would fit its own too well."""

        def fit(fold: int) -> tuple[Pattern, Array]:
            pattern = self._pattern(sample[usual & (folds != fold)])
            if sparse.issparse(sample):
                return pattern, np.empty((2, 0))
            terms = pattern.terms(sample[usual & (folds == fold)], self._kept)
            return pattern, np.array([each.max(axis=1, initial=0) for each in terms])

        self._patterns, largest = zip(*map_blocks(fit, range(_FOLDS)), strict=True)
        self._largest_terms = np.hstack(largest)

    def _worst_cells(self, rows: Matrix) -> Array:
        return self._ranges.worst(rows) if self._ranges else np.zeros(rows.shape[0])

    def _measure(self, X: Matrix, folds: Array) -> tuple[Array, Array]:
        """Each row's T² and residual, and how far its worst cell passes its column's reach."""
        squares, cells = np.empty((X.shape[0], 2)), np.empty(X.shape[0])

        def fill(rows: Array) -> None:
            block = X[rows]
            squares[rows] = self._patterns[folds[rows[0]]].squares(block, self._kept)
            cells[rows] = self._worst_cells(block)

        size = 4096 if sparse.issparse(X) else max(32, _BLOCK_CELLS // X.shape[1])
        members = [np.flatnonzero(folds == fold) for fold in range(_FOLDS)]
        map_blocks(fill, [rows[block] for rows in members for block in row_blocks(len(rows), size)])
        return squares, cells

    def _tail_limits(self, squares: Array, among: float = 1) -> Array:
        """`squares` are those of one row `among` so many."""
        limits = tail_limits(np.sqrt(squares.T), FALSE_ALARM / among, step=self._step)
        return np.asarray(limits.clip(min=_LEAST_DISTANCE) ** 2)

    def _limits(self, squares: Array) -> Array:
        limits = self._tail_limits(squares)
        if size := self._largest_terms.shape[1]:
            # A sum over many columns looks Gaussian until one heavy-tailed term outgrows the rest.
            chance = expected_beyond((squares > limits).any(axis=1).sum()) * size / len(squares)
            term = tail_limits(np.sqrt(self._largest_terms), float(chance), most=0) ** 2
            limits = np.maximum(limits, np.median(squares, axis=0) + term)
        return np.where(squares.any(axis=0), limits, 0)


def _telling_columns(X: Array) -> Array:
    """Of very many columns, those whose range is widest for their middle, and as many at random."""
    rows = sample_rows(len(X), _SAMPLE_ROWS[0] // 2)

    def spans(block: slice) -> Array:
        ordered = np.sort(np.ascontiguousarray(X[rows, block].T), axis=1)
        middle = ordered[:, 7 * len(rows) // 10] - ordered[:, 3 * len(rows) // 10]
        return np.array([np.ptp(X[:, block], axis=0), middle], dtype=float)

    whole, middle = np.hstack(map_blocks(spans, row_blocks(X.shape[1], 1024)))
    # A column that mostly holds one value has no middle, so is set beside the others' ranges.
    width = whole / np.where(middle > 0, middle, whole.mean() / 5 or 1)
    widest = np.argsort(-width, kind="stable")[: _MOST_COLUMNS // 2]
    return np.union1d(widest, sample_rows(X.shape[1], _MOST_COLUMNS // 2))


def _clump_excess(whitened: Array, floor_shares: Array) -> tuple[Array, bool]:
    """How many times each row passes a limit along telling directions (projection pursuit).

    Also whether one of them splits the rows into two large groups.
    """
    whitened = whitened.clip(-1e9, 1e9)[:, : max(2, len(whitened) // _ROWS_PER_PURSUED_AXIS)]
    farthest = np.argsort(-(whitened**2).sum(axis=1), kind="stable")[:_STARTS]
    starts = whitened[np.union1d(farthest, sample_rows(len(whitened), _STARTS))]
    skewed = np.vstack([starts, np.eye(whitened.shape[1])])
    skewed = _pursued(skewed, whitened, np.square, _PURSUIT_STEPS)
    # The mean of the rows at the far end is the discriminant between them and the rest.
    skewed = _pursued(skewed, whitened, lambda places: places > 1, 2)
    # A large group makes little skewness, but it shapes the leading axes.
    leading = np.eye(whitened.shape[1])[:_SPLIT_STARTS]
    split = _pursued(np.vstack([leading, -leading]), whitened, lambda at: at > 0.6, _PURSUIT_STEPS)
    directions = np.vstack([skewed, split])
    places = directions @ whitened.T
    # Not the median, which would fall between two groups of one size.
    gaps = np.abs(places - np.quantile(places, 0.4, axis=1, keepdims=True))
    steps = 2 * np.sqrt(directions**2 @ floor_shares[: whitened.shape[1]])
    limits = tail_limits(gaps, most=0.55, step=steps).clip(min=1e-3)[:, None]
    # Pursuit can squeeze half of a short table together, but leaves the rest close by.
    apart = (gaps > limits + 0.5).sum(axis=1) >= 0.85 * (gaps > limits).sum(axis=1)
    # A split between two large groups says nothing of the rows that are apart in other ways.
    large = (gaps > limits).mean(axis=1) > MOST_UNUSUAL
    return (gaps / limits)[apart & ~large].max(axis=0, initial=0), bool((apart & large).any())


def _pursued(
    directions: Array, whitened: Array, weigh: Callable[[Array], Array], steps: int
) -> Array:
    """Turn each direction to the mean of the rows, as weighed by their places along it."""
    for _ in range(steps):
        directions = weigh(directions @ whitened.T) @ whitened
        directions /= np.linalg.norm(directions, axis=1, keepdims=True) + 1e-30
    return directions
