"""The kernels of gradient boosting: take the gradients, grow a tree on them, add it to the scores.

A node tries one cut of each column, sixteen columns at a time, as extremely randomised trees do.
It builds a histogram only for the column that wins. All outputs share one tree, whose leaves hold
a value for each.
"""

import math
from typing import NamedTuple

import numpy as np

from lowdim._core.compile import kernel, subroutine
from lowdim._core.lanes import LANES, load, multiply_add, one_if_at_most, splat, store
from lowdim._core.types import Array
from lowdim._trees.bins import MOST_BINS, Bins

RANDOM_CUT, BEST_CUT, MEDIAN_CUT = range(3)
LEAF = -1
# The modulus of Park and Miller's generator. A seed lies strictly between 0 and this.
SEED_LIMIT = 2**31 - 1
_LARGEST_LOGIT_STEP = 4.0


class Growth(NamedTuple):
    """How trees are grown."""

    cut: int
    depth: int
    leaf_rows: int
    learning_rate: float
    l2: float
    trials: int
    """How many blocks of columns a node tries; more than there are gives each several cuts."""
    classify: bool


class Nodes(NamedTuple):
    """Trees in the order of their growth. A node's two children are neighbours, and follow it."""

    columns: Array
    cuts: Array
    children: Array
    values: Array


class Scratch(NamedTuple):
    """Working space, as kernels cannot allocate."""

    gradients: Array
    """Outputs by rows, with the sign that lowers the loss."""
    hessians: Array
    weights: Array
    """Each row's mean hessian, which stands for all outputs in the search for a split."""
    rows: Array
    spare_rows: Array
    spans: Array
    """For each node of the current tree: where its rows start and stop, and its depth."""
    totals: Array
    histogram: Array
    lanes: Array
    preferences: Array
    """What each column's gain is multiplied by, when columns compete for a node."""
    gains: Array
    """The gain that each column has brought so far."""


def make_scratch(
    n_rows: int, n_outputs: int, most_nodes: int, preferences: Array, gains: Array
) -> Scratch:
    """Working space for trees of up to `most_nodes` nodes."""
    return Scratch(
        np.empty((n_outputs, n_rows), np.float32),
        np.empty((n_outputs, n_rows), np.float32),
        np.empty(n_rows, np.float32),
        np.empty(n_rows, np.uint32),
        np.empty(n_rows, np.uint32),
        np.empty((most_nodes, 3), np.int64),
        np.empty(n_outputs + 1),
        np.empty((n_outputs + 2, MOST_BINS)),
        np.empty((3, LANES), np.float32),
        preferences,
        gains,
    )


@kernel
def add_trees(
    bins: Bins,
    targets: Array,
    train: Array,
    held_out: Array,
    scores: Array,
    growth: Growth,
    seed: int,
    scratch: Scratch,
    nodes: Nodes,
    roots: Array,
) -> int:
    """Grow a tree on the `train` rows for each place in `roots`, and count the nodes made."""
    rows, spans, totals = scratch.rows, scratch.spans, scratch.totals
    n_nodes = 0
    for tree in range(len(roots)):
        _take_gradients(targets, scores, train, growth.classify, scratch)
        root = node = roots[tree] = n_nodes
        spans[0, 0], spans[0, 1], spans[0, 2] = 0, len(train), 0
        n_nodes += 1
        while node < n_nodes:
            start, stop, depth = spans[node - root, 0], spans[node - root, 1], spans[node - root, 2]
            _sum_node(scratch, start, stop)
            column, cut = LEAF, 0
            if depth < growth.depth and stop - start >= 2 * growth.leaf_rows:
                column, cut, seed = _choose_column(bins, scratch, start, stop, growth, seed)
            nodes.columns[node] = column
            if column == LEAF:
                for output in range(scores.shape[1]):
                    value = _leaf_value(scratch, start, stop, output, totals[output], growth)
                    nodes.values[node, output] = value
                    for at in range(start, stop):
                        scores[rows[at], output] += value
            else:
                if growth.cut == BEST_CUT:
                    cut = _best_cut(bins.by_column, column, cut, scratch, start, stop, growth)
                middle = _partition(bins.by_column, column, cut, scratch, start, stop)
                nodes.cuts[node], nodes.children[node] = cut, n_nodes
                left = n_nodes - root
                spans[left, 0], spans[left, 1], spans[left, 2] = start, middle, depth + 1
                spans[left + 1, 0], spans[left + 1, 1], spans[left + 1, 2] = middle, stop, depth + 1
                n_nodes += 2
            node += 1
        for at in range(len(held_out)):
            row, node = held_out[at], root
            while nodes.columns[node] != LEAF:
                above = bins.by_column[nodes.columns[node], row] > nodes.cuts[node]
                node = nodes.children[node] + above
            for output in range(scores.shape[1]):
                scores[row, output] += nodes.values[node, output]
    return n_nodes


