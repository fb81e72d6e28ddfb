"""An exhaustive search for products of columns that predict the target.

In a parity of four columns, no three of them tell anything, so a greedy tree finds it only by
luck. The product of the columns' signs shows it at once, and all products of up to six of thirty
columns take a few matrix multiplications.
"""

from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np
from scipy.stats import chi2

from lowdim._blocks.threads import map_blocks
from lowdim._core.types import Array

_MOST_FACTORS, _MOST_FOLDED_FACTORS = 6, 4
_MOST_ROWS = 2_000
_MOST_OUTPUTS = 3
# Multiplications for each order, for pairs, and the cells of any one table of products.
_WORK, _PAIR_WORK, _CELLS = 1.5e9, 12e9, 12e6
_SHORTLIST = 12
# The chance that noise gives any product.
_LEVEL = 0.005


@dataclass(frozen=True, eq=False)
class Product:
    """Columns that predict the target together, and their product in each row."""

    columns: Array
    values: Array


def find_products(
    ranks: Array, best_first: Array, residuals: Array, rng: np.random.Generator
) -> list[Product]:
    """The products that explain more of the residuals than noise could.

    A factor is the side of its median that a column is on or, in the shorter products, whether it
    is far from the median. Where there are too many columns, the first of `best_first` are tried.
    """
    factors, owners, is_sign = _factors(ranks[:, best_first])
    outputs = residuals - residuals.mean(axis=0)
    outputs = outputs @ np.linalg.svd(outputs, full_matrices=False)[2][:_MOST_OUTPUTS].T
    rows = rng.permutation(len(ranks))[:_MOST_ROWS]
    lines, weights = factors.take(rows, axis=1), outputs[rows].T.astype(np.float32, order="C")

    candidates = []
    for order in range(2, _MOST_FACTORS + 1):
        pool = np.flatnonzero(is_sign | (order <= _MOST_FOLDED_FACTORS))
        if len(pool) < order:
            break
        pool = pool[: _width(order, len(pool), len(rows), len(weights))]
        bar = chi2.isf(_LEVEL / (_MOST_FACTORS - 1) / comb(len(pool), order), len(weights))
        if bar < len(ranks) and 2**order < len(ranks) / 2:
            sets = [pool[list(places)] for places in _strongest(lines[pool], weights, order)]
            candidates += [(bar, chosen) for chosen in sets if len(set(owners[chosen])) == order]

    # Each product found is taken out, so that its look-alikes among correlated columns fail.
    found = []
    while candidates:
        tests = [_test(factors[chosen], outputs) for _, chosen in candidates]
        margins = np.array([test[0] for test in tests]) - [bar for bar, _ in candidates]
        best = int(margins.argmax())
        if margins[best] > 0:
            chosen, outputs = candidates[best][1], tests[best][1]
            found.append(Product(best_first[owners[chosen]], factors[chosen].prod(axis=0)))
            outputs = _without_magnitudes(found[-1], ranks, outputs)
        candidates = [candidates[at] for at in np.flatnonzero(margins > 0) if at != best]
    return found


def _factors(ranks: Array) -> tuple[Array, Array, Array]:
    """A line for each sign and each fold, the column that it is made of, and which are signs."""
    signs = _soft_signs(ranks)
    folds = _soft_signs(2 * abs(ranks) - 1)
    # The fold of a flag is constant, or its sign again.
    has_fold = folds.any(axis=0) & (abs(np.mean(signs * folds, axis=0)) < 0.9)
    used = np.flatnonzero(np.column_stack([signs.any(axis=0), has_fold]))
    lines = np.stack([signs.T, folds.T], axis=1).reshape(-1, len(ranks))
    return lines[used], used // 2, used % 2 == 0


def _soft_signs(ranks: Array) -> Array:
    """Standardised columns that correlate above 0.9 with both the ranks and their signs."""
    signs = np.clip(2.5 * ranks, -1, 1)
    varies = np.ptp(signs, axis=0) > 0
    signs -= signs.mean(axis=0)
    return np.asarray(signs * varies / np.maximum(signs.std(axis=0), 1e-6))


