"""Keep the features on which the target depends most surely, by Pearson's chi-squared test."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np
from scipy import sparse
from scipy.special import chdtrc, gammaln

from lowdim._core.notes import Note
from lowdim._core.state import Saved, State
from lowdim._core.types import Array, Matrix
from lowdim._estimators import _parameters as allow
from lowdim._estimators._selector import NamedColumns, Selector
from lowdim._estimators._targets import holds_classes

_MOST_BINS = 10
# The test's usual condition: this many rows expected in each cell of the table.
_ROWS_PER_CELL = 5


class Chi2Selector(Selector):
    """Keep the `k` features whose contingency tables with the target have the lowest p-values.

    Each feature's values are tabulated against the classes, so a flag and its complement score
    the same, and negative values are as good as any. There is no continuity correction.

    Parameters
    ----------
    k : How many features to keep, or "all". Constant features are never kept.
    bins : A feature with more different values than this is cut into as many bins of about equal
        size. By default up to 10 values are categories, and more are cut into 2 to 10 bins, so that
        five rows are expected in each cell.
    task : "classify" takes a numeric target for classes and "regress" for amounts, which are binned
        too. "auto" takes up to 20 different whole numbers for classes, with a note.

    Attributes
    ----------
    support_ : A mask of the kept features.
    scores_ : Each feature's chi-squared statistic.
    pvalues_ : Each statistic's p-value, on its own table's degrees of freedom.
    notes_ : The choices that were made.
    """

    _allowed: ClassVar[allow.Allowed] = {
        "k": [allow.whole(1), allow.one_of("all")],
        "bins": [allow.whole(2), allow.NONE],
        "task": [allow.TASK],
    }
    _state: ClassVar[State] = {**Selector._state, "pvalues_": Saved("columns")}
    _measure = "chi-squared"
    _needs_target = True

    def __init__(self, k: int | str = 10, *, bins: int | None = None, task: str = "auto") -> None:
        self.k = k
        self.bins = bins
        self.task = task

    def _select(self, X: Matrix, target: Array | None, columns: NamedColumns) -> None:
        assert target is not None
        codes = target if holds_classes(target) else self._bin_target(target)
        self.scores_, freedom = self._test_columns(X, codes)
        self._set_varying(freedom > 0)
        freedom = np.maximum(freedom, 1)
        self.pvalues_ = chdtrc(freedom, self.scores_)
        evidence = np.log1p(_minus_log_p(self.scores_, freedom, self.pvalues_))
        self._order = columns.ranked(np.where(self._varies, evidence, -np.inf))
        count = self._varies.sum() if isinstance(self.k, str) else self._kept_count(self.k)
        self.support_ = np.isin(np.arange(X.shape[1]), self._order[:count])

    def _reasons(self, names: Sequence[str]) -> list[str]:
        count = self.support_.sum()
        return [
            f"{'Among' if kept else 'Not among'} the {count:,} most surely tied to the target "
            f"({f'p = {pvalue:.2g}' if pvalue > 1e-300 else 'p < 1e-300'})."
            for kept, pvalue in zip(self.support_, self.pvalues_, strict=True)
        ]

    def _bin_target(self, amounts: Array) -> Array:
        bins = self.bins or _bin_count(np.sqrt(len(amounts) / _ROWS_PER_CELL))
        _, levels, counts = np.unique(amounts, return_inverse=True, return_counts=True)
        codes = _equal_bins(counts, bins)[levels] if len(counts) > bins else levels
        message = f"Cut the target into {codes.max() + 1} bins, as the test compares classes."
        self.notes_.append(Note("chi2-target-binned", message, "--bins"))
        return codes

    def _test_columns(self, X: Matrix, codes: Array) -> tuple[Array, Array]:
        """Each column's statistic and degrees of freedom."""
        bins = self.bins or _bin_count(len(codes) / (_ROWS_PER_CELL * (codes.max() + 1)))
        tests, binned = [], 0
        for table in _tables(X, codes):
            if len(table) > (self.bins or _MOST_BINS):
                starts = np.unique(_equal_bins(table.sum(axis=1), bins), return_index=True)[1]
                table, binned = np.add.reduceat(table, starts), binned + 1
            tests.append(_pearson_test(table))
        if binned:
            message = (
                f"Cut {binned:,} of the {X.shape[1]:,} features into at most {bins} bins of about "
                "equal size, as the test counts rows in categories."
            )
            self.notes_.append(Note("chi2-binned", message, "--bins"))
        statistics, freedom = np.array(tests).T
        return statistics.copy(), freedom


def _bin_count(affordable: float) -> int:
    return int(np.clip(affordable, 2, _MOST_BINS))


def _equal_bins(counts: Array, bins: int) -> Array:
    """The bin of each value, from the rising values' row counts. Equal values are never parted."""
    middle_ranks = 2 * np.cumsum(counts) - counts
    return np.unique(middle_ranks * bins // (2 * counts.sum()), return_inverse=True)[1]


def _tables(X: Matrix, codes: Array) -> Iterator[Array]:
    """For each column, its rows counted by value (rising, down) and by class (across)."""
    class_sizes = np.bincount(codes)
    n_classes = len(class_sizes)
    for values, classes in _stored_cells(X, codes):
        levels, level_of = np.unique(np.append(values, 0), return_inverse=True)
        cells = np.bincount(level_of[:-1] * n_classes + classes, minlength=len(levels) * n_classes)
        table = cells.reshape(-1, n_classes)
        # The rows that a sparse column does not store are zeros.
        table[level_of[-1]] += class_sizes - table.sum(axis=0)
        yield table[table.any(axis=1)]


def _stored_cells(X: Matrix, codes: Array) -> Iterator[tuple[Array, Array]]:
    """Each column's values, and the class of each."""
    if not sparse.issparse(X):
        return ((column, codes) for column in X.T)
    X = X.tocsc()
    ends = X.indptr[1:-1]
    return zip(np.split(X.data, ends), np.split(codes[X.indices], ends), strict=True)


def _pearson_test(table: Array) -> tuple[float, int]:
    expected = np.outer(table.sum(axis=1), table.sum(axis=0) / table.sum())
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    return float(((table - expected) ** 2 / expected).sum()) if freedom else 0.0, freedom


def _minus_log_p(statistics: Array, freedom: Array, pvalues: Array) -> Array:
    """−log p, by the tail's asymptotic form where p itself is too small for a float."""
    minus_log = -np.log(np.maximum(pvalues, 1e-300))
    far = pvalues < 1e-300
    x, a = statistics[far] / 2, freedom[far] / 2
    minus_log[far] = x - (a - 1) * np.log(x) + gammaln(a) + np.log1p((1 - a) / x)
    return np.asarray(minus_log)
