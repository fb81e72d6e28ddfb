"""How many components stand above noise: parallel analysis of what the earlier ones leave.

Scrambling whole columns counts a strong factor's variance as noise, and so hides weaker factors.
A second test scales each column by its own noise, as in factor analysis, and scrambles only that.
"""

import numpy as np
from scipy.linalg import eigvalsh

from lowdim._blocks.threads import map_blocks, threads
from lowdim._core.matrices import dense
from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array, Matrix
from lowdim._findings.noise import ParallelAnalysis
from lowdim._linalg.moments import column_scatter

_CELLS = 1_500_000
_ROWS = (700, 10_000)
_MOST_COLUMNS = 2000
_FEWEST_ROWS = 5

# A component that beats all of 19 draws of noise would do so by chance one time in 20.
_DRAWS = 19
# Skewed columns are correlated by chance a little more often than their signs can show.
_SKEW_MARGIN = 1.04
_RESIDUAL_DRAWS = 5
_RESIDUAL_MARGIN = 1.12
# A component that only the second test finds must hold as much signal as noise. Real tables have
# no end of weaker ones, which enough rows would all make significant.
_LEAST_STRENGTH = 2.0
_ROUNDS = 8
_SERIAL_AXES = 20
# Noise below this share of a column's variance is rounding, in float32 too.
_ROUNDING = 1e-11


