"""SPSS and Stata files, with their variable labels, value labels and declared missing values."""

import io
import re
import shlex
from collections import Counter
from dataclasses import replace
from typing import Any

import polars as pl

from lowdim._core.errors import import_extra
from lowdim._core.notes import Note
from lowdim._core.wording import plural
from lowdim._tables.cells import Cells, as_integers
from lowdim._tables.files import parsing
from lowdim._tables.formats.columns import category, frame_cells
from lowdim._tables.limits import check_shape
from lowdim._tables.names import name_key, name_keys, quoted, tidy
from lowdim._tables.options import ReadOptions
from lowdim._tables.patterns import PatternIndex
from lowdim._tables.roles import Expected

# Two variables may share labels as both parents' occupations do; more are a battery of items.
_BATTERY = 3
_DATE_FORMATS = {
    "extra_date_formats": re.compile(r"%-?t?d|(?:[AEJS]?DATE|QYR|MOYR|WKYR)[0-9]"),
    "extra_datetime_formats": re.compile(r"%-?t[cC]|DATETIME|YMDHMS"),
    "extra_time_formats": re.compile(r"[DM]?TIME"),
}
# Stata counts weeks, months, quarters and half-years from 1960, and years from 0.
_PERIODS_A_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2, "y": 1}


def read_statistical(data: bytes, options: ReadOptions, known: Expected) -> Cells:
    is_spss = data.startswith(b"$FL")
    kind = "an SPSS file" if is_spss else "a Stata file"
    pyreadstat = import_extra("pyreadstat", extra="stats", purpose=f"Reading {kind}")
    reader = pyreadstat.read_sav if is_spss else pyreadstat.read_dta
    settings = {"output_format": "polars", "encoding": options.encoding}
    with parsing(kind):
        # Missing values are listed only when they are not applied.
        head = reader(io.BytesIO(data), metadataonly=True, user_missing=True, **settings)[1]
        # However well packed, a row takes room. pyreadstat allocates all the declared ones first.
        if (head.number_rows or 0) * head.number_columns > 1000 * len(data):
            raise ValueError(f"it declares {head.number_rows:,} rows in {len(data):,} bytes")
        check_shape((head.number_rows or 0, head.number_columns), cell_bytes=32)
        formats = set(head.original_variable_types.values()) - {None}
        # pyreadstat knows only the commonest formats of dates, and leaves the others as numbers.
        dated = {key: list(filter(form.match, formats)) for key, form in _DATE_FORMATS.items()}
        frame, meta = reader(io.BytesIO(data), **settings, **dated)
        frame = pl.DataFrame([_typed(c, meta.original_variable_types[c.name]) for c in frame])
        labels, nominal = meta.variable_value_labels, _nominal(frame, meta, options, known)
        cells = frame_cells(
            [category(c, labels.get(c.name)) if c.name in nominal else c for c in frame]
        )
    wording = {tidy(n): tidy(label) for n, label in meta.column_names_to_labels.items() if label}
    numbered = [c.name for c in frame if c.name in labels and c.dtype.is_numeric()]
    coded = [name for name in nominal if frame[name].dtype.is_numeric()]
    notes = _notes(coded, [n for n in numbered if n not in nominal], list(head.missing_ranges))
    notes += _shared_scale(frame.select(coded), labels)
    return replace(cells, descriptions=wording, notes=[*cells.notes, *notes])


def _typed(column: pl.Series, shown_as: str | None) -> pl.Series:
    """Empty text is missing, and Stata's periods are the dates on which they begin."""
    if column.dtype == pl.String:
        return column.replace("", None)
    if not (match := re.match("%-?t([wmqhy])", shown_as or "")) or not column.dtype.is_numeric():
        return as_integers(column)
    unit, count = match[1], pl.lit(column.cast(pl.Int64, strict=False))
    year = count if unit == "y" else 1960 + count // _PERIODS_A_YEAR[unit]
    within = count % _PERIODS_A_YEAR[unit]
    if unit == "w":
        start = pl.date(year, 1, 1) + pl.duration(weeks=within)
    else:
        start = pl.date(year, 1 + within * (12 // _PERIODS_A_YEAR[unit]), 1)
    return pl.select(start.alias(column.name)).to_series()


def _nominal(frame: pl.DataFrame, meta: Any, options: ReadOptions, known: Expected) -> list[str]:
    """The variables that are categories: as a model, the user or the file says, in that order.

    Stata has no levels of measurement. There a variable is nominal if each of its values has a
    label, unless the labels are an answer scale that a battery of items shares.
    """
    labels = meta.variable_value_labels
    sharing = Counter(frozenset(own.items()) for own in labels.values())
    features = name_keys(known.features)
    asked = PatternIndex(frame.columns).matching_any(options.category)
    named = name_keys([*known.categories, *asked])

    def is_nominal(column: pl.Series) -> bool:
        key, own = name_key(column.name), labels.get(column.name, {})
        if key in features or column.dtype.is_temporal():
            return False
        if key in named or (own and column.dtype == pl.String):
            return True
        if (measure := meta.variable_measure.get(column.name, "unknown")) != "unknown":
            return bool(measure == "nominal")
        is_own = bool(own) and sharing[frozenset(own.items())] < _BATTERY
        return is_own and set(column.drop_nulls().drop_nans().unique()) <= own.keys()

    return [column.name for column in frame if is_nominal(column)]


def _shared_scale(nominal: pl.DataFrame, labels: Any) -> list[Note]:
    """SPSS calls a variable of few values nominal unless told otherwise, even a scale's item."""
    scales = Counter(
        tuple(sorted(labels[name].items())) for name in nominal.columns if name in labels
    )
    scale, count = max(scales.items(), key=lambda pair: pair[1], default=((), 0))
    if count < _BATTERY:
        return []
    given = set(pl.concat(column.cast(pl.Float64) for column in nominal))
    answers = shlex.quote(",".join(label for code, label in scale if code in given))
    message = (
        f"{count:,} nominal variables share their labels. If those are the steps of a scale, "
        f"give them in the order of their codes: --levels {answers}"
    )
    return [Note("shared-labels", message, "--levels")]


def _notes(nominal: list[str], numbered: list[str], with_missing: list[str]) -> list[Note]:
    sentences = [
        (
            "nominal-variables",
            nominal,
            "Read {} as categories, under their labels: {}. If their answers are in order, "
            "list them with --levels.",
            "--levels",
        ),
        (
            "labelled-numbers",
            numbered,
            "Kept the numbers of {} with value labels: {}. If those are mere codes, give "
            "--category.",
            "--category",
        ),
        (
            "declared-missing",
            with_missing,
            "Read as missing the values that the file declares so, in {}: {}.",
            None,
        ),
    ]
    return [
        Note(code, sentence.format(plural(len(names), "variable"), quoted(names)), option)
        for code, names, sentence, option in sentences
        if names
    ]
