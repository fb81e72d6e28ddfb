"""Seeded tables whose rank and bad rows are known."""

import numpy as np
from scipy import sparse
from scipy.signal import lfilter


def _gaussian(rng, shape):
    return rng.normal(size=shape)


def _lognormal(rng, shape):
    return (rng.lognormal(sigma=0.8, size=shape) - 1.38) / 1.3


def _student(rng, shape):
    return rng.standard_t(4, size=shape) / np.sqrt(2)


def _drifting(rng, shape):
    """Each row follows the one before it, with a correlation of 0.9."""
    return lfilter([0.436], [1, -0.9], rng.normal(size=(shape[0] + 50, shape[1])), axis=0)[50:]


def factor_table(rng, rank, dominant, draw=_gaussian, rows=(200, 2000), columns=(15, 60)):
    """Factors plus noise. A dominant first factor has 10 times the deviation of the others."""
    n_rows, width = (int(np.exp(rng.uniform(*np.log(span)))) for span in (rows, columns))
    width = max(width, 5 * rank)
    loadings = rng.normal(size=(rank, width))
    loadings[:1] *= 10 if dominant else 1
    noise = draw(rng, (n_rows, width)) * rng.uniform(0.5, 1, width)
    return draw(rng, (n_rows, rank)) @ loadings + noise


def _ratings(rng, rank, dominant):
    """Answers from 1 to 7. Rounding buries a factor that is ten times weaker, so it is three."""
    n_rows, width = rng.integers(500, 2000), rng.integers(30, 60)
    loadings = rng.normal(size=(rank, width))
    loadings[:1] = 3 * np.sign(loadings[:1]) if dominant else loadings[:1]
    X = rng.normal(size=(n_rows, rank)) @ loadings + 1.5 * rng.normal(size=(n_rows, width))
    return np.clip(np.round(1.2 * X / X.std(axis=0) + 4), 1, 7)


def _shares(rng, rank, dominant, n_rows):
    """Each row's mix of rank + 1 profiles, which spans `rank` dimensions."""
    weights = np.full(rank + 1, 0.3)
    weights[:2] *= 4 if dominant else 1
    return rng.dirichlet(weights, n_rows)


def _flags(rng, rank, dominant):
    n_rows, width = rng.integers(1000, 2000), rng.integers(50, 80)
    chances = _shares(rng, rank, dominant, n_rows) @ rng.beta(0.2, 0.6, (rank + 1, width))
    return (rng.random((n_rows, width)) < chances).astype(float)


def _counts(rng, rank, dominant):
    n_rows, width = rng.integers(500, 1000), rng.integers(200, 400)
    rates = _shares(rng, rank, dominant, n_rows) @ rng.gamma(0.2, 1.5, (rank + 1, width))
    return sparse.csr_array(rng.poisson(rates).astype(float))


def _mixed(rng, rank, dominant):
    """Amounts in several units, beside independent columns: skewed, rare flags, mostly zero."""
    X = factor_table(rng, rank, dominant)
    size = len(X), 2
    others = [
        rng.lognormal(size=size),
        rng.random(size) < [0.02, 0.15],
        rng.lognormal(size=size) * (rng.random(size) < 0.1),
        rng.poisson(2, size),
    ]
    return np.hstack([X * 10.0 ** rng.integers(-2, 4, X.shape[1]), *others])


def _contaminated(rng, rank, dominant):
    """One cell in 500 is 10 deviations out."""
    X = factor_table(rng, rank, dominant)
    return X + (rng.random(X.shape) < 0.002) * rng.choice([-10, 10], X.shape) * X.std(axis=0)


KINDS = {
    "Gaussian": factor_table,
    "Short (40 to 120 rows)": lambda *given: factor_table(*given, rows=(40, 120), columns=(25, 40)),
    "Wide": lambda *given: factor_table(*given, rows=(60, 200), columns=(500, 2000)),
    "Skewed": lambda *given: factor_table(*given, _lognormal),
    "Wide and skewed": lambda *given: factor_table(*given, _lognormal, (60, 200), (500, 2000)),
    "Heavy-tailed": lambda *given: factor_table(*given, _student),
    "Ordered in time": lambda *given: factor_table(*given, _drifting, rows=(500, 2000)),
    "Ratings": _ratings,
    "Flags": _flags,
    "Sparse counts": _counts,
    "Mixed": _mixed,
    "Contaminated": _contaminated,
}


def _one_column(rng, X, count):
    return np.outer(np.full(count, 30), np.arange(X.shape[1]) == _varying(rng, X, 1))


def _any_column(rng, X, count):
    sizes = rng.choice([-1, 1], count) * rng.uniform(20, 60, count)
    return sizes[:, None] * (np.arange(X.shape[1]) == _varying(rng, X, count)[:, None])


def _shifted(rng, X, count):
    return np.tile(3 * rng.choice([-1, 1], X.shape[1]), (count, 1))


def _scattered(rng, X, count):
    return 4 * rng.normal(size=(count, X.shape[1]))


def _varying(rng, X, count):
    return rng.choice(np.flatnonzero(X.std(axis=0) >= np.median(X.std(axis=0))), count)


# What is added to the bad rows, in deviations of each clean column.
FAULTS = {
    "One column": _one_column,
    "Any column": _any_column,
    "Shifted": _shifted,
    "Scattered": _scattered,
}


def with_bad_rows(rng, X, fault, share):
    """The table with a share of its rows spoilt, and their positions."""
    cells = X.toarray() if sparse.issparse(X) else X.copy()
    bad = rng.choice(len(cells), max(1, int(share * len(cells))), replace=False)
    cells[bad] += FAULTS[fault](rng, cells, len(bad)) * cells.std(axis=0)
    return sparse.csr_array(cells) if sparse.issparse(X) else cells, bad
