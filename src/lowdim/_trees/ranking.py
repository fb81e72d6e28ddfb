"""Rank all columns by recursive elimination: weigh those left, drop the weakest, and repeat."""

from dataclasses import dataclass

import numpy as np

from lowdim._core.types import Array
from lowdim._trees.importance import weigh_columns
from lowdim._trees.problem import MOST_COLUMNS, SelectionProblem
from lowdim._trees.products import Product, find_products
from lowdim._trees.screening import best_first

# Each round keeps this share of the columns, or half while there are many.
_KEPT, _MANY_COLUMNS = 0.7, 60
# Earlier rounds count for this much, which steadies the choice between close columns.
_MEMORY = 0.5
# A node tries one random cut in each column, so a few columns are repeated to give about this many.
_CUTS = 30


@dataclass(frozen=True, eq=False)
class Ranking:
    """The columns of a table, by their use in predicting a target."""

    order: Array
    """Every column, the last to be eliminated first. The first k are the best k."""
    importances: Array
    """For each column, about the share of the target's variance that it adds to better ones.

    They are measured with all columns present, so they need not fall along `order`.
    """


def rank_columns(problem: SelectionProblem, rng: np.random.Generator) -> Ranking:
    """Beyond the columns that the trees can take, the order is the screen's."""
    places = problem.screened(problem.targets)
    importances = np.zeros(len(problem.varying) + len(problem.constant))
    if len(places):
        shortlist = places[:MOST_COLUMNS].copy()
        order, scores = _eliminate(problem.ranks(shortlist), problem.targets, rng)
        places[: len(order)] = shortlist[order]
        importances[problem.varying[shortlist]] = np.maximum(scores, 0)
    return Ranking(np.concatenate([problem.varying[places], problem.constant]), importances)


def _eliminate(ranks: Array, targets: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """The order of the columns, and their importances before any was dropped."""
    weighing = weigh_columns(ranks, targets, rng, effort=2)
    order, importances = best_first(weighing.importances), weighing.importances
    products = find_products(ranks, order, weighing.residuals, rng)
    if products:
        importances = _weigh(ranks, np.arange(len(order)), products, targets, rng)
    overlaps = np.square(np.atleast_2d(np.corrcoef(ranks, rowvar=False)))
    scores, importances = importances, _own_shares(importances, overlaps)
    order, n_left = best_first(importances), len(order)
    while (n_left := int(n_left * (0.5 if n_left > _MANY_COLUMNS else _KEPT))) > 1:
        left = order[:n_left]
        scores = _weigh(ranks, left, products, targets, rng) + _MEMORY * scores
        order[:n_left] = left[best_first(_own_shares(scores[left], overlaps[np.ix_(left, left)]))]
    return order, importances


def _own_shares(scores: Array, overlaps: Array) -> Array:
    """The scores, each less the share (r²) that its column has in common with a better one.

    Trees split on a strong column and its look-alikes in turn, which would all outrank a weak one.
    """
    order = best_first(scores)
    shared = np.triu(overlaps[np.ix_(order, order)], 1).max(axis=0)
    return np.asarray(scores * (1 - shared[np.argsort(order)]))


def _weigh(
    ranks: Array, left: Array, products: list[Product], targets: Array, rng: np.random.Generator
) -> Array:
    """Importances among the columns `left`. A product needs all its columns, so credits each."""
    products = [product for product in products if np.isin(product.columns, left).all()]
    table = np.column_stack([ranks[:, left], *(product.values for product in products)])
    copies = max(1, _CUTS // table.shape[1])
    importances = weigh_columns(np.tile(table, copies), targets, rng).importances
    importances = importances.reshape(copies, -1).sum(axis=0)
    scores = np.zeros(ranks.shape[1])
    scores[left] = importances[: len(left)]
    for product, importance in zip(products, importances[len(left) :], strict=True):
        scores[product.columns] += max(importance, 0)
    return scores
