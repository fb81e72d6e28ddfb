"""Turn columns of text into numbers, whatever their decimal mark, grouping and signs.

Every cell is read both ways, with a decimal point and with a decimal comma. Cells that make sense
in only one way then settle those, such as 1,234, that make sense in both.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from lowdim._core.types import Array
from lowdim._tables import spelling

_CELLS_AT_ONCE = 2_000_000
_LOOKALIKES = {"−": "-", "–": "-", "∞": "inf", "\u200b": ""} | {
    chr(ord(character) + 0xFEE0): character for character in "0123456789.,+-%$"
}


@dataclass(frozen=True)
class Readings:
    """One column of text, cell by cell; NaN where a cell is no number in that notation."""

    with_point: Array
    with_comma: Array
    missing: Array
    decorated: Array
    """Numbers that carried a currency sign, a percent sign, brackets, a unit or a flag."""
    censored: Array
    """Numbers that stand in for a bound, such as <0.5."""
    unit: str = ""

    @property
    def is_number(self) -> Array:
        return np.asarray(~(np.isnan(self.with_point) & np.isnan(self.with_comma)))

    @property
    def is_word(self) -> Array:
        return np.asarray(~(self.is_number | self.missing))

    @property
    def is_ambiguous(self) -> Array:
        return np.asarray((self.with_point < self.with_comma) | (self.with_point > self.with_comma))

    def values(self, mark: str) -> Array:
        """The numbers, taking `mark` as the decimal mark wherever a cell allows it."""
        first, second = self.with_point, self.with_comma
        if mark == ",":
            first, second = second, first
        return np.where(np.isnan(first), second, first)


def read_text_columns(
    frame: pl.DataFrame, na: Sequence[str], units: Mapping[str, str]
) -> dict[str, Readings]:
    """Both readings of each text column. Columns are stacked, so wide tables cost no more."""
    columns = [column for column in frame if column.dtype == pl.String]
    step = max(1, _CELLS_AT_ONCE // max(1, frame.height))
    readings = {}
    for start in range(0, len(columns), step):
        batch = columns[start : start + step]
        stacked = _read_cells(pl.concat(batch, rechunk=True).alias("cell"), na)
        parts = [part.reshape(len(batch), frame.height) for part in stacked]
        for position, column in enumerate(batch):
            found = Readings(*(part[position] for part in parts))
            readings[column.name] = _without_unit(column, found, na, units.get(column.name))
    return readings


def as_numbers(frame: pl.DataFrame) -> list[Array]:
    """A quick reading of each column, with the one decimal mark that suits them all best."""
    readings = read_text_columns(frame, (), {})
    needs_point = any((np.isnan(r.with_comma) & r.is_number).any() for r in readings.values())
    needs_comma = any((np.isnan(r.with_point) & r.is_number).any() for r in readings.values())
    return [
        readings[column.name].values("," if needs_comma and not needs_point else ".")
        if column.name in readings
        else column.cast(pl.Float64).to_numpy()
        for column in frame
    ]


def _without_unit(
    column: pl.Series, found: Readings, na: Sequence[str], unit: str | None
) -> Readings:
    """Read "12 kg" as 12, if every cell of the column has that `unit`, or else the first cell's."""
    if found.is_number.any() or found.missing.all():
        return found
    cell = column[int(found.missing.argmin())].strip()[: spelling.LONGEST_NUMBER]
    first = re.fullmatch(spelling.WITH_UNIT, cell)
    if not (unit := first[1] if first and unit is None else unit):
        return found
    cells = column.str.strip_chars().alias("cell")
    if not cells.filter(~found.missing).str.ends_with(unit).all():
        return found
    with_point, with_comma, missing, _, censored = _read_cells(cells.str.strip_suffix(unit), na)
    stripped = Readings(with_point, with_comma, missing, ~missing, censored, unit)
    return found if stripped.is_word.any() else stripped


def _read_cells(cells: pl.Series, na: Sequence[str]) -> tuple[Array, Array, Array, Array, Array]:
    with_point = cells.cast(pl.Float64, strict=False).to_numpy(writable=True)
    with_comma = np.where(_contains(cells, r"\."), np.nan, with_point)
    missing = cells.is_null().to_numpy(writable=True)
    decorated, censored = np.zeros((2, len(cells)), dtype=bool)
    unusual = np.isnan(with_point) | _contains(cells, f"^{spelling.POINT_OR_THOUSANDS}$")
    rows = np.flatnonzero(unusual & ~missing)
    if rows.size:
        odd = cells.gather(rows).to_frame()
        parsed = odd.join(_parse(odd.unique(), na), on="cell", how="left", maintain_order="left")
        with_point[rows], with_comma[rows] = parsed["point"], parsed["comma"]
        missing[rows], decorated[rows] = parsed["missing"], parsed["decorated"]
        censored[rows] = parsed["censored"]
    return with_point, with_comma, missing, decorated, censored


def _contains(cells: pl.Series, pattern: str) -> Array:
    return cells.str.contains(pattern).fill_null(False).to_numpy()


def _parse(cells: pl.DataFrame, na: Sequence[str]) -> pl.DataFrame:
    text, bare, digits = pl.col("text"), pl.col("bare"), pl.col("digits")
    # Spreadsheets keep a value as text by writing '12 or ="12".
    lowered = pl.col("cell").str.to_lowercase().str.replace(r"""^'|^="(.*)"$""", "${1}")
    unflagged = text.str.replace(spelling.FLAG, "").str.replace(spelling.BOUND, "")
    missing = pl.any_horizontal(
        text.is_in(list(spelling.missing_words(na))), unflagged == pl.lit(":")
    )
    sign = pl.when(bare.str.contains(r"^[-(]|-$")).then(-1.0).otherwise(1.0)
    undetected, is_bound = text.str.contains(spelling.UNDETECTED), text.str.contains(spelling.BOUND)
    # Half the limit of detection is the customary stand-in. Half of a negative one would exceed it.
    share = pl.when(text.str.contains("^[<≤]") & (sign > 0)).then(0.5).otherwise(1.0)

    def reading(pattern: str, plain: pl.Expr) -> pl.Expr:
        number = plain.str.replace("d", "e").cast(pl.Float64, strict=False)
        return (
            pl.when(missing)
            .then(None)
            .when(undetected)
            .then(0.0)
            .when(digits.str.contains(f"^(?:{pattern}|inf|infinity)$"))
            .then(sign * share * number)
            .otherwise(text.replace_strict(spelling.TRUTH, default=None, return_dtype=pl.Float64))
        )

    without_signs = unflagged.str.replace(rf"^([-+(]?)\s*{spelling.SIGN}\s*", "${1}").str.replace(
        rf"\s*{spelling.SIGN}(\)?)$", "${1}"
    )
    return (
        cells.with_columns(text=lowered.str.strip_chars().str.replace_many(_LOOKALIKES))
        .with_columns(text=text.str.replace(spelling.WORDED_BOUND, "<${1}${2}"))
        .with_columns(bare=without_signs)
        .with_columns(digits=bare.str.replace(r"^[-+]\s*(.*)$|^\((.*)\)$|^(.*)-$", "${1}${2}${3}"))
        .select(
            "cell",
            point=reading(spelling.WITH_POINT, digits.str.replace_all(r"[,\s'’]", "")),
            comma=reading(
                spelling.WITH_COMMA, digits.str.replace_all(r"[.\s'’]", "").str.replace(",", ".")
            ),
            missing=missing,
            decorated=((bare != text) & ~is_bound) | bare.str.starts_with("("),
            censored=is_bound | undetected,
        )
    )
