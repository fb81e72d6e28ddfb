"""How often `TreeSelector` finds the columns that matter, and how often it keeps noise.

python benchmarks/verdicts/tree_selection.py --tables 2
"""

import argparse
from collections import Counter
from time import process_time

import numpy as np
import relation_tables as related
import unrelated_tables as unrelated
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from sklearn.feature_selection import RFE

from lowdim import TreeSelector

# A relation of each family, to be tried again on spoilt columns.
_SPOILT_KINDS = (
    *("curves", "friedman", "linear", "three-products", "folds", "steps", "weak-beside-strong"),
    *("rating-product", "skewed-ratio", "shell", "sign-parity-4", "madelon"),
)


def relations(seeds):
    """Tables of 1,000 rows in which up to 6 of 30 columns matter, by the state of the columns."""
    some = [related.relation(kind, seed) for kind in _SPOILT_KINDS for seed in seeds]
    return {
        "clean": [related.relation(kind, s) for kind in related.RELATION_KINDS for s in seeds],
        "contaminated": [related.contaminated(source) for source in some],
        "echoed": [related.echoed(source) for source in some],
    }


def noises(seeds):
    clean = [unrelated.noise(kind, seed) for kind in unrelated.NOISE_KINDS for seed in seeds]
    return {"clean": clean[::2], "contaminated": [related.contaminated(s) for s in clean[1::2]]}


def kept_by(selector, source):
    return set(selector.fit(*source.draw()).get_support(indices=True).tolist())


def tree_selector(source, k=None):
    return TreeSelector(k, task=source.task, random_state=source.seed)


def ranks_first(source):
    true = set(source.true_columns)
    return kept_by(tree_selector(source, len(true)), source) == true


def rfe_ranks_first(source):
    trees = GradientBoostingClassifier if source.task == "classify" else GradientBoostingRegressor
    peer = trees(n_estimators=50, max_depth=5, subsample=0.5, random_state=source.seed)
    true = set(source.true_columns)
    return kept_by(RFE(peer, n_features_to_select=len(true), step=4), source) == true


def keeps_the_true(source):
    """A column that follows a true one does beat its shuffles, so it may be kept too."""
    kept, true = kept_by(tree_selector(source), source), list(source.true_columns)
    ties = abs(np.corrcoef(source.draw()[0], rowvar=False)[true]).max(axis=0)
    return kept >= set(true) and sum(ties[column] < 0.2 for column in kept) <= 1


def keeps_nothing(source):
    return not kept_by(tree_selector(source), source)


RATES = {
    "first": ("With k, the true columns lead", ranks_first),
    "rfe": ("The same for RFE on scikit-learn's boosted trees", rfe_ranks_first),
    "kept": ("Without k, all are kept, with at most one unrelated column", keeps_the_true),
    "nothing": ("On noise, nothing is kept", keeps_nothing),
}


def main(tables=2, first_seed=0, rates=tuple(RATES)):
    """Print each rate on `tables` tables of each relation, and ten times as many of each noise."""
    for rate in rates:
        title, succeeds = RATES[rate]
        make, count = (noises, 10 * tables) if rate == "nothing" else (relations, tables)
        print(title)
        for state, drawn in make(range(first_seed, first_seed + count)).items():
            start = process_time()
            failures = Counter(source.kind for source in drawn if not succeeds(source))
            right, seconds = len(drawn) - failures.total(), (process_time() - start) / len(drawn)
            print(f"  {state:13}{right / len(drawn):7.1%} of {len(drawn):3}, {seconds:.2f} s each")
            if failures:
                print(
                    "    failed:", ", ".join(f"{k} ({n})" for k, n in failures.items()), flush=True
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tables", type=int, default=2)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--rates", nargs="+", choices=RATES, default=list(RATES))
    main(**vars(parser.parse_args()))