@subroutine
def _take_gradients(
    targets: Array, scores: Array, train: Array, classify: bool, scratch: Scratch
) -> None:
    """Of the squared error, the logistic loss for one output, or the softmax loss for more."""
    gradients, n_outputs = scratch.gradients, scores.shape[1]
    for at in range(len(train)):
        row = scratch.rows[at] = train[at]
        if not classify:
            gradients[0, row] = targets[row, 0] - scores[row, 0]
            scratch.hessians[0, row] = scratch.weights[row] = 1
            continue
        # With one output, the other class has the score 0.
        top = 0.0 if n_outputs == 1 else -math.inf
        for output in range(n_outputs):
            if scores[row, output] > top:
                top = scores[row, output]
        total = math.exp(-top) if n_outputs == 1 else 0.0
        for output in range(n_outputs):
            # Smaller terms would make subnormal hessians, which are slow.
            gap = scores[row, output] - top
            gradients[output, row] = math.exp(gap if gap > -30 else -30.0)
            total += gradients[output, row]
        weight = 0.0
        for output in range(n_outputs):
            probability = gradients[output, row] / total
            gradients[output, row] = targets[row, output] - probability
            scratch.hessians[output, row] = probability * (1 - probability)
            weight += probability * (1 - probability)
        scratch.weights[row] = weight / n_outputs


@subroutine
def _sum_node(scratch: Scratch, start: int, stop: int) -> None:
    """Each output's sum of gradients, then the sum of weights."""
    n_outputs = len(scratch.gradients)
    for output in range(n_outputs):
        gradient = weight = 0.0
        for at in range(start, stop):
            gradient += scratch.gradients[output, scratch.rows[at]]
            weight += scratch.weights[scratch.rows[at]]
        scratch.totals[output], scratch.totals[n_outputs] = gradient, weight


@subroutine
def _leaf_value(
    scratch: Scratch, start: int, stop: int, output: int, gradient: float, growth: Growth
) -> float:
    """A shrunken Newton step."""
    hessian = growth.l2
    for at in range(start, stop):
        hessian += scratch.hessians[output, scratch.rows[at]]
    step = gradient / hessian
    if growth.classify and abs(step) > _LARGEST_LOGIT_STEP:
        step = math.copysign(_LARGEST_LOGIT_STEP, step)
    return growth.learning_rate * step


