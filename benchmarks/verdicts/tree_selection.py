"""How often `TreeSelector` finds the columns that matter, and how often it keeps noise.

python benchmarks/verdicts/tree_selection.py first --seeds 5
python benchmarks/verdicts/tree_selection.py nothing --seeds 50
"""

import argparse
from time import process_time

import advice_tables as tables
import numpy as np
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from sklearn.feature_selection import RFE

from lowdim import TreeSelector

RATES = {
    "first": "with k, the true columns rank first",
    "kept": "without k, they are kept with at most one other",
    "rfe": "RFE on scikit-learn's boosted trees, told how many, keeps them",
    "nothing": "nothing is kept",
}


def outcome(rate, source):
    X, y = source.draw()
    true = set(source.true_columns)
    if rate == "rfe":
        classify = source.task == "classify"
        trees = GradientBoostingClassifier if classify else GradientBoostingRegressor
        peer = trees(n_estimators=50, max_depth=5, subsample=0.5, random_state=0)
        selector = RFE(peer, n_features_to_select=len(true), step=5)
    else:
        k = len(true) if rate == "first" else None
        selector = TreeSelector(k, task=source.task, random_state=source.seed)
    kept = set(selector.fit(X, y).get_support(indices=True).tolist())
    return true <= kept and len(kept - true) <= (rate == "kept"), len(true - kept), len(kept - true)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rate", choices=RATES)
    parser.add_argument("kinds", nargs="*", help="of table; by default, all")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    is_noise = arguments.rate == "nothing"
    make = tables.noise if is_noise else tables.relation
    seeds, successes = np.arange(arguments.seeds) + arguments.first_seed, []
    for kind in arguments.kinds or (tables.NOISE_KINDS if is_noise else tables.RELATION_KINDS):
        start = process_time()
        right, missed, extra = np.array([outcome(arguments.rate, make(kind, s)) for s in seeds]).T
        successes += right.tolist()
        print(
            f"{kind:24} {right.sum():3} of {len(seeds)}, {missed.sum():2} missed, "
            f"{extra.sum():2} others, {(process_time() - start) / len(seeds):.2f} s each",
            flush=True,
        )
    print(
        f"{sum(successes)} of {len(successes)}, {np.mean(successes):.1%}: {RATES[arguments.rate]}"
    )


if __name__ == "__main__":
    main()
