"""The limit beyond which a distance is unusual, set so that unusual ones cannot raise it.

Each of the largest distances is tried as the first unusual one, against the tail of those below
it alone (a forward search). The tail is continued as a power law (Hill's estimator), which skewed
and heavy-tailed values do not outrun.
"""

import numpy as np

from lowdim._core.types import Array

# The chance that one limit flags any row at all of a clean table.
FALSE_ALARM = 0.01
# A fifth of the rows may be unusual, and a sample may hold a few more.
MOST_UNUSUAL = 0.25

_TAIL_ROWS = (12, 150)
# However many rows lie beyond a limit, fewer than this many clean ones are expected there.
_MOST_EXPECTED = 0.5
_WIDENINGS = 4


def tail_limits(
    distances: Array,
    false_alarm: float = FALSE_ALARM,
    *,
    most: float = MOST_UNUSUAL,
    among: int = 1,
    step: Array | float = 0.0,
    ratio: Array | float = 1.0,
) -> Array:
    """A limit for each line of `distances`, with up to the share `most` of the line beyond it.

    `false_alarm` is shared `among` so many lines. A limit also passes the last usual distance by
    `ratio` and by `step`, so that the gap between two values of a discrete column is not taken for
    one between usual and unusual rows.
    """
    n_rows = distances.shape[1]
    ordered = np.sort(distances, axis=1)
    fewest = n_rows - int(most * n_rows)
    tail = min(int(np.clip(n_rows // 10, *_TAIL_ROWS)), fewest // 2)
    usual = np.arange(fewest, n_rows + 1)

    count = np.maximum(n_rows - usual, 1)
    expected = expected_beyond(count, false_alarm) / among ** np.minimum(4 / np.sqrt(count), 1)
    limits = _power_law(ordered, fewest, tail, expected)
    # Most tails thin out faster than a power law, which their last few rows show.
    if tail > _TAIL_ROWS[0]:
        limits = np.minimum(limits, _power_law(ordered, fewest, _TAIL_ROWS[0], expected[-1] / 4))

    # A tail that ends abruptly, as a uniform one does, still gets the room of a Gaussian's.
    median, upper = ordered[:, usual // 2], ordered[:, 9 * (usual - 1) // 10]
    decay = (upper**2 - median**2) / np.log(5)
    limits = np.maximum(
        limits, np.sqrt(upper**2 + decay * np.log(0.1 * n_rows * among / false_alarm))
    )
    last = ordered[:, fewest - 1 :]
    spaced = last * np.reshape(ratio, (-1, 1)) + np.reshape(step, (-1, 1))
    limits = np.maximum(limits, spaced * (1 + 1e-6))

    # A limit holds if the next row passes it. So that a few unusual rows near the usual ones make
    # no bridge, it also holds if all but a fifth pass it: twice over, or denser than that fifth.
    first, fifth, later = (
        ordered[:, usual[:-1] + part * (n_rows - usual[:-1]) // 5] for part in (0, 1, 3)
    )
    denser = fifth**2 > last[:, :-1] * later
    holds = np.maximum(first, np.where(denser, fifth, fifth / 2)) > limits[:, :-1]
    beyond = np.column_stack([holds, np.ones(len(limits), bool)])
    lines, chosen = np.arange(len(limits)), beyond.argmax(axis=1)
    # The first limit to hold came from a tail that was cut short, so take in the rows below it.
    for _ in range(_WIDENINGS):
        within = (ordered[:, fewest:] <= limits[lines, chosen, None]).sum(axis=1)
        chosen = np.where(beyond[lines, within], np.maximum(within, chosen), chosen)
    return np.asarray(limits[lines, chosen])


def _power_law(ordered: Array, fewest: int, tail: int, expected: Array) -> Array:
    """For each count of usual rows from `fewest` on, where their last `tail` say that they end."""
    logs = np.log(
        np.maximum(ordered[:, fewest - tail - 1 :], 1e-9 * ordered[:, fewest - 1, None] + 1e-300)
    )
    sums, base = np.cumsum(logs, axis=1), logs[:, :-tail]
    excess = sums[:, tail:] - sums[:, :-tail] - tail * base
    # The power allows for the error of an index that was estimated from so few rows.
    return np.asarray(
        np.exp(np.minimum(base + excess * ((tail / expected) ** (1 / tail) - 1), 300))
    )


def expected_beyond(count: Array | int, false_alarm: float = FALSE_ALARM) -> Array:
    """How many clean rows a limit may let by: `count` rows beyond it need less margin than one."""
    return np.asarray(np.minimum(false_alarm ** np.maximum(count, 1) ** -0.5, _MOST_EXPECTED))


def group_allowance(excess: Array) -> float:
    """What to multiply limits by, given how many times each row passes them.

    If many rows pass, the table is made of groups, and an unusual row must lie well farther apart.
    """
    typical = float(np.quantile(excess, 1 - MOST_UNUSUAL))
    return 2 * typical if typical > 1 else 1.0
