"""Whether a selection's columns follow the target more closely than luck would have them.

The best of many columns follows any target a little. So each kept column is set against the best
of all columns with a shuffled target (Westfall and Young's max-T), which assumes no distribution.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy import sparse

from lowdim._core.matrices import dense
from lowdim._core.sampling import sample_rows
from lowdim._core.target import Target
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import listed, plural, shorten

# A column must beat all but four of 99 shuffles, so luck passes one in 5% of tables at most.
_SHUFFLES, _SPARED = 99, 4
_CELLS, _FEWEST_ROWS, _MOST_ROWS = 1_000_000, 200, 20_000


@dataclass(frozen=True)
class Luck:
    target: str
    beyond: list[str]
    """The kept columns that luck does not explain."""
    within: list[str]
    rows: int
    columns: int
    dependence: str | None
    """The sign that the rows are not independent, which voids the test."""

    def verdict(self) -> str | None:
        """Only a doubt belongs in the headline."""
        if self.dependence:
            return (
                f"The rows are not independent, so the ties to {self.target} may be luck: "
                f"{self.dependence}."
            )
        if not self.beyond:
            return f"No kept column is shown to follow {self.target} more closely than luck would."
        return None

    def explanation(self) -> str:
        if self.dependence:
            return f"{self.verdict()} Shuffling the rows is then no test."
        kept, which = len(self.beyond) + len(self.within), "Every kept column follows"
        if self.within:
            verb = "follows" if len(self.beyond) == 1 else "follow"
            which = f"{len(self.beyond):,} of the {kept:,} kept columns {verb}"
        found = f"{which} {self.target} more closely than luck would."
        if self.within:
            found += f" That is not shown for {listed([shorten(n, 40) for n in self.within])}."
        return (
            f"{self.verdict() or found} To tell, lowdim shuffled {self.target} among "
            f"{plural(self.rows, 'row')} {_SHUFFLES} times, and noted how closely the best of "
            f"{plural(self.columns, 'column')} then followed it. The test sees trends and "
            "differences of means, one column at a time."
        )


def against_shuffles(
    X: Matrix,
    y: Array,
    target: Target,
    names: Sequence[str],
    kept: Sequence[str],
    seed: int,
    dependence: str | None,
) -> Luck:
    """`X` holds every column that could have been kept, under these `names`."""
    from scipy.stats import rankdata

    stored = max(X.size // X.shape[0], 1)
    rows = sample_rows(X.shape[0], int(np.clip(_CELLS // stored, _FEWEST_ROWS, _MOST_ROWS)), seed)
    size = len(rows)
    # Ranks keep a few giant cells from deciding. Sparse columns would lose their zeros to them.
    values = X[rows].astype(float) if sparse.issparse(X) else rankdata(X[rows], axis=0)
    means = np.asarray(values.mean(axis=0)).ravel()
    spreads = np.asarray((values * values).sum(axis=0)).ravel() - size * means**2
    spreads[spreads <= 1e-9 * size * means**2] = np.inf
    if target.task == "classify":
        codes = np.unique(y[rows], return_inverse=True)[1]
        weights = sparse.csc_array((np.bincount(codes)[codes] ** -0.5, (codes, np.arange(size))))
    else:
        weights = sparse.csc_array(rankdata(y[rows])[None] - (size + 1) / 2)
    offsets = np.outer(weights.sum(axis=1), means)

    def scores(order: Array) -> Array:
        """In proportion to each column's squared correlation, or correlation ratio."""
        sums = dense(weights[:, order] @ values) - offsets
        return np.asarray((sums**2).sum(axis=0) / spreads)

    random = np.random.default_rng(seed)
    by_luck = sorted(scores(random.permutation(size)).max() for _ in range(_SHUFFLES))[-1 - _SPARED]
    passed = set(compress(names, scores(np.arange(size)) > by_luck * (1 + 1e-9)))
    beyond, within = ([name for name in kept if (name in passed) == side] for side in (True, False))
    return Luck(shorten(target.name, 40), beyond, within, size, len(names), dependence)
