"""How often `lowdim.compare`, with its default settings, gives the right advice.

python benchmarks/verdicts/advice.py --tables 100
"""

import argparse
from collections import defaultdict
from itertools import count, islice

import relation_tables as related
import unrelated_tables as unrelated
from sklearn.metrics import balanced_accuracy_score, r2_score
from tree_selection import rfe_ranks_first

import lowdim

FRESH_ROWS = 5_000
UNRELATED = {
    "independent": (unrelated.noise, unrelated.NOISE_KINDS, {}),
    "series": (unrelated.series, unrelated.SERIES_KINDS, {}),
    "subjects": (unrelated.subjects, unrelated.SUBJECT_KINDS, {"group": "subject"}),
}
FAMILIES = (*UNRELATED, "relations")


def drawn(make, kinds, tables, first_seed):
    """So many sources, taking the kinds in turn."""
    return islice((make(kind, seed) for seed in count(first_seed) for kind in kinds), tables)


def compared(source, **options):
    return lowdim.compare(source.frame(), target="y", task=source.task, seed=source.seed, **options)


def keeps_its_promise(result, source):
    if result.recommended is None:
        return False
    fresh = source.frame(FRESH_ROWS, batch=1)
    measure = balanced_accuracy_score if source.task == "classify" else r2_score
    score = measure(fresh["y"].to_numpy(), result.model.predict(fresh))
    return abs(score - result.recommended.score) <= 2 * result.recommended.score_se


def outcomes(family, tables, first_seed):
    """Each table, and whether each of the family's demands held on it."""
    if family in UNRELATED:
        make, kinds, options = UNRELATED[family]
        for source in drawn(make, kinds, tables, first_seed):
            yield source, {"Nothing is recommended": not compared(source, **options).recommended}
        return
    for source in drawn(related.relation, related.RELATION_KINDS, tables, first_seed):
        result, true = compared(source), source.true_names
        choice = result.recommended
        kept, safe = (set(choice.columns), set(choice.safe)) if choice else (set(), set())
        held = {
            "All true columns, and at most one other": kept >= true and len(kept - true) <= 1,
            "RFE on boosted trees, told how many": rfe_ranks_first(source),
            "Fresh rows score within two standard errors": keeps_its_promise(result, source),
            "Only true columns are called safe": safe <= true,
        }
        yield source, held


def main(tables=100, first_seed=0, families=FAMILIES):
    """Print each rate on `tables` tables of each family, and the tables that failed."""
    for family in families:
        failures = defaultdict(list)
        for source, held in outcomes(family, tables, first_seed):
            for demand, holds in held.items():
                failures[demand] += [] if holds else [f"{source.kind} {source.seed}"]
        print(f"compare, on {tables} tables of {family}")
        for demand, failed in failures.items():
            print(f"  {1 - len(failed) / tables:6.1%}  {demand}", flush=True)
            if failed:
                print(f"          failed: {', '.join(failed)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tables", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=FAMILIES)
    main(**vars(parser.parse_args()))
