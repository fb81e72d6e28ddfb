"""What a small sample of a dense matrix says about the best way to decompose it.

The sample's spectrum only chooses among routes that give the same answer: a wrong guess costs time.
"""

import numpy as np

from lowdim._blocks.threads import threads
from lowdim._core.types import Array

# float32 products leave five digits of a variance that is this share of its own columns'. Equal
# terms all round the same way, so columns of a few repeated values need a far larger share.
FAINTEST_FORMED, _FAINTEST_REPEATED = 1e-2, 0.5
_SAMPLED_ROWS = 256


def looks_faint(X: Array, keep: int | float, share: float, *, centre: bool) -> bool:
    """Whether the last kept variance is clearly below this share of a column's, or a wide row's."""
    if isinstance(keep, float):
        return False
    sample, size = _sample(X, centre), min(X.shape)
    with np.errstate(all="ignore"):
        values = _spectrum(sample / np.linalg.norm(sample, axis=0))
    # Beyond the sample's length, an eigenvalue as far along its spectrum stands in.
    place = min(keep, int(len(values) * max(0.75, keep / size)))
    # An eigenvalue grows with the number of columns, at most about in proportion.
    return bool(place and values[place - 1] * size / len(values) < share)


def reaches_noise(X: Array, keep: int | float, *, centre: bool) -> bool:
    """Whether the last kept eigenvalue lies among many that are nearly equal."""
    if isinstance(keep, float):
        return False
    values = _spectrum(_sample(X, centre))
    # In a sample of this shape, noise alone gives a ratio of up to about 4.
    return bool(keep <= len(values) and values[keep - 1] < 5 * values[len(values) * 3 // 4])


def faintest_by_column(X: Array) -> Array:
    """`FAINTEST_FORMED` for each column, raised as far as its values repeat."""
    sample = np.sort(X[_spread(len(X), _SAMPLED_ROWS)].astype(np.float32), axis=0)
    repeats = (sample[1:] == sample[:-1]).mean(axis=0)
    return np.asarray(np.maximum(FAINTEST_FORMED, _FAINTEST_REPEATED * repeats**2))


def _sample(X: Array, centre: bool) -> Array:
    """Evenly spaced rows and columns, turned so that the shorter side of X runs across."""
    is_tall, short = X.shape[1] <= X.shape[0], int(np.clip(min(X.shape) // 4, 32, 256))
    shape = (4 * short, short) if is_tall else (short, 4 * short)
    sample = X[np.ix_(*map(_spread, X.shape, shape))].astype(float)
    if centre:
        with np.errstate(invalid="ignore"):
            sample -= sample.mean(axis=0)
    return np.asarray(sample if is_tall else sample.T)


def _spectrum(sample: Array) -> Array:
    """The falling eigenvalues of the products of the columns that are finite."""
    with np.errstate(over="ignore"):
        sample = sample[:, np.isfinite(np.square(sample).sum(axis=0))]
    with threads():
        return np.linalg.eigvalsh(sample.T @ sample)[::-1]


def _spread(length: int, count: int) -> Array:
    return np.linspace(0, length - 1, min(length, count)).astype(int)
