"""In a table of amounts and categories: each variable's share of each axis, and their test."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lowdim._blocks.threads import map_blocks, threads
from lowdim._core.matrices import dense
from lowdim._core.notes import Note
from lowdim._core.sampling import affordable_rows, sample_rows
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import listed, percent, plural, shorten
from lowdim._findings.noise import ParallelAnalysis
from lowdim._prepare.preparation import Preparation

_LEADING_AXES, _NAMED = 2, 3
_RARE = 0.02
_CELLS, _ROWS, _FEWEST_ROWS = 1_500_000, (700, 10_000), 5
# A component that beats all of 39 shuffles would do so by chance one time in 40.
_SHUFFLES = 39


@dataclass(frozen=True, eq=False)
class VariableShares:
    variables: list[str]
    axis_names: list[str]
    shares: Array
    """Variables by axes. A category's is the sum of its levels', and each axis's sum to 1."""
    are_weighed: bool
    """Whether categories and amounts had an equal say."""

    @classmethod
    def of(cls, preparation: Preparation, axes: Array, axis_names: list[str]) -> VariableShares:
        """`axes` are of unit length, one to a row."""
        variables, codes = _coded(preparation.sources)
        shares = np.column_stack([np.bincount(codes, axis**2) for axis in axes])
        return cls(variables, axis_names, shares, preparation.scale == "mixed")

    def verdict(self) -> str | None:
        def leaders(shares: Array) -> str:
            top = np.argsort(-shares, kind="stable")[:_NAMED]
            top = top[shares[top] >= shares[top[0]] / 3]
            return listed([f"{shorten(self.variables[i], 30)} ({percent(shares[i])})" for i in top])

        axes = zip(self.axis_names[:_LEADING_AXES], self.shares.T, strict=False)
        parts = "; ".join(f"of {name}, {leaders(shares)}" for name, shares in axes)
        return f"The largest shares: {parts}." if self.are_weighed else None

    def summary(self) -> dict[str, dict[str, float]]:
        return {
            name: dict(zip(self.variables, shares.tolist(), strict=True))
            for name, shares in zip(self.axis_names, self.shares.T, strict=True)
        }


def rare_level_notes(
    preparation: Preparation, table: Table, axes: Array, axis_names: list[str]
) -> list[Note]:
    """Weighting gives a level of three rows as much variance as one of three thousand."""
    first = len(preparation.kept)
    used = dense(preparation.unscaled(table.take(affordable_rows(table.X)))[:, first:]).mean(axis=0)
    for weights, name in zip(axes[:_LEADING_AXES, first:] ** 2, axis_names, strict=False):
        rare = np.flatnonzero(used < _RARE)
        if weights[rare].sum() > 0.5:
            rare = rare[np.argsort(-weights[rare], kind="stable")]
            rare = rare[weights[rare] > weights[rare[0]] / 10]
            levels = listed([preparation.names[first + at] for at in rare], _NAMED)
            message = (
                f"{percent(weights[rare].sum())} of {name} comes from {plural(len(rare), 'level')} "
                f"that under {percent(_RARE)} of the rows have: {levels}. Merge rare levels into "
                "others, or leave the column out with --drop."
            )
            return [Note("rare-levels", message, "--drop")]
    return []


def count_by_shuffling(X: Matrix, sources: list[str], seed: int) -> ParallelAnalysis | None:
    """Horn's parallel analysis, with a category's indicators shuffled together.

    They exclude each other, so shuffled one by one they would pass for a component.
    """
    rows = dense(X[sample_rows(X.shape[0], int(np.clip(_CELLS // X.shape[1], *_ROWS)), seed)])
    lines = np.ascontiguousarray((rows - rows.mean(axis=0, dtype=float)).T)
    if len(rows) < _FEWEST_ROWS or not lines.any():
        return None
    codes = _coded(sources)[1]
    blocks = np.split(lines, 1 + np.flatnonzero(np.diff(codes)))

    def shares_of(lines: Array) -> Array:
        products = lines @ lines.T if len(lines) <= len(rows) else lines.T @ lines
        return np.asarray(np.maximum(np.linalg.eigvalsh(products)[::-1], 0) / products.trace())

    def shuffled(random: np.random.Generator) -> Array:
        return shares_of(np.vstack([one[:, random.permutation(len(rows))] for one in blocks]))

    with threads():
        shares = shares_of(lines)
        noise = np.max(map_blocks(shuffled, np.random.default_rng(seed).spawn(_SHUFFLES)), axis=0)
    real = int(np.append(shares > noise + 1e-9, False).argmin())
    return ParallelAnalysis(shares, noise, real, len(rows))


def _coded(sources: list[str]) -> tuple[list[str], Array]:
    numbers = {name: at for at, name in enumerate(dict.fromkeys(sources))}
    return list(numbers), np.array([numbers[name] for name in sources])
