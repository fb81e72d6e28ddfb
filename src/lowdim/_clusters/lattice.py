"""The steps of discrete columns, which leave empty space between rows without parting groups.

The gap test must not take that space for a gap, whether it comes of even or uneven steps, of heaps
at round numbers, or of a flag that was made from an amount.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lowdim._clusters.projection import Projection, row_norms
from lowdim._core.matrices import dense
from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array, Matrix

_SAMPLE_ROWS = 5_000
_MOST_COLUMNS = 1_000
# A value is a point mass if it is this many times as common as the values next to it.
_EXCESS_AT_END, _EXCESS_INSIDE = 1.5, 10
_LEAST_MASS, _FEWEST_TIES = 0.02, 5
# A space between two values of so many rows is a step, unless it is this many times the next.
_STEP_TIES, _STEP_GROWTH = 3, 3.01
# A flag has a third value once its empty cells are filled.
_FLAG_LEVELS = 3
# A heap is this many times as common as the values next to it, and by this much in the square root.
_HEAP_EXCESS, _HEAP_MARGIN = 2, 1.5
# The share of rows that heaps must hold. Two alone may just be the peaks of two groups.
_HEAPS_SHARE, _TWO_HEAPS_SHARE = 0.1, 0.6
# In fewer columns, a block of identical rows is only a point mass.
_BLOCK_COLUMNS = 3
# Repeated rows are put down to chance if a row has at least this chance of a twin.
_TWIN_CHANCE = 0.01
_PATTERN_LEVELS = 5


@dataclass(frozen=True, eq=False)
class Lattice:
    """How discrete columns move the points."""

    steps: Array
    """For each column, the move of a point when that column changes by one step."""
    voids: Array
    """The same without the space around a point mass, which other rows may fill."""
    scatter: Array
    """The covariance of the points that the steps alone account for."""
    has_twins: bool
    """Whether the columns are so coarse that separate observations are often identical."""
    has_patterns: bool
    """Whether rows repeat, and most columns hold only a few values."""

    @classmethod
    def of(cls, X: Matrix, projection: Projection, distinct: Array, seed: int) -> "Lattice":
        """`distinct` names one of each set of identical rows."""
        spans = dense(X.max(axis=0)).ravel().astype(float) - dense(X.min(axis=0)).ravel()
        axes = np.eye(X.shape[1]) if projection.axes is None else projection.axes
        columns = np.argsort(-spans * np.linalg.norm(axes, axis=0), kind="stable")[:_MOST_COLUMNS]
        rows = sample_rows(X.shape[0], _SAMPLE_ROWS, seed)
        sample = _columns_of(X, rows, columns)
        unit = projection.unit
        if projection.cosine:
            # A step turns a short row the farthest.
            unit *= float(np.quantile(row_norms(X[rows[:: 1 + len(rows) // 500]]), 0.1))
        has_copies, once = len(distinct) < X.shape[0], sample
        if has_copies:
            once = _columns_of(X, distinct[sample_rows(len(distinct), _SAMPLE_ROWS, seed)], columns)
        has_blocks = has_copies and len(columns) >= _BLOCK_COLUMNS
        voids, steps = np.array([*map(column_steps, sample, once if has_blocks else sample)]).T
        # A column that is constant in the sample may be a rare flag.
        steps = np.where(steps > 0, steps, spans[columns]) / unit
        moves = axes[:, columns].T
        has_patterns = has_copies and bool(
            np.median([len(np.unique(values)) for values in once]) <= _PATTERN_LEVELS
        )
        variances = np.minimum(steps**2 / 12, (sample / unit).var(axis=1))
        has_twins = has_copies and bool(
            X.shape[0] * np.prod([*map(_tie_chance, sample, once)]) > _TWIN_CHANCE
        )
        return cls(
            moves * steps[:, None],
            moves * voids[:, None] / unit,
            (moves.T * variances) @ moves,
            has_twins,
            has_patterns,
        )

    def jump(self, direction: Array) -> float:
        """The farthest that one variable's step moves a point along `direction`.

        It is that of two columns together, since a change of category flips two one-hot columns.
        """
        return float(np.sort(np.abs(self.steps @ direction))[-2:].sum())

    def void(self, direction: Array) -> float:
        """The widest empty space that one variable's step leaves along `direction`."""
        moves = self.voids @ direction
        return float(moves.max(initial=0) - moves.min(initial=0))


