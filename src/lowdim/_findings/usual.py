"""What the usual rows of a table look like: each column's range, and their principal axes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.matrices import dense, row_dots
from lowdim._core.types import Array, Matrix
from lowdim._findings import wild
from lowdim._findings.limits import FALSE_ALARM, group_allowance, tail_limits

_BLOCK_CELLS = 2**17
# A column that mostly holds one value needs this many others to show what is usual for them.
_FEWEST_OTHERS = 5
_TIED_ROOM = 300
_FEWEST_POOLED_CELLS = 400
_LONG_COLUMN, _DISTINCT = 4_000, 1e-6
_POWER_STEPS = 2
# A strong axis has this many times the variance of a middling one.
_STRONG_AXIS = 5
# A variance below this share of the largest is rounding, in float32 too.
_ROUNDING = 1e-11


@dataclass(frozen=True, eq=False)
class Ranges:
    """Each column's median, and how far from it a cell may lie."""

    median: Array
    reach: Array
    deviation: Array
    """Of the cells that differ from the median, less any wild ones."""
    step: Array
    """The usual gap between two values of a discrete column; next to 0 for a continuous one."""
    spiked: Array
    """Whether one value fills half of the column."""
    judged: Array
    """Whether the column varies in enough rows to show what is usual for them."""

    @classmethod
    def of(cls, sample: Array, shape: tuple[int, int]) -> Ranges:
        """`sample` is drawn from a table of this `shape`."""
        size, width = sample.shape
        false_alarm = FALSE_ALARM * size / shape[0]
        parts = map_blocks(
            lambda block: _column_ranges(sample[:, block], false_alarm, shape[1]),
            row_blocks(width, max(1, _BLOCK_CELLS // size)),
        )
        median, reach, step, spread, deviation = map(np.concatenate, zip(*parts, strict=True))
        gaps, spiked, judged = np.abs(sample - median), np.isinf(spread), np.isfinite(reach)
        # Columns with like tails say together, far better than each alone, where those end.
        largest, widest_step = (gaps / spread).max(axis=1), (step / spread).max()
        limit = tail_limits(largest[None], false_alarm, step=3 * widest_step)[0] or 1
        if _has_gaussian_tail((gaps / spread)[:, ~spiked]):
            limit = min(limit, 3 * widest_step - 1.5 * ndtri(false_alarm / 2 / size / shape[1]))
        pooled = spread * limit
        nearing = ((gaps > pooled / 2) & (gaps <= pooled)).sum(axis=0)
        alike = nearing <= 3 + 3 * np.median(nearing)
        reach = np.where(alike, np.minimum(reach, pooled), reach)
        reach *= group_allowance((gaps / reach).max(axis=1))
        deviation[~judged] = wild.lone_deviation(deviation[judged & spiked])
        reach = np.minimum(reach, deviation * wild.ceilings(gaps / deviation, spiked, shape[0]))
        return cls(median, reach, deviation, step, spiked, judged)

    def excess(self, rows: Array) -> Array:
        """Each cell's distance from the median, as a multiple of its column's reach."""
        gaps = rows - self.median
        gaps /= self.reach
        return np.asarray(np.abs(gaps, out=gaps))

    def worst(self, rows: Array) -> Array:
        """Each row's largest `excess`, or 0 if it has none."""
        dtype = np.result_type(rows, np.float32)
        with np.errstate(over="ignore"):
            low, high = (
                (self.median - self.reach).astype(dtype),
                (self.median + self.reach).astype(dtype),
            )
        outside = ((rows < low) | (rows > high)).any(axis=1)
        worst = np.zeros(len(rows))
        worst[outside] = self.excess(rows[outside]).max(axis=1)
        return worst

    def least_spread(self, rows: Array) -> Array:
        """A deviation for each discrete column, by which its rarer values are not far out."""
        gaps = np.sort(np.abs(rows[:, self.spiked] - self.median[self.spiked]), axis=0)
        others, lines = np.count_nonzero(gaps, axis=0), np.arange(gaps.shape[1])
        middle, high = gaps[-1 - others // 2, lines], gaps[-1 - others // 7, lines]
        least = self.step / 2
        least[self.spiked] = high**2 / np.where(middle > 0, 2 * middle, 1)
        return least

    def heaviness(self, rows: Array) -> Array:
        """How many deviations each column's 95th percentile lies beyond a Gaussian's, roughly."""
        middle, high = np.quantile(np.abs(rows - self.median), [0.7, 0.95], axis=0)
        beyond = 2 * np.maximum(high - 2.2 * middle, 0) * ~self.spiked
        return np.asarray(beyond / (rows.std(axis=0) + 1e-300))


def _has_gaussian_tail(gaps: Array) -> bool:
    """A Gaussian's 99th percentile is 2.5 spreads, give or take the error of so many cells."""
    enough = gaps.size >= _FEWEST_POOLED_CELLS
    return bool(enough and np.quantile(gaps, 0.99) < 2.55 + 13 / np.sqrt(gaps.size))


def _with_whole_flags(columns: Array) -> Array:
    """Round the cells of a flag that hold its mean, beside which its ones would look wild."""
    between = (columns > 0) & (columns < 1)
    fill = columns[np.arange(len(columns)), between.argmax(axis=1), None]
    filled = between.any(axis=1) & (~between | (columns == fill)).all(axis=1)
    filled &= (columns == 0).any(axis=1) & (columns == 1).any(axis=1)
    return np.where(between & filled[:, None], fill.round(), columns)


def _column_ranges(sample: Array, false_alarm: float, among: int) -> tuple[Array, ...]:
    """The median, reach, step, spread and deviation. A spiked column's spread is infinite."""
    columns = _with_whole_flags(np.sort(np.ascontiguousarray(sample.T, dtype=float), axis=1))
    size, lines = columns.shape[1], np.arange(len(columns))
    median = columns[:, size // 2]
    offsets = columns - median[:, None]
    gaps = np.sort(np.abs(offsets), axis=1)
    ties, own = (gaps == 0).sum(axis=1), wild.own_counts(gaps)
    others = own - ties
    spiked, judged = 2 * ties >= size, others >= _FEWEST_OTHERS
    # The more cells share the median, the farther past them the step is read, to skip stray ones.
    step = gaps[lines, np.minimum(ties + np.minimum(ties, others) // 2, size - 1)] * judged
    # Tied values say nothing of a tail, so the fewer the others, the wider a gap must be.
    ratio = 1 + np.minimum(2 * (ties - 1) / size, 1) * _TIED_ROOM / np.maximum(others, 1)
    # Folded together, the end of a skewed column's short side would pass for the end of its tail.
    sides = (np.maximum(sign * offsets, step[:, None]) for sign in (1, -1))
    limits = [
        tail_limits(side, false_alarm, among=among, step=3 * step, ratio=ratio) for side in sides
    ]
    reach = np.maximum(*limits)
    spread = np.where(spiked, np.inf, gaps[:, 7 * size // 10])
    deviation = wild.deviations(offsets, gaps[lines, own - 2 - others // 200])
    # A few amounts among zeros show little of their tail.
    deviation *= 1 + spiked * 8 / np.maximum(others, 1)
    return median, np.where(judged, reach, np.inf), step, spread, deviation


@dataclass(frozen=True, eq=False)
class Pattern:
    """The leading principal axes of some rows, with one variance for all other directions."""

    mean: Array
    weights: Array
    """What each column is multiplied by, once it is centred."""
    axes: Array
    """One to a column."""
    variances: Array
    rest: float
    """The variance off the axes; infinite if they span every column."""
    floor_shares: Array
    """How much of each axis's variance stands for the steps of discrete columns."""

    @classmethod
    def of(cls, rows: Matrix, weights: Array, floor: Array, count: int) -> Pattern:
        """`floor` is the least variance of each weighted column, as its steps give it."""
        size, width = rows.shape
        mean = np.asarray(rows.mean(axis=0, dtype=float)).ravel()
        rows, shift = _weighted(rows, mean, weights)
        axes = np.eye(width, count)
        if count < width:
            axes = np.random.default_rng(0).normal(size=(size, count))
            for step in range(_POWER_STEPS):
                scores = np.linalg.qr(rows @ axes - shift @ axes)[0] if step else axes
                axes = _orthonormal(rows.T @ scores - np.outer(shift, scores.sum(axis=0)))
        scores = rows @ axes - shift @ axes
        variances, turn = np.linalg.eigh(scores.T @ scores / size + (axes.T * floor) @ axes)
        total = row_dots(rows, rows).mean() - shift @ shift + floor.sum()
        least = _ROUNDING * total or 1.0
        rest = max((total - variances.sum()) / (width - count), least) if count < width else np.inf
        axes, variances = axes @ turn[:, ::-1], np.maximum(variances[::-1], least)
        return cls(mean, weights, axes, variances, rest, floor @ axes**2 / variances)

    @property
    def unexplained(self) -> Array:
        """The variance of each weighted column that the others cannot predict."""
        return np.asarray(1 / (self.axes**2 @ (1 / self.variances - 1 / self.rest) + 1 / self.rest))

    def whitened(self, rows: Matrix) -> Array:
        rows, shift = _weighted(rows, self.mean, self.weights)
        return np.asarray((rows @ self.axes - shift @ self.axes) / np.sqrt(self.variances))

    def sphered(self, rows: Array) -> Array:
        """The rows, placed so that Euclidean distances between them are Mahalanobis distances."""
        offsets = (rows - self.mean) * self.weights
        scores = offsets @ self.axes
        off_axes = (offsets - scores @ self.axes.T) / np.sqrt(self.rest)
        return np.asarray(off_axes + scores / np.sqrt(self.variances) @ self.axes.T)

    def squares(self, rows: Matrix, kept: int) -> Array:
        """Two columns: the squared Mahalanobis distance along the `kept` axes, and off them."""
        rows, shift = _weighted(rows, self.mean, self.weights)
        scores = (rows @ self.axes - shift @ self.axes) ** 2
        size = row_dots(rows, rows)
        if sparse.issparse(rows):
            size += shift @ shift - 2 * (rows @ shift)
        left = np.maximum(size - scores.sum(axis=1), 0) / self.rest
        scores /= self.variances
        return np.column_stack([scores[:, :kept].sum(axis=1), scores[:, kept:].sum(axis=1) + left])

    def broad_squares(self, rows: Array) -> Array:
        """The squared distance off the strong axes, less all that any one cell can account for."""
        strong = np.count_nonzero(self.variances > _STRONG_AXIS * np.median(self.variances))
        gains = np.where(np.arange(len(self.variances)) < strong, 0, 1 / self.variances)
        gains -= 1 / self.rest
        offsets = (rows - self.mean) * self.weights
        pull = (offsets @ self.axes * gains) @ self.axes.T + offsets / self.rest
        own = np.maximum(self.axes**2 @ gains + 1 / self.rest, 1e-300)
        return np.asarray(np.maximum(row_dots(offsets, pull) - (pull**2 / own).max(axis=1), 0))

    def terms(self, rows: Matrix, kept: int) -> tuple[Array, Array]:
        """Both of `squares`, split into a term for each column."""
        offsets = (dense(rows) - self.mean) * self.weights
        scores = offsets @ self.axes
        leading, others = self.axes[:, :kept].T, self.axes[:, kept:].T
        along = offsets * ((scores / self.variances)[:, :kept] @ leading)
        offsets -= scores[:, :kept] @ leading
        pull = (scores * (1 / self.variances - 1 / self.rest))[:, kept:] @ others
        return along, offsets * (pull + offsets / self.rest)


def _orthonormal(columns: Array) -> Array:
    """A basis of their span. Products are far quicker than QR for very long, distinct columns."""
    if len(columns) > _LONG_COLUMN:
        squares, turn = np.linalg.eigh(columns.T @ columns)
        if squares[0] > _DISTINCT * squares[-1]:
            return np.asarray(columns @ (turn / np.sqrt(squares)))
    return np.asarray(np.linalg.qr(columns)[0])


def _weighted(rows: Matrix, mean: Array, weights: Array) -> tuple[Matrix, Array]:
    """The weighted rows, and what is still to be taken from them: sparse ones are not centred."""
    if sparse.issparse(rows):
        return rows @ sparse.diags_array(weights), mean * weights
    offsets = rows - mean
    offsets *= weights
    return offsets, np.zeros_like(mean)
