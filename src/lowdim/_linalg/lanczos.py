"""Block Lanczos iteration with thick restarts, for the leading eigenpairs of a scatter operator.

A product with several vectors reads the matrix once, and so costs little more than one with a
single vector.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lowdim._blocks.threads import map_blocks, row_blocks
from lowdim._core.types import Array
from lowdim._linalg.counts import capped, count_to_keep

# Falling eigenvalues, and their vectors one to a row.
Eigenpairs = tuple[Array, Array]

# Rounding hides whatever is below this share of the largest eigenvalue.
_FLOOR = 1e-14
# Ritz values this near convergence show how many more a share of the trace will take.
_ROUGH = 1e-2
_BASIS_CELLS_PER_TASK = 1 << 19


class TooFaintError(Exception):
    """A wanted eigenvalue is lost in the operator's rounding."""


@dataclass(frozen=True)
class Operator:
    """A positive semi-definite matrix of trace 1, known by its products."""

    size: int
    times: Callable[[Array], Array]
    """Of vectors, one to a row."""
    work: float
    """About how many float64 operations one vector's product is worth."""
    block: int
    """How many vectors it multiplies at once."""
    tolerance: float
    """The residual at which a pair is done, as a share of its eigenvalue."""
    faintest: float = 0.0
    """The least eigenvalue that its rounding leaves right, as a share of the largest."""


def lanczos(operator: Operator, keep: int | float, most: int, seed: int) -> Eigenpairs | None:
    """`keep` pairs or, if it is a float, enough for that share of the trace.

    None if that takes over `most`.
    """
    block = operator.block
    while 6 * block <= operator.size:
        found = _iterate(_Krylov(operator, block, seed), keep, most)
        if found is None:
            return None
        # A block finds at most as many copies of an eigenvalue as it has vectors, and balanced
        # categories give many. Copies of the last one kept would change nothing.
        values, tie = found[0], 1 - 10 * max(operator.tolerance, 1e-9)
        first, last = values[: max(len(values) - block + 1, 0)], values[block - 1 :]
        if not ((last >= tie * first) & (tie * first > values[-1] + _FLOOR)).any():
            return found
        block *= 2
    return None


def _iterate(space: "_Krylov", keep: int | float, most: int) -> Eigenpairs | None:
    operator = space.operator
    count = min(space.block, most) if isinstance(keep, float) else keep
    while count <= most:
        space.grow(count)
        values, weights, residuals = space.ritz_pairs()
        count = min(count, count_to_keep(values, 1.0, keep))
        errors = (residuals / np.maximum(values, _FLOOR * values[0] / operator.tolerance))[:count]
        if errors.max() <= _ROUGH:
            if values[count - 1] < operator.faintest * values[0]:
                raise TooFaintError
            if (needed := count_to_keep(values, 1.0, keep)) > count:
                # No later eigenvalue is above the last one found, so at least so many are missing.
                missing = (keep - values[:count].sum()) / max(values[count - 1], 1e-300)
                least = count + max(1, int(min(missing, operator.size)))
                count = capped(max(least, min(needed, 2 * count, most)), keep)
            elif errors.max() <= operator.tolerance:
                return values[:count], space.combine(weights[:count])
        if space.is_full(count):
            kept = count + (space.length - count) // 3
            space.restart(values[:kept], weights[:kept])
    return None