def column_steps(values: Array, once: Array) -> tuple[float, float]:
    """The widest space that comes of how a column was recorded: without point masses, and with.

    `once` is the column without repeated rows.
    """
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) == 1:
        return 0.0, 0.0
    void = max(_grid_step(levels, counts), _heap_step(levels, counts))
    return void, max(void, _mass_step(levels, counts, once))


def _grid_step(levels: Array, counts: Array) -> float:
    """The usual spacing, or the widest of steps that grow, as those of powers of two do."""
    spacings, ties = np.diff(levels), np.minimum(counts[1:], counts[:-1])
    if len(levels) <= _FLAG_LEVELS:
        return float(spacings.max())
    usual = np.quantile(spacings, 0.5, weights=ties, method="inverted_cdf")
    is_step = (ties >= _STEP_TIES) & (spacings <= _STEP_GROWTH * _beside(spacings))
    return float(spacings[is_step].max(initial=usual))


def _heap_step(levels: Array, counts: Array) -> float:
    """The spacing of values that are far commoner than those beside them, such as round tens."""
    if len(levels) == _FLAG_LEVELS and counts.argmin() == 1:
        # A flag whose empty cells were filled.
        return float(levels[2] - levels[0])
    beside = _beside(counts)
    is_heap = (counts >= _HEAP_EXCESS * beside) & (np.sqrt(counts) - np.sqrt(beside) > _HEAP_MARGIN)
    heaps, share = levels[is_heap], counts[is_heap].sum() / counts.sum()
    if len(heaps) < 2 or share < (_TWO_HEAPS_SHARE if len(heaps) == 2 else _HEAPS_SHARE):
        return 0.0
    return float(np.median(np.diff(heaps)))


def _mass_step(levels: Array, counts: Array, once: Array) -> float:
    """The space around a point mass, such as zero."""
    step, beside = 0.0, _beside(counts)
    for level in {0, int(counts.argmax()), len(levels) - 1}:
        if counts[level] < max(_LEAST_MASS * counts.sum(), _FEWEST_TIES):
            continue
        # A value that only one block of rows holds is no habit of the column, and as a step it
        # would blur the gaps among all the other rows.
        if np.count_nonzero(once == levels[level]) <= 1:
            continue
        at_end = level in (0, len(levels) - 1)
        is_mass = counts[level] >= beside[level] * (_EXCESS_AT_END if at_end else _EXCESS_INSIDE)
        others = np.delete(levels, level).repeat(np.delete(counts, level))
        distances = np.abs(others - levels[level])
        # Without a mass, the next value still counts: logged counts step farthest from zero.
        share = (0.25 if at_end else 0.5) if is_mass else 0
        step = max(step, float(np.quantile(distances, share)))
    return step


def _beside(values: Array) -> Array:
    """The greater of the two values next to each."""
    padded = np.concatenate([[0], values, [0]])
    return np.asarray(np.maximum(padded[:-2], padded[2:]))


def _columns_of(X: Matrix, rows: Array, columns: Array) -> Array:
    cells = dense(X[rows][:, columns]) if sparse.issparse(X) else X[np.ix_(rows, columns)]
    return np.ascontiguousarray(cells.T, float)


def _tie_chance(values: Array, once: Array) -> float:
    """The chance that two observations agree in a column. `once` omits repeated rows."""
    spacings = np.diff(np.unique(values))
    is_grid = len(spacings) == 0 or np.median(spacings) < 1.01 * spacings.min()
    # Off a grid, only ties between rows that differ elsewhere show that ties occur by chance.
    counts = np.unique(values if is_grid else once, return_counts=True)[1]
    return float(counts @ (counts - 1) / max(1, counts.sum() * (counts.sum() - 1)))
