"""The target or the row names, from a second file or a sequence."""

import os
from collections.abc import Callable

import numpy as np
import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.matrices import dense
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._tables import files, sources
from lowdim._tables.cells import as_integers
from lowdim._tables.formats.columns import category, series
from lowdim._tables.kinds import as_text
from lowdim._tables.names import name_key, tidy
from lowdim._tables.options import ReadOptions
from lowdim._tables.parts import PathName, find_files
from lowdim._tables.roles import Expected
from lowdim._tables.spelling import kind_of

_NAME = "label"
_TEXT_SUFFIXES = (".txt", ".csv", ".tsv", "")


def load_labels(
    options: ReadOptions, rows: int, ids: Callable[[], pl.Series | None]
) -> tuple[pl.Series, str, Note]:
    """One label for each of the `rows`, and their role: "id" if they are all different texts."""
    with sources.naming(options.labels):
        columns = _read_columns(options.labels, rows)
        labels = _aligned(columns, ids()) if len(columns) > 1 else columns[0]
        if len(labels) != rows:
            raise InputError(
                f"There are {len(labels):,} labels for {rows:,} rows. Give one label for each row."
            )
    if labels.dtype == pl.Categorical:
        labels = labels.cast(pl.String)
    elif options.target is None:
        labels = _typed(labels, options)
    if options.target is not None or (labels.dtype == pl.String and _is_distinct(labels)):
        named = labels.alias("id") if labels.name == _NAME else labels
        return named, "id", Note("labels", "Took the labels as the rows' ids.", "--labels")
    return labels, "target", Note("labels", "Took the labels as the target.", "--labels")


def _read_columns(source: object, rows: int) -> list[pl.Series]:
    if not isinstance(source, str | os.PathLike):
        values = np.asarray(source)
        if values.ndim == 0 or values.size != len(values):
            raise InputError(
                "The labels must be a file, or a sequence with one value for each row."
            )
        column = series(_NAME, values.ravel())
        if str(getattr(source, "dtype", "")).lower().startswith(("categor", "enum")):
            # Among texts, pandas marks a gap with NaN.
            return [category(column.set(pl.Series(values.ravel() != values.ravel()), None))]
        return [column]
    if (lines := _single_column(source)) is not None:
        if _has_header(lines, rows):
            return [pl.Series(tidy(lines[0]) or _NAME, lines[1:])]
        return [pl.Series(_NAME, lines, dtype=pl.String)]
    content = sources.load(source, ReadOptions(), Expected())
    if isinstance(content, Table):
        if len(content.features) > 1:
            raise InputError(
                f"It has {len(content.features):,} columns. Give one column of labels."
            )
        return [pl.Series(_NAME, dense(content.X).ravel())]
    columns = (category(c) if c.name in content.categories else c for c in content.frame)
    return [c.alias(_NAME) if c.name in content.unnamed else c for c in columns]


def _has_header(lines: list[str], rows: int) -> bool:
    """One line too many is a header. So is a word above numbers, which would shift them all."""
    if len(lines) == rows + 1:
        return lines[0] not in lines[1:]
    if len(lines) < 2 or kind_of(lines[0]) != "word":
        return False
    return pl.Series(lines[1:]).cast(pl.Float64, strict=False).null_count() == 0


def _single_column(source: PathName) -> list[str] | None:
    """The lines of a text file with one label a line, in which spaces do not separate."""
    path = find_files(source)[0]
    if path.with_name(path.name.removesuffix(".gz")).suffix.lower() not in _TEXT_SUFFIXES:
        return None
    data = files.read_bytes(path)
    if data.startswith((b"\0\0", b"\x93NUMPY")):
        return None
    lines = files.as_utf8(data, None)[0].decode().rstrip().splitlines()
    unquoted = [line.split('"')[::2] for line in lines[:100]]
    if lines and all(any(mark in "".join(parts) for mark in ",;\t") for parts in unquoted):
        return None
    return [line.strip().removeprefix('"').removesuffix('"').replace('""', '"') for line in lines]


def _aligned(columns: list[pl.Series], ids: pl.Series | None) -> pl.Series:
    """Labels beside a key: the table's ids in any order, or a count of the rows."""
    if len(columns) == 2:
        keys, labels = columns[0].cast(pl.String).str.strip_chars(), columns[1]
        if ids is not None and (places := _places(ids.cast(pl.String), keys)) is not None:
            return labels.gather(places)
        counts = ([str(n + start) for n in range(len(keys))] for start in (0, 1))
        if keys.to_list() in counts and not (ids is not None and _are_ids(keys, ids)):
            return labels
    raise InputError(
        "Its columns cannot be matched to the rows. Give one column of labels in the rows' "
        "order, or two: the table's ids and their labels."
    )


def _places(ids: pl.Series, keys: pl.Series) -> pl.Series | None:
    """Where each id is among the keys: as written, or else with 007 and 7.0 taken for 7."""
    plain = [one.str.replace(r"^0*([0-9]+)(?:\.0+)?$", "${1}") for one in (ids, keys)]
    for wanted, given in ((ids, keys), plain):
        if _is_distinct(given) and wanted.is_in(given.implode()).all():
            return wanted.replace_strict(given, pl.arange(len(given), eager=True))
    return None


def _are_ids(keys: pl.Series, ids: pl.Series) -> bool:
    """Whether keys that count the rows have the ids' name and some of their values."""
    numbers = ids.cast(pl.String).cast(pl.Float64, strict=False)
    return name_key(ids.name) == name_key(keys.name) and numbers.is_between(0, len(keys)).any()


def _is_distinct(column: pl.Series) -> bool:
    return column.drop_nulls().n_unique() == len(column)


def _typed(labels: pl.Series, options: ReadOptions) -> pl.Series:
    if labels.dtype != pl.String:
        return labels.cast(pl.Int64) if labels.dtype.is_integer() else as_integers(labels)
    texts = as_text(labels, options.na)
    numbers = texts.str.replace(options.decimal or ".", ".", literal=True)
    numbers = numbers.cast(pl.Float64, strict=False)
    if numbers.null_count() > texts.null_count() or texts.str.contains("^0[0-9]").any():
        return texts
    return as_integers(numbers)
