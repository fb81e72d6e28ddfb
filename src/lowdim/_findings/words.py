"""Name clusters whose columns have no meaning of their own, by the words of a text column."""

import numpy as np
import polars as pl

from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._findings.markers import MOST_MARKERS, Marker, text_series

_WORD = r"\p{L}[\p{L}\p{M}\p{N}]+"
_CHARACTERS = 2_000
# A word marks a cluster if it is in this share of its rows, and this many times rarer elsewhere.
_LEAST_SHARE, _LEAST_LIFT = 0.03, 2
# Among thousands of words, chance alone gives some a likelihood ratio of nearly this logarithm.
_LEAST_EVIDENCE = 9
# With more levels than this to a cluster, no one level of a category describes it.
_LEVELS_EACH = 2


def find_words(
    table: Table, labels: Array, rows: Array, *, of_categories: bool
) -> list[list[Marker]]:
    """Each cluster's distinctive words in these `rows`, from the column in which they are best.

    `of_categories` also reads columns whose values repeat, such as stock phrases.
    """
    most_levels = _LEVELS_EACH * (labels.max() + 1)
    found = [
        _distinctive(series.gather(rows), labels[rows])
        for series, is_category in text_series(table)
        if not is_category or (of_categories and series.n_unique() > most_levels)
    ]
    nothing: list[list[Marker]] = [[] for _ in range(labels.max() + 1)]
    return max([nothing, *found], key=lambda each: sum(word.effect for own in each for word in own))


def _distinctive(texts: pl.Series, labels: Array) -> list[list[Marker]]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    words = texts.str.head(_CHARACTERS).str.to_lowercase().str.extract_all(_WORD).list.unique()
    pairs = pl.DataFrame({"cluster": labels, "word": words}).explode("word").drop_nulls()
    counts = (
        pairs.filter(~pl.col("word").is_in(list(ENGLISH_STOP_WORDS)))
        .group_by("cluster", "word")
        .len()
        .with_columns(total=pl.col("len").sum().over("word"))
        .sort("word", "cluster")
    )
    clusters, held, total = (counts[name].to_numpy() for name in ("cluster", "len", "total"))
    sizes = np.bincount(labels)[clusters]
    inside, outside = held / sizes, (total - held) / (len(labels) - sizes)
    overall = total / len(labels)
    evidence = sizes * _divergence(inside, overall)
    evidence += (len(labels) - sizes) * _divergence(outside, overall)
    marks = (inside >= np.maximum(_LEAST_SHARE, _LEAST_LIFT * outside)) & (
        evidence >= _LEAST_EVIDENCE
    )
    found: list[list[Marker]] = [[] for _ in range(labels.max() + 1)]
    for at in np.flatnonzero(marks)[np.argsort(-evidence[marks], kind="stable")].tolist():
        own, rest = float(inside[at]), float(outside[at])
        found[clusters[at]].append(
            Marker("word", texts.name, counts["word"][at], own, rest, own - rest)
        )
    return [markers[:MOST_MARKERS] for markers in found]


def _divergence(share: Array, expected: Array) -> Array:
    from scipy.special import rel_entr

    return np.asarray(rel_entr(share, expected) + rel_entr(1 - share, 1 - expected))