def _width(order: int, n_columns: int, n_rows: int, n_outputs: int) -> int:
    """The most columns whose products of this order fit the budget."""
    work = (_PAIR_WORK if order == 2 else _WORK) / n_rows / n_outputs
    width = order
    while (
        width < n_columns
        and comb(width + 1, order) <= work
        and comb(width + 1, order // 2) * n_rows <= _CELLS
    ):
        width += 1
    return width


def _subsets(width: int, size: int) -> Array:
    """In order of their first column."""
    return np.array(list(combinations(range(width), size)), dtype=np.intp)


def _strongest(lines: Array, weights: Array, order: int) -> list[tuple[int, ...]]:
    """The sets of `order` lines whose products correlate most with the weights."""
    width = len(lines)
    tails = _subsets(width, order // 2)
    tail_products = _multiply(lines, tails)
    if order == 2:
        scores = np.triu(sum(np.square((lines * weight) @ lines.T) for weight in weights), 1)
        return [divmod(int(at), width) for at in _top(scores) if scores.flat[at] > 0]

    # Each set is a head, then a pivot column, then a tail, so none is met twice.
    heads = _subsets(width, order - order // 2 - 1)
    heads = heads[np.argsort(heads[:, -1], kind="stable")]
    head_products = _multiply(lines, heads)

    def search(pivot: int) -> list[tuple[float, tuple[int, ...]]]:
        n_heads = np.searchsorted(heads[:, -1], pivot)
        first_tail = np.searchsorted(tails[:, 0], pivot + 1)
        left, right = head_products[:n_heads], tail_products[first_tail:]
        scores = np.zeros((len(left), len(right)), lines.dtype)
        for weight in weights:
            scores += np.square((left * (lines[pivot] * weight)) @ right.T)
        places = [divmod(at, len(right)) for at in _top(scores)]
        return [
            (scores[head, tail], (*heads[head].tolist(), pivot, *tails[first_tail + tail].tolist()))
            for head, tail in places
        ]

    pivots = range(heads.shape[1], width - tails.shape[1])
    scored = [item for part in map_blocks(search, pivots) for item in part]
    return [factors for _, factors in sorted(scored, reverse=True)[:_SHORTLIST]]


def _multiply(lines: Array, subsets: Array) -> Array:
    products = lines[subsets[:, 0]]
    for factors in subsets.T[1:]:
        products *= lines[factors]
    return products


def _top(scores: Array) -> Array:
    count = min(_SHORTLIST, scores.size)
    return np.argpartition(scores, -count, axis=None)[-count:]


def _test(factors: Array, outputs: Array) -> tuple[float, Array]:
    """The χ² of a product beyond the products of fewer of its factors, and what it leaves."""
    n_rows = len(outputs)
    terms = _all_products(factors)
    both = _residuals(terms[:-1], np.column_stack([terms[-1], outputs]))
    product, rest = both[:, 0], both[:, 1:]
    size, sums = product @ product, product @ rest
    if size < 1e-3 * n_rows:
        return 0.0, outputs
    # Rare flags and rare classes each fool one estimate of the variance, so take the larger.
    pooled = size * np.square(rest).sum(axis=0) / max(1, n_rows - len(terms))
    variances = np.maximum(pooled, product**2 @ rest**2)
    statistic = np.sum(sums**2 / np.maximum(variances, 1e-12))
    return float(statistic), rest - np.outer(product, sums / size)


def _without_magnitudes(product: Product, ranks: Array, outputs: Array) -> Array:
    """Signs leave a product's size unexplained, and any correlated column could claim that."""
    magnitudes = np.arctanh(0.995 * abs(ranks[:, product.columns].T))
    return _residuals(product.values * _all_products(magnitudes), outputs)


def _all_products(factors: Array) -> Array:
    """A line for each subset of the factors, from none to all."""
    terms = np.ones((1, factors.shape[1]))
    for factor in factors:
        terms = np.vstack([terms, terms * factor])
    return terms


def _residuals(terms: Array, outputs: Array) -> Array:
    """What least squares on the lines of `terms` leaves. A slight ridge allows for repeats."""
    gram = terms @ terms.T + 1e-6 * len(outputs) * np.eye(len(terms))
    return np.asarray(outputs - terms.T @ np.linalg.solve(gram, terms @ outputs))