@subroutine
def _choose_column(
    bins: Bins, scratch: Scratch, start: int, stop: int, growth: Growth, seed: int
) -> tuple[int, int, int]:
    """The column whose trial cut gains most, or `LEAF`; that cut; and the next seed."""
    blocks, rows, lanes = bins.by_block, scratch.rows, scratch.lanes
    n_blocks, n_outputs = len(blocks), len(scratch.gradients)
    zero, l2 = splat(np.float32(0)), splat(np.float32(growth.l2))
    node_weight = splat(np.float32(scratch.totals[n_outputs]))
    best_gain, best_column, best_cut = -math.inf, LEAF, 0
    unsplit = 0.0
    for output in range(n_outputs):
        unsplit += scratch.totals[output] * scratch.totals[output]
    unsplit /= scratch.totals[n_outputs] + growth.l2
    first_block = seed = seed * 48_271 % SEED_LIMIT
    for trial in range(growth.trials):
        block = (first_block + trial) % n_blocks
        seed = seed * 48_271 % SEED_LIMIT
        one = rows[start + (seed * (stop - start) >> 31)]
        seed = seed * 48_271 % SEED_LIMIT
        other = rows[start + (seed * (stop - start) >> 31)]
        for lane in range(LANES):
            # Halfway between two rows, even splits are likeliest. Later trials reach the tails.
            cut = (blocks[block, one, lane] + blocks[block, other, lane]) * np.float32(0.5)
            if trial >= n_blocks:
                cut = blocks[block, one, lane]
            last = bins.last_cuts[block * LANES + lane]
            lanes[0, lane] = cut if cut < last else last
        cuts = load(lanes, 0)
        if growth.cut == MEDIAN_CUT:
            cuts = load(bins.median_cuts, block * LANES)
            store(lanes, 0, cuts)

        offset = block * blocks.shape[1]
        count = weight = left = gain = zero
        for at in range(start, stop):
            row = rows[at]
            below = one_if_at_most(load(blocks, (offset + row) * LANES), cuts)
            count = count + below
            weight = multiply_add(below, splat(scratch.weights[row]), weight)
            left = multiply_add(below, splat(scratch.gradients[0, row]), left)
        for output in range(n_outputs):
            if output > 0:
                left = zero
                for at in range(start, stop):
                    row = rows[at]
                    below = one_if_at_most(load(blocks, (offset + row) * LANES), cuts)
                    left = multiply_add(below, splat(scratch.gradients[output, row]), left)
            right = splat(np.float32(scratch.totals[output])) - left
            gain = gain + left * left / (weight + l2) + right * right / (node_weight - weight + l2)
        gain = gain - splat(np.float32(unsplit))
        store(lanes, LANES, gain * load(scratch.preferences, block * LANES))
        store(lanes, 2 * LANES, count)
        for lane in range(LANES):
            if (
                lanes[1, lane] > best_gain
                and growth.leaf_rows <= lanes[2, lane] <= stop - start - growth.leaf_rows
            ):
                best_gain, best_column = lanes[1, lane], block * LANES + lane
                best_cut = int(lanes[0, lane])
    if best_gain > 0:
        scratch.gains[best_column] += best_gain / scratch.preferences[best_column]
    return best_column, best_cut, seed


@subroutine
def _best_cut(
    codes: Array, column: int, cut: int, scratch: Scratch, start: int, stop: int, growth: Growth
) -> int:
    """The best of all the column's cuts, from a histogram; `cut` is one that is allowed."""
    histogram, totals, n_outputs = scratch.histogram, scratch.totals, len(scratch.gradients)
    low = high = cut
    for at in range(start, stop):
        code = int(codes[column, scratch.rows[at]])
        low, high = code if code < low else low, code if code > high else high
    for line in range(n_outputs + 2):
        for code in range(low, high + 1):
            histogram[line, code] = 0
    for at in range(start, stop):
        row = scratch.rows[at]
        for output in range(n_outputs):
            histogram[output, codes[column, row]] += scratch.gradients[output, row]
        histogram[n_outputs, codes[column, row]] += scratch.weights[row]
        histogram[n_outputs + 1, codes[column, row]] += 1

    # The lowest bin gathers the sums of the left side.
    best_gain, previous = -1.0, low
    for code in range(low + 1, high + 1):
        if histogram[n_outputs + 1, code] == 0:
            continue
        weight, count = histogram[n_outputs, low], histogram[n_outputs + 1, low]
        if growth.leaf_rows <= count <= stop - start - growth.leaf_rows:
            left = right = 0.0
            for output in range(n_outputs):
                gradient = histogram[output, low]
                left += gradient * gradient
                right += (totals[output] - gradient) * (totals[output] - gradient)
            gain = left / (weight + growth.l2) + right / (totals[n_outputs] - weight + growth.l2)
            if gain > best_gain:
                best_gain, cut = gain, (previous + code - 1) >> 1
        for line in range(n_outputs + 2):
            histogram[line, low] += histogram[line, code]
        previous = code
    return cut


@subroutine
def _partition(codes: Array, column: int, cut: int, scratch: Scratch, start: int, stop: int) -> int:
    """Put the rows at or below the cut first, in order, and say where the others start."""
    middle, n_above = start, 0
    for at in range(start, stop):
        # Writing to both sides spares a branch that the processor could not predict.
        row = scratch.rows[middle] = scratch.spare_rows[n_above] = scratch.rows[at]
        above = codes[column, row] > cut
        n_above += above
        middle += 1 - above
    for at in range(n_above):
        scratch.rows[middle + at] = scratch.spare_rows[at]
    return middle
