"""The columns that beat shuffled copies of themselves, after Boruta (Kursa and Rudnicki, 2010).

Boruta counts how often a column beats fresh copies, which a column that is lucky in these rows
does every time. Here each shuffle gives the importance of its luckiest copy, and a column must
beat what those reach only rarely. The columns are shuffled together, so they keep their
correlations. What the accepted columns explain is then taken out, and the rest are tried again.
"""

import numpy as np

from lowdim._core.types import Array
from lowdim._trees.importance import weigh_columns
from lowdim._trees.problem import MOST_COLUMNS, SelectionProblem
from lowdim._trees.products import Product, find_products
from lowdim._trees.screening import ColumnScreen, best_first

_SHUFFLES = 12
# A new draw from a Gumbel distribution, the law of maxima, exceeds the mean of twelve by this many
# of their standard deviations under 1% of the time.
_MARGIN = 4.3
_MOST_PASSES = 3
# After this many shuffles, stop if no column beats even their mean.
_FEWEST_SHUFFLES = 3
_LONE_SHUFFLES = 500


def select_columns(problem: SelectionProblem, rng: np.random.Generator) -> Array:
    """The columns that tell more about the target than luck does; there may be none."""
    accepted, targets = np.zeros(0, np.intp), problem.targets
    products: list[Product] = []
    for remaining in reversed(range(_MOST_PASSES)):
        if len(accepted) == len(problem.varying):
            break
        winners, new_products = _winners(problem, accepted, targets, rng)
        if not (len(accepted) or len(winners)):
            winners = _lone_winner(problem, rng)
        accepted, products = np.union1d(accepted, winners), products + new_products
        if not (len(winners) and remaining):
            break
        table = np.column_stack([problem.ranks(accepted), *(item.values for item in products)])
        targets = weigh_columns(table, problem.targets, rng, effort=2).residuals
    return np.asarray(problem.varying[accepted])


def _lone_winner(problem: SelectionProblem, rng: np.random.Generator) -> Array:
    """The column that tells most on its own, if no column of any shuffle tells as much.

    Trees spread an effect over all the columns that share it, and among hundreds of near copies,
    as in a spectrum, none stands out.
    """
    screen = problem.screen or ColumnScreen.of(problem.table)
    scores = screen.scores(problem.targets)
    # A shuffle that ties must count, whatever the rounding.
    bar = 0.999 * scores.max()
    shuffles = (rng.permutation(problem.targets) for _ in range(_LONE_SHUFFLES))
    is_luck = any(screen.scores(targets).max() >= bar for targets in shuffles)
    return best_first(scores)[: 0 if is_luck else 1]


def _winners(
    problem: SelectionProblem, accepted: Array, targets: Array, rng: np.random.Generator
) -> tuple[Array, list[Product]]:
    """The further columns that beat the shuffles, and the products that brought any in."""
    # The accepted columns stay in, unshuffled, as another may matter only together with them.
    known = problem.ranks(accepted)

    def weigh(rows: Array, effort: int) -> tuple[Array, Array, Array, Array]:
        # To shuffle the target and the accepted columns is to shuffle all the others.
        places = problem.screened(targets[rows])
        places = places[~np.isin(places, accepted)][:MOST_COLUMNS]
        table = np.hstack([problem.ranks(places), known[rows]])
        weighing = weigh_columns(table, targets[rows], rng, effort)
        return places, table, weighing.importances, weighing.residuals

    places, table, importances, residuals = weigh(np.arange(len(targets)), effort=3)
    # The search for products has its own bar, as most products of noise fall far short of it.
    everything = np.concatenate([places, accepted])
    products = [
        Product(everything[product.columns], product.values)
        for product in find_products(table, best_first(importances), residuals, rng)
    ]
    importances, luckiest = importances[: len(places)], []
    for count in range(1, _SHUFFLES + 1):
        luckiest.append(weigh(rng.permutation(len(targets)), effort=1)[2][: len(places)].max())
        if count >= _FEWEST_SHUFFLES and importances.max() <= np.mean(luckiest):
            break
    bar = max(0, *luckiest, np.mean(luckiest) + _MARGIN * np.std(luckiest, ddof=1))
    winners = np.concatenate([places[importances > bar], *(item.columns for item in products)])
    return np.setdiff1d(winners, accepted), products
