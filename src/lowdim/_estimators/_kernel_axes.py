"""Principal axes in a kernel's feature space, from the kernel between rows and landmarks.

With every row a landmark this is exact kernel PCA. With fewer it is the Nyström method and, for
the kernel −½ distance², landmark scaling.
"""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature

import numpy as np
from scipy.sparse.linalg import eigsh

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.notes import Note
from lowdim._core.sampling import sample_rows
from lowdim._core.types import Array
from lowdim._linalg.moments import sum_blocks
from lowdim._linalg.project import project
from lowdim._linalg.signs import axis_signs

# From some rows' positions to their kernel with each landmark, in float64.
KernelRows = Callable[[slice], Array]

_EXACT_UP_TO = 3000
_BLOCK_CELLS = 2**21
_DIRECT_SIZE = 300
_PROBED_LANDMARKS = 400
_ROUNDING = 1e-12
# ARPACK restarts at random on a kernel of low rank, and only from SciPy 1.17 takes a seed for it.
_SEEDED = {"rng": 0} if "rng" in signature(eigsh).parameters else {}


@dataclass(frozen=True, eq=False)
class KernelAxes:
    """The axes, as `place` takes them, and the training rows' scores on them."""

    offset: Array
    weights: Array
    scores: Array

    @property
    def eigenvalues(self) -> Array:
        return np.asarray(np.einsum("ij,ij->j", self.scores, self.scores))


def choose_landmarks(
    n_rows: int, asked: int | None, default: int, seed: int
) -> tuple[Array, list[Note]]:
    """The landmarks' positions: every row of a small table, else a random sample with a note."""
    count = asked or (n_rows if n_rows <= _EXACT_UP_TO else default)
    message = (
        f"Related each row to {count:,} random landmark rows and not to all {n_rows:,}, "
        "which approximates the result in far less time and memory."
    )
    notes = [Note("landmarks", message, "--landmarks")] if count < n_rows else []
    return sample_rows(n_rows, count, seed), notes


def fit_axes(
    among_landmarks: Array, kernel_rows: KernelRows, n_rows: int, count: int, *, basis: int
) -> KernelAxes:
    """`count` axes, of which those beyond the kernel's positive eigenvalues are zero.

    They are sought among the landmarks' own leading `basis` axes.
    """
    offset = _less_row_means(among_landmarks).mean(axis=0)
    if len(among_landmarks) == n_rows:
        values, vectors = _positive_eigenpairs(among_landmarks, count)
        weights, scores = (vectors / np.sqrt(values)).T, vectors * np.sqrt(values)
    else:
        values, vectors = _positive_eigenpairs(among_landmarks, basis, trusted=count)
        offset, weights = _rotate(kernel_rows, n_rows, offset, vectors / np.sqrt(values), count)
        scores = place(kernel_rows, n_rows, offset, weights)
    missing = count - len(weights)
    weights = np.pad(weights, ((0, missing), (0, 0)))
    scores = np.pad(scores, ((0, 0), (0, missing)))
    signs = axis_signs(scores.T)
    return KernelAxes(offset, weights * signs[:, None], scores * signs)


def place(kernel_rows: KernelRows, n_rows: int, offset: Array, weights: Array) -> Array:
    """The scores of any rows, from their kernel with the landmarks."""
    blocks = row_blocks(n_rows, max(1, _BLOCK_CELLS // 4 // len(offset)))
    parts = map_blocks(lambda b: project(_less_row_means(kernel_rows(b)), offset, weights), blocks)
    return np.vstack(parts)


def is_indefinite(among_landmarks: Array) -> bool:
    """Whether the centred kernel of some of the landmarks has a clearly negative eigenvalue."""
    step = -(-len(among_landmarks) // _PROBED_LANDMARKS)
    some = among_landmarks[::step, ::step]
    values = np.linalg.eigvalsh(_centred(some))
    return bool(-values[0] > max(1e-5 * values[-1], _noise_floor(some)))


def empty_axes_note(eigenvalues: Array) -> list[Note]:
    """Say so if the rows span fewer dimensions than were asked for."""
    found = np.count_nonzero(eigenvalues)
    message = (
        f"The rows spread along only {found:,} of the {len(eigenvalues):,} dimensions asked for; "
        "the others are all zero."
    )
    return [Note("empty-dimensions", message, "-k")] if found < len(eigenvalues) else []


def _positive_eigenpairs(
    kernel: Array, count: int, trusted: int | None = None
) -> tuple[Array, Array]:
    """Up to `count` falling eigenvalues of the centred kernel, and a column for each."""
    centred, floor = _centred(kernel), _noise_floor(kernel)
    size, largest = len(centred), np.abs(centred).max()
    if size > _DIRECT_SIZE and count * 10 <= size and largest > 0:
        start = np.random.default_rng(0).uniform(-1, 1, size)
        values, vectors = eigsh(centred / largest, count, which="LA", v0=start, **_SEEDED)
        values *= largest
    else:
        values, vectors = np.linalg.eigh(centred)
    kept = values > max(floor, _ROUNDING * values[-1])
    if trusted:
        # An indefinite kernel's small positive eigenvalues are as spurious as its negative ones.
        kept[:-trusted] &= values[:-trusted] > -values[0]
    return values[kept][::-1][:count], vectors[:, kept][:, ::-1][:, :count]


def _rotate(
    kernel_rows: KernelRows, n_rows: int, offset: Array, basis: Array, count: int
) -> tuple[Array, Array]:
    """Turn the landmarks' axes into the principal axes of all rows: their offset and weights."""
    basis = np.ascontiguousarray(basis)

    def moments(rows: slice) -> tuple[Array, Array]:
        kernel = _less_row_means(kernel_rows(rows)) - offset
        features = kernel @ basis
        return features.T @ features, kernel.sum(axis=0)

    blocks = row_blocks(n_rows, max(1, _BLOCK_CELLS // len(offset)))
    products, sums = sum_blocks(moments, blocks, [(basis.shape[1],) * 2, offset.shape])
    scatter = products - np.outer(sums @ basis, sums @ basis) / n_rows
    rotation = np.linalg.eigh(scatter)[1][:, ::-1][:, :count]
    return offset + sums / n_rows, (basis @ rotation).T


def _less_row_means(kernel: Array) -> Array:
    return np.asarray(kernel - kernel.mean(axis=1, keepdims=True))


def _centred(kernel: Array) -> Array:
    centred = _less_row_means(kernel)
    centred -= centred.mean(axis=0)
    return centred


def _noise_floor(kernel: Array) -> float:
    """The eigenvalue that rounding in the kernel's entries can account for."""
    return float(8 * np.finfo(float).eps * len(kernel) * np.abs(kernel).max())