class _Krylov:
    """An orthonormal basis, the operator's projection on it, and the block that comes next."""

    def __init__(self, operator: Operator, block: int, seed: int) -> None:
        self.operator, self.block, self.length = operator, block, 0
        self._rng = np.random.default_rng(seed)
        self._basis, self._projection = np.empty((0, operator.size)), np.empty((0, 0))
        self._next = self._orthonormal(self._rng.standard_normal((block, operator.size)))
        # The next block's products with the last vectors of the basis; with the others they are 0.
        self._coupling = np.empty((block, 0))

    def is_full(self, count: int) -> bool:
        return self.length + self.block > self._capacity(count)

    def grow(self, count: int) -> None:
        """Add blocks until they have cost more than a look at the Ritz pairs will."""
        if (extra := self._capacity(count) - len(self._basis)) > 0:
            basis = np.empty((len(self._basis) + extra, self.operator.size))
            basis[: self.length] = self._basis[: self.length]
            self._basis, self._projection = basis, np.pad(self._projection, (0, extra))
        work = 0.0
        while not self.is_full(count) and (self.length <= count or work < 25 * self.length**3):
            self._add_block()
            work += self.block * (self.operator.work + 4 * self.length * self.operator.size)

    def ritz_pairs(self) -> tuple[Array, Array, Array]:
        """Falling values, each one's weights on the basis, and the lengths of their residuals."""
        values, weights = np.linalg.eigh(self._projection[: self.length, : self.length])
        values, weights = np.maximum(values[::-1], 0), np.ascontiguousarray(weights.T[::-1])
        residuals = weights[:, -self._coupling.shape[1] :] @ self._coupling.T
        return values, weights, np.linalg.norm(residuals, axis=1)

    def combine(self, weights: Array) -> Array:
        """`weights @ basis`."""
        parts = map_blocks(lambda part: weights @ self._basis[: self.length, part], self._parts())
        return np.hstack(parts)

    def restart(self, values: Array, weights: Array) -> None:
        """Shrink the basis to these Ritz vectors."""
        self._coupling = self._coupling @ weights[:, -self._coupling.shape[1] :].T
        self._basis[: len(values)] = self.combine(weights)
        self.length = len(values)
        self._projection[:] = 0
        self._projection[range(self.length), range(self.length)] = values

    def _capacity(self, count: int) -> int:
        return min(count + max(count * 3 // 2, 20 * self.block), self.operator.size - self.block)

    def _add_block(self) -> None:
        vectors, new = self._next, slice(self.length, self.length + self.block)
        linked = slice(self.length - self._coupling.shape[1], new.stop)
        products = self.operator.times(vectors)
        own = products @ vectors.T
        self._basis[new], self.length = vectors, new.stop
        # `eigh` reads the lower triangle alone.
        self._projection[new, linked] = np.hstack([self._coupling, (own + own.T) / 2])
        rest = products - np.hstack([self._coupling, own]) @ self._basis[linked]
        self._next = self._orthonormal(rest)
        self._coupling = self._next @ rest.T

    def _orthonormal(self, vectors: Array) -> Array:
        """A block at right angles to the basis that spans `vectors`, filled up at random."""
        while True:
            vectors = self._whitened(vectors)
            basis, parts = self._basis[: self.length], self._parts()
            shadows = map_blocks(lambda part: vectors[:, part] @ basis[:, part].T, parts)  # noqa: B023
            shadow = np.sum(shadows, axis=0)
            vectors -= self.combine(shadow)
            # Once is enough unless most of some vector was taken away.
            if np.abs(vectors @ vectors.T - np.eye(self.block)).sum(axis=1).max() < 0.5:
                return self._whitened(vectors)

    def _whitened(self, vectors: Array) -> Array:
        squares, mixes = np.linalg.eigh(vectors @ vectors.T)
        vectors = mixes.T @ vectors
        faint = squares < 1e-8 * squares[-1]
        if faint.any() or squares[-1] <= 0:
            # Their products have lost these lengths, or the range is exhausted and they have none.
            squares = np.einsum("ij,ij->i", vectors, vectors)
            empty = squares < 1e-60
            vectors[empty] = self._rng.standard_normal((empty.sum(), self.operator.size))
            squares[empty] = self.operator.size
        return np.asarray(vectors / np.sqrt(squares)[:, None])

    def _parts(self) -> list[slice]:
        return row_blocks(self.operator.size, max(512, _BASIS_CELLS_PER_TASK // (self.length + 1)))
