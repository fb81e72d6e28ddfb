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
    """The record that each row belongs to, numbered from 0."""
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
    """Add columns in their order until each pair of a record and a feature has one row."""
    keys, records = list(given), _records(frame, given)
    pairs = combined(records, labels)
    for name in free:
        if n_codes(pairs) == frame.height:
            break
        more_records, more_pairs = combined(records, frame[name]), combined(pairs, frame[name])
        gain, cost = n_codes(more_pairs) / n_codes(pairs), n_codes(more_records) / n_codes(records)
        # A line counter or an error bar leaves one value in each record. A flag settles few
        # repeats, and splits many records.
        scatters = labels.n_unique() > 1 and n_codes(more_pairs) < _MARGIN * n_codes(more_records)
        splits = bool(keys) and gain < _MARGIN and cost - 1 > 3 * (gain - 1)
        if gain > 1 and not (scatters or splits):
            keys, records, pairs = [*keys, name], more_records, more_pairs
    for name in keys[len(given) :]:
        fewer = [key for key in keys if key != name]
        keys = fewer if n_codes(_records(frame, fewer)) == n_codes(records) else keys
    repeats = np.flatnonzero(~pl.Series(pairs).is_first_distinct().to_numpy())
    return Keys(keys, records, int(repeats[0]) if repeats.size else None)


def _records(frame: pl.DataFrame, keys: Sequence[str]) -> Array:
    return reduce(combined, (frame[key] for key in keys), np.zeros(frame.height, np.int64))


def readable(key: pl.Series, others: Sequence[pl.Series]) -> str:
    """Area for Area Code, if one of the `others` is so named and says the same."""
    stem = re.sub(r"(?i)[ _]?code\b.*", "", key.name)
    twins = (
        one for one in others if one.name == stem and depends_on(one, key) and depends_on(key, one)
    )
    return next(twins, key).name


def depends_on(column: pl.Series, key: pl.Series) -> bool:
    """Whether rows that agree in the `key` agree in the `column`."""
    return n_codes(combined(codes_of(key), column)) == key.n_unique()


def combined(codes: Array, column: pl.Series) -> Array:
    """A code for each distinct pair of a code and a value."""
    own = codes_of(column)
    return codes_of(pl.Series(codes * n_codes(own) + own))


def codes_of(column: pl.Series) -> Array:
    """A number for each distinct value, from 0 in the order in which they first appear."""
    ranks = column.rank("dense").fill_null(0).to_numpy()
    _, firsts, inverse = np.unique(ranks, return_index=True, return_inverse=True)
    return np.asarray(firsts.argsort().argsort()[inverse], dtype=np.int64)


def n_codes(codes: Array) -> int:
    return int(codes.max()) + 1
