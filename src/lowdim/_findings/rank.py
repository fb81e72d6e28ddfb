"""How many components stand above noise: parallel analysis of what the earlier ones leave.

Scrambling whole columns counts a strong factor's variance as noise, and so hides weaker factors.
A second test scales each column by its own noise, as in factor analysis, and scrambles only that.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigvalsh, qr

from lowdim._blocks.threads import map_blocks, threads
from lowdim._core.matrices import dense
from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import percent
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
# One that comes this near to passing the first test need only beat the second's noise, if there are
# so many columns that the noise is well known.
_NEAR_MISS, _MANY = 0.9, 40
# Fewer rows do not show how much noise each column has.
_FEWEST_RESIDUAL_ROWS = 11
# Copies of a column are this many times nearer to it than any other column is.
_COPY_LEAD, _MOST_COPIES = 25, 10
# A column in another unit, and rounded, leaves less than this share of its variance unexplained.
_SAME = 0.002
# A total's direction holds less than this share of a middling direction's variance.
_TOTAL_SHARE = 0.005
# Answers on a scale take at most so many values.
_MOST_LEVELS = 11
_MOST_BEND = 1 / 3
_ROUNDS = 8
_SERIAL_AXES = 20
# Noise below this share of a column's variance is rounding, in float32 too.
_ROUNDING = 1e-11


@dataclass(frozen=True, eq=False)
class Rank(ParallelAnalysis):
    strong_components: int
    """How many of the real ones pass the first test, which sets them beside whole columns."""

    def verdict(self) -> str:
        strong, weak = self.strong_components, self.real_components - self.strong_components
        if not weak:
            return super().verdict()
        share = percent(self.shares[strong : self.real_components].sum())
        last = f"{weak:,} of them are weak: together they hold" if weak > 1 else "is weak: it holds"
        return f"{super().verdict()} The last {last} {share} of the variance."


def count_components(X: Matrix, *, seed: int = 0) -> Rank | None:
    """None if there are too few rows, or nothing varies.

    A component is real if it, and each before it, passes one of two tests. The first sets it
    against the largest component of noise made from the standardised columns. The second, whose
    finds are called weak, uses noise made from what the real components leave.
    """
    sample = X[sample_rows(X.shape[0], int(np.clip(_CELLS // X.shape[1], *_ROWS)), seed)]
    mean, squares = column_scatter(sample)
    if sample.shape[0] < _FEWEST_ROWS or not squares.any():
        return None
    widest = np.argsort(-squares, kind="stable")[: min(_MOST_COLUMNS, np.count_nonzero(squares))]
    centred = dense(sample[:, widest]) - mean[widest]
    with threads():
        shares = np.maximum(np.linalg.eigvalsh(_products(centred))[::-1], 0) / squares.sum()
        Z, rng = _independent_rows(centred), np.random.default_rng(seed)
        strengths = _strengths(Z, rng)
        strong = int(np.count_nonzero(strengths > 1))
        if strong and len(Z) >= _FEWEST_RESIDUAL_ROWS:
            own = _without_totals(_without_copies(Z))
            values, edge = _residual_spectrum(own, strong, rng, on_scales=_are_scales(centred))
            first = strengths[: len(values)]
            second = values / max(_RESIDUAL_MARGIN * edge, _LEAST_STRENGTH)
            narrowly = np.minimum(first / _NEAR_MISS, values / edge) * (own.shape[1] >= _MANY)
            strengths[: len(values)] = np.max([first, second, narrowly], axis=0)
    count = int(np.append(strengths > 1, False).argmin())
    strengths = np.pad(strengths, (0, len(shares) - len(strengths)), "edge")
    # Where a component holds nothing at all, the line of noise stays where it was.
    held = np.minimum(np.arange(len(shares)), max(int((strengths > 1e-6).sum()) - 1, 0))
    noise_shares = np.minimum(shares / np.maximum(strengths, 1e-6), 1)[held]
    return Rank(shares, noise_shares, count, sample.shape[0], strong)


def _strengths(Z: Array, rng: np.random.Generator) -> Array:
    """Each component's variance as a multiple of what the first test asks.

    A column that is given twice counts once, unless copies are all that the columns share.
    """
    for columns in (_without_copies(Z, _SAME), Z):
        strengths = _spectrum(columns)[0] / _noise_edge(columns, _DRAWS, rng)
        if strengths[0] > 1 or columns.shape == Z.shape:
            break
    return np.pad(strengths, (0, min(Z.shape) - len(strengths)))


def _residual_spectrum(
    Z: Array, strong: int, rng: np.random.Generator, *, on_scales: bool
) -> tuple[Array, float]:
    """The variances of the standardised `Z` in units of its noise, and the largest of noise."""
    n_rows, width = Z.shape
    values, axes = _spectrum(Z)
    least = count = min(strong, width - 1)
    noise, floor = np.ones(width), _least_noise(values, axes, n_rows)
    edge = (1 + np.sqrt(width / n_rows)) ** 2
    for _ in range(_ROUNDS):
        residual = _residual(Z / np.sqrt(noise), axes[:count])
        change = np.maximum(noise * (residual**2).mean(axis=0), floor) / noise
        noise *= change
        values, axes = _spectrum(Z / np.sqrt(noise))
        clear = np.count_nonzero(values > max(_RESIDUAL_MARGIN * edge, _LEAST_STRENGTH))
        before, count = count, max(least, min(int(clear), n_rows // 2, width - 1))
        if count - before <= count // 20 and np.quantile(np.abs(np.log(change)), 0.95) < 0.1:
            break
    residual = _residual(Z / np.sqrt(noise), axes[:count])
    edge = _noise_edge(residual, _RESIDUAL_DRAWS, rng)
    if on_scales and count > 1:
        values = np.delete(values, _bends(Z / np.sqrt(noise) @ axes[:count].T))
    return values, edge


def _are_scales(X: Array) -> bool:
    """Whether most columns take few values, as ratings and flags do."""
    levels = 1 + np.count_nonzero(np.diff(np.sort(X[:200], axis=0), axis=0), axis=0)
    return bool(np.median(levels) <= min(_MOST_LEVELS, len(X) // 2))


def _bends(scores: Array) -> Array:
    """The components that are largely a function of the first (the arch effect).

    One trait gives them when its items reach the ends of their scale at different levels.
    """
    later = _standardised(scores[np.argsort(scores[:, 0], kind="stable"), 1:])
    # Rows that are next to each other on the first component differ by all that is not a bend.
    bent = 1 - (np.diff(later, axis=0) ** 2).mean(axis=0) / 2
    return 1 + np.flatnonzero(bent > max(_MOST_BEND, 3 / np.sqrt(len(scores))))


def _without_totals(Z: Array) -> Array:
    """Less the few columns that are sums of others, and so share their noise."""
    if Z.shape[1] > len(Z) / 2:
        return Z
    values, axes = _spectrum(Z)
    sums = axes[values < _TOTAL_SHARE * np.median(values)]
    # If there are many, the table has no noise, and they are its factors' doing.
    if not 0 < len(sums) <= Z.shape[1] / 4:
        return Z
    return np.delete(Z, qr(sums, mode="r", pivoting=True)[1][: len(sums)], axis=1)


def _without_copies(Z: Array, within: float = 1) -> Array:
    """One of each set of columns that say the same: their shared noise would pass for a factor."""
    most = min(_MOST_COPIES, Z.shape[1] - 2)
    if most < 1:
        return Z
    apart = np.maximum(1 - (Z.T @ Z / len(Z)) ** 2, _ROUNDING)
    np.fill_diagonal(apart, np.inf)
    nearest = np.sort(np.partition(apart, most, axis=1)[:, : most + 1], axis=1)
    reach = (nearest[:, :-1] * (nearest[:, 1:] > _COPY_LEAD * nearest[:, :-1])).max(axis=1)
    copies = apart <= np.minimum(reach, reach[:, None]).clip(max=within)
    return Z[:, ~np.tril(copies).any(axis=1)]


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
    serial = float(np.median((noise[1:] * noise[:-1]).mean(axis=0)))
    if serial > 0.1 + 2 / np.sqrt(Z.size) and not _is_sorted_by_class(Z @ axes.T, noise):
        # The axes took the slowest part of the noise with them.
        serial = min(1, serial * (1 + 12 * len(axes) / len(Z)))
        Z, noise = (_standardised(each[1:] - serial * each[:-1]) for each in (Z, noise))
    sizes = (noise**2).mean(axis=1)
    usual = np.median(sizes) * (1 + 3 * np.sqrt(2 / Z.shape[1])) + 1e-300
    weights = 1 / np.maximum(sizes / usual, 1)
    return _standardised((Z - weights @ Z / weights.sum()) * np.sqrt(weights)[:, None])


def _is_sorted_by_class(scores: Array, noise: Array) -> bool:
    """Whether rows follow one another by jumps, with no drift in between as a series has.

    The leading `scores` say where the jumps are, and what they leave is measured there.
    """

    def steps(rows: Array, lag: int) -> Array:
        return np.asarray(((rows[lag:] - rows[:-lag]) ** 2).sum(axis=1))

    single, double = steps(noise, 1), steps(noise, 2)
    calm = np.argsort(steps(scores, 2), kind="stable")[: len(noise) // 5 + 1]
    jumps = 1 + np.argsort(-steps(scores, 1)[1:-1], kind="stable")[: len(noise) // 40 + 1]
    drifts = double[calm].sum() > 1.15 * (single[calm] + single[calm + 1]).sum() / 2
    beside = (single[jumps - 1] + single[jumps + 1]) / 2
    if drifts:
        return False
    return bool(np.median(single[jumps] - 1.25 * beside) > 0) or _forgets_at_jumps(scores, noise)


def _forgets_at_jumps(scores: Array, noise: Array) -> bool:
    """Whether the noise is unrelated across the jumps. Pairs of rows show it for faint classes."""
    pairs, noise = scores[1:] + scores[:-1], noise[1:] + noise[:-1]
    sizes = ((pairs[2:] - pairs[:-2]) ** 2).sum(axis=1)
    jumps = np.argsort(-sizes, kind="stable")[: len(sizes) // 30 + 1]
    alike = (noise[2:] * noise[:-2]).sum(axis=1)
    lost = alike.mean() - alike[jumps].mean()
    return bool(lost > max(0.4 * alike.mean(), 2.5 * alike.std() / np.sqrt(len(jumps))))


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
