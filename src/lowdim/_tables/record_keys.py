"""Which columns of a long table tell its records apart."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from lowdim._core.types import Array

_MARGIN = 1.25
_FIRST_KEYS_TRIED = 4


@dataclass(frozen=True)
class Keys:
    names: list[str]
    records: Array
    """Each row's, numbered from 0."""
    repeat: int | None
    """A row that gives its record a second value for one feature."""


def find_keys(
    frame: pl.DataFrame, labels: pl.Series, excluded: Collection[str], given: Sequence[str] = ()
) -> Keys:
    """The `given` columns, and the first others that are needed. `labels` name the features."""
    free = [name for name in frame.columns if name not in excluded and name not in given]
    first = found = _first_keys(frame, labels, free, given)
    # A leading column, such as the day of analysis, may cut across the records.
    for _ in range(0 if given else _FIRST_KEYS_TRIED):
        if found.repeat is None or not found.names:
            break
        free.remove(found.names[0])
        found = _first_keys(frame, labels, free, given)
    return found if found.repeat is None else first


def _first_keys(
    frame: pl.DataFrame, labels: pl.Series, free: Sequence[str], given: Sequence[str]
) -> Keys:
    keys, records = list(given), _records(frame, given)
    cells = paired(records, labels)
    for name in free:
        if count(cells) == frame.height:
            break
        more_records, more_cells = paired(records, frame[name]), paired(cells, frame[name])
        gain, cost = count(more_cells) / count(cells), count(more_records) / count(records)
        # A line counter or an error bar leaves one value in each record. A flag settles few
        # repeats, and splits many records.
        scatters = labels.n_unique() > 1 and count(more_cells) < _MARGIN * count(more_records)
        splits = bool(keys) and gain < _MARGIN and cost - 1 > 3 * (gain - 1)
        if gain > 1 and not (scatters or splits):
            keys, records, cells = [*keys, name], more_records, more_cells
    for name in keys[len(given) :]:
        fewer = [key for key in keys if key != name]
        keys = fewer if count(_records(frame, fewer)) == count(records) else keys
    repeats = np.flatnonzero(~pl.Series(cells).is_first_distinct().to_numpy())
    return Keys(keys, records, int(repeats[0]) if repeats.size else None)


def _records(frame: pl.DataFrame, keys: Sequence[str]) -> Array:
    return reduce(paired, (frame[key] for key in keys), np.zeros(frame.height, np.int64))


def readable(key: pl.Series, others: Sequence[pl.Series]) -> str:
    """Area for Area Code, if one of the `others` is so named and says the same."""
    stem = re.sub(r"(?i)[ _]?code\b.*", "", key.name)
    twins = (one for one in others if one.name == stem and follows(one, key) and follows(key, one))
    return next(twins, key).name


def follows(column: pl.Series, key: pl.Series) -> bool:
    """Whether rows that agree in the `key` agree in the `column`."""
    return count(paired(codes_of(key), column)) == key.n_unique()


def paired(codes: Array, column: pl.Series) -> Array:
    own = codes_of(column)
    return codes_of(pl.Series(codes * count(own) + own))


def codes_of(column: pl.Series) -> Array:
    """A number for each distinct value, from 0 in the order in which they first appear."""
    ranks = column.rank("dense").fill_null(0).to_numpy()
    _, firsts, inverse = np.unique(ranks, return_index=True, return_inverse=True)
    return np.asarray(firsts.argsort().argsort()[inverse], dtype=np.int64)


def count(codes: Array) -> int:
    return int(codes.max()) + 1
