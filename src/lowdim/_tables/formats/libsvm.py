"""The sparse text format of libsvm and SVMlight: a label, then pairs of index and value."""

import io
import re
from dataclasses import replace
from itertools import islice

import numpy as np
import polars as pl

from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._tables.cells import as_integers
from lowdim._tables.files import parsing
from lowdim._tables.limits import check_shape
from lowdim._tables.matrices import matrix_table, with_column
from lowdim._tables.names import quoted
from lowdim._tables.roles import Expected

_NUMBER = rb"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_LABEL = re.compile(rb"%s|[0-9]+(?:,[0-9]+)+" % _NUMBER)
_PAIR = re.compile(rb"(?:qid|0|[1-9][0-9]*):(?:%s|(?i:nan|-?inf))" % _NUMBER)
_LINES_SEEN, _PAIRS_SEEN = 100, 20
_FEATURE = re.compile("col([0-9]{1,9})")


def is_libsvm(start: bytes) -> bool:
    """Whether the first rows are all labels and pairs. A row of zeros has no pairs."""
    lines = (line.partition(b"#")[0] for line in io.BytesIO(start))
    has_pairs = False
    for line in islice(filter(bytes.strip, lines), _LINES_SEEN):
        label, *pairs = line.split(None, _PAIRS_SEEN)[:_PAIRS_SEEN]
        # Where rows have several labels, one that has none begins with a space.
        if line.startswith(b" ") and _PAIR.fullmatch(label):
            continue
        if not (_LABEL.fullmatch(label) and all(map(_PAIR.fullmatch, pairs))):
            # The last line may be cut, where `start` ends or by damage.
            return has_pairs and not line.endswith(b"\n")
        has_pairs |= bool(pairs)
    return has_pairs


def read_libsvm(data: bytes, known: Expected) -> Table:
    """Index n is the column `coln`, whichever indices this file happens to use."""
    from sklearn.datasets import load_svmlight_file

    several = bool(re.search(rb"(?m)^(?:[0-9]+,| +[0-9]+:)", data))
    with parsing("a libsvm file"):
        X, y = load_svmlight_file(io.BytesIO(data), zero_based=True, multilabel=several)
    # A feature that is zero in every row is absent from the file.
    needed = [int(match[1]) for name in known.features if (match := _FEATURE.fullmatch(name))]
    first = 0 if 0 in needed or (X.indices == 0).any() else 1
    width = max(X.shape[1], max(needed, default=0) + 1)
    check_shape((X.shape[0], width))
    X.resize((X.shape[0], width))
    X.eliminate_zeros()
    table = matrix_table(X[:, first:], [f"col{n}" for n in range(first, width)])
    if several:
        labels = pl.Series([",".join(f"{label:.15g}" for label in row) or None for row in y])
    else:
        labels = as_integers(pl.Series(y))
    message = "Took the label that begins each line as the target."
    notes = [Note("label-target", message, "--labels")]
    used = (f"col{n}" for n in np.unique(X.indices)) if needed else ()
    seen = {*known.features, *known.dropped, *known.as_text, known.id_name, known.target_name}
    if unseen := [name for name in used if name not in seen]:
        message = (
            f"The model has no {quoted(unseen)}, so those values went unused. "
            "Check that this file numbers its features as the training file did, from 0 or from 1."
        )
        notes.append(Note("unseen-features", message))
    return replace(with_column(table, labels.alias("label"), "target"), notes=notes)