def count_components(X: Matrix, *, seed: int = 0) -> ParallelAnalysis | None:
    """None if there are too few rows, or nothing varies."""
    sample = X[sample_rows(X.shape[0], int(np.clip(_CELLS // X.shape[1], *_ROWS)), seed)]
    mean, squares = column_scatter(sample)
    if sample.shape[0] < _FEWEST_ROWS or not squares.any():
        return None
    widest = np.argsort(-squares, kind="stable")[: min(_MOST_COLUMNS, np.count_nonzero(squares))]
    centred = dense(sample[:, widest]) - mean[widest]
    with threads():
        shares = np.maximum(np.linalg.eigvalsh(_products(centred))[::-1], 0) / squares.sum()
        strengths = _strengths(_independent_rows(centred), np.random.default_rng(seed))
    count = int(np.append(strengths > 1, False).argmin())
    strengths = np.pad(strengths, (0, len(shares) - len(strengths)), "edge")
    # Where a component holds nothing at all, the line of noise stays where it was.
    held = np.minimum(np.arange(len(shares)), max(int((strengths > 1e-6).sum()) - 1, 0))
    noise_shares = np.minimum(shares / np.maximum(strengths, 1e-6), 1)[held]
    return ParallelAnalysis(shares, noise_shares, count, rows=sample.shape[0])


def _strengths(Z: Array, rng: np.random.Generator) -> Array:
    """Each component's variance as a multiple of what it must pass. `Z` is standardised."""
    n_rows, width = Z.shape
    values, axes = _spectrum(Z)
    plain = values / _noise_edge(Z, _DRAWS, rng)
    least = count = int(np.count_nonzero(plain > 1))
    if count == 0:
        return plain
    noise, floor = np.ones(width), _least_noise(values, axes, n_rows)
    edge = (1 + np.sqrt(width / n_rows)) ** 2
    for _ in range(_ROUNDS):
        residual = _residual(Z / np.sqrt(noise), axes[:count])
        change = np.maximum(noise * (residual**2).mean(axis=0), floor) / noise
        noise *= change
        values, axes = _spectrum(Z / np.sqrt(noise))
        strong = np.count_nonzero(values > max(_RESIDUAL_MARGIN * edge, _LEAST_STRENGTH))
        before, count = count, max(least, min(int(strong), n_rows // 2, width - 1))
        if count - before <= count // 20 and np.quantile(np.abs(np.log(change)), 0.95) < 0.1:
            break
    residual = _residual(Z / np.sqrt(noise), axes[:count])
    edge = _noise_edge(residual, _RESIDUAL_DRAWS, rng)
    return np.maximum(plain, values / max(_RESIDUAL_MARGIN * edge, _LEAST_STRENGTH))


def _residual(Z: Array, axes: Array) -> Array:
    """What the axes leave, enlarged by the share of each column's noise that they took."""
    kept = np.maximum(1 - (axes**2).sum(axis=0), 1e-3) * (1 - len(axes) / len(Z))
    return np.asarray((Z - Z @ axes.T @ axes) / np.sqrt(kept))


def _least_noise(values: Array, axes: Array, n_rows: int) -> Array:
    """Half of what the other columns cannot predict: less would make a factor of one column."""
    width = axes.shape[1]
    if width >= n_rows - 1:
        return np.full(width, _ROUNDING)
    unexplained = 1 / (axes.T**2 @ (1 / np.maximum(values, _ROUNDING)))
    return np.asarray(unexplained * n_rows / (n_rows - width) / 2)


def _independent_rows(centred: Array) -> Array:
    """The rows, standardised, with noise that is free of serial correlation and even in size.

    Both steps only combine and scale rows, which leaves the rank as it is.
    """
    Z = _standardised(centred)
    axes = _spectrum(Z)[1][: min(_SERIAL_AXES, min(Z.shape) // 3)]
    if np.mean((noise := Z - Z @ axes.T @ axes) ** 2) < _ROUNDING:
        return Z
    noise = _standardised(noise)
    # Judged on what the leading axes leave, as rows sorted by class also follow one another.
    serial = float(np.median((noise[1:] * noise[:-1]).mean(axis=0)))
    if serial > 0.1 + 2 / np.sqrt(Z.size):
        # The axes took the slowest part of the noise with them.
        serial = min(1, serial * (1 + 12 * len(axes) / len(Z)))
        Z, noise = (_standardised(each[1:] - serial * each[:-1]) for each in (Z, noise))
    sizes = (noise**2).mean(axis=1)
    usual = np.median(sizes) * (1 + 3 * np.sqrt(2 / Z.shape[1])) + 1e-300
    weights = 1 / np.maximum(sizes / usual, 1)
    return _standardised((Z - weights @ Z / weights.sum()) * np.sqrt(weights)[:, None])


def _standardised(X: Array) -> Array:
    centred = X - X.mean(axis=0)
    return np.asarray(centred / np.maximum(centred.std(axis=0), 1e-300))


def _products(Z: Array) -> Array:
    """The cross-products of the columns or of the rows, whichever are fewer."""
    return np.asarray(Z.T @ Z if Z.shape[1] <= len(Z) else Z @ Z.T)


def _spectrum(Z: Array) -> tuple[Array, Array]:
    """The falling variances, and their axes one to a row."""
    squares, vectors = np.linalg.eigh(_products(Z))
    squares, axes = np.maximum(squares[::-1], 0), vectors.T[::-1]
    if Z.shape[1] > len(Z):
        axes = axes @ Z
        # An axis that holds only rounding would be a copy of the others.
        axes /= np.sqrt(np.where(squares > 1e-13 * squares[0], squares, np.inf))[:, None]
    return squares / len(Z), axes


def _noise_edge(Z: Array, draws: int, rng: np.random.Generator) -> float:
    """The largest variance in any of so many copies of `Z` with each cell's sign drawn at random.

    That unlinks the columns as a shuffle would, but a row with large cells keeps them.
    """
    cells = Z.astype(np.float32)

    def largest(rng: np.random.Generator) -> float:
        products = _products(cells * (2 * rng.integers(2, size=Z.shape, dtype=np.int8) - 1))
        return float(eigvalsh(products, subset_by_index=[len(products) - 1] * 2)[0])

    return max(map_blocks(largest, rng.spawn(draws))) / (len(Z) - 1) * _SKEW_MARGIN or 1.0
