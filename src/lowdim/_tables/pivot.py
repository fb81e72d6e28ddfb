"""Long tables, in which one column names a feature and another holds its value."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.types import Array
from lowdim._core.wording import plural
from lowdim._tables.cells import Cells, spelled
from lowdim._tables.limits import check_shape, check_width
from lowdim._tables.names import distinct_names, free_name, name_key, name_keys, quoted, tidy
from lowdim._tables.options import ReadOptions
from lowdim._tables.patterns import PatternIndex
from lowdim._tables.record_keys import codes_of, combined, depends_on, find_keys, n_codes, readable
from lowdim._tables.roles import Expected
from lowdim._tables.spelling import kind_of

_VALUES = re.compile(
    r"(?i)(?:obs|result|measure\w*|numeric|data)?[\W_]?value|result|wert|valeur|valor"
)
_NAMES = re.compile(
    r"(?i)variable|indicator|series|measure|metric|feature|parameter|analyte|attribute|item|gene"
    r"|element|characteristic|question|sensor|compound|wavelength|^(?:name|key|species|test)$"
)


def pivot_cells(cells: Cells, options: ReadOptions, known: Expected) -> Cells:
    """One row for each record, and one column for each name. An absent pair is a missing cell."""
    frame, index = cells.frame, PatternIndex(cells.frame.columns)
    assert options.pivot is not None
    if known.features and not index.get(options.pivot[0]):
        return cells
    names, values = (index.require(name, "--pivot") for name in options.pivot)
    if blanks := (labels := spelled(frame[names]).str.strip_chars().replace("", None)).null_count():
        raise InputError(
            f"{names!r} is blank in {plural(blanks, 'row')}, so their values belong to no "
            "feature. Fill or delete them."
        )
    dropped = index.matching_any([*options.drop, *known.dropped])
    wanted = [options.id] if options.id else known.pivot_keys
    given = list(filter(None, map(index.get, wanted)))
    found = find_keys(frame, labels, {names, values, *dropped}, given)
    spare = [column for column in frame if column.name not in {names, values, *dropped}]
    keys = [key if key in given else readable(frame[key], spare) for key in found.names]
    rows = found.records
    if (repeat := found.repeat) is not None:
        record = " ".join(str(frame[key][repeat]) for key in keys) or "the table"
        raise InputError(
            f"{quoted([record])} has more than one value for {quoted([labels[repeat]])} "
            f"(row {repeat + 1:,}), and no column tells them apart. Name one that does "
            "with --id, or sum or average them first."
        )
    firsts = np.unique(rows, return_index=True)[1]
    others = [column for column in frame if column.name not in (names, values)]
    varying = [
        c.name for c in others if c.name not in dropped and n_codes(combined(rows, c)) > len(firsts)
    ]
    if named := [name for name in varying if name in map(index.get, options.named_beside)]:
        raise InputError(
            f"{quoted(named)} changes within the rows that --pivot joins, so it cannot "
            "describe them."
        )
    beside = [column.gather(firsts) for column in others if column.name not in varying]
    features = _spread(frame[values], labels, rows, known.features, [c.name for c in beside])
    row_names = keys[0] if len(keys) == 1 else None
    if len(keys) > 1:
        row_names = free_name("id", [column.name for column in (*beside, *features)])
        parts = pl.DataFrame(
            [spelled(frame[key].gather(firsts)).alias(str(n)) for n, key in enumerate(keys)]
        )
        joined = parts.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True))
        beside.insert(0, joined.to_series().alias(row_names))
    message = (
        f"Made {plural(len(features), 'column')} of {names!r}, with one row for each "
        f"{quoted(keys) or 'table'}."
    ) + (f" Left out {quoted(varying)}, which change within a row." if varying else "")
    return replace(
        cells,
        frame=pl.DataFrame([*beside, *features]),
        notes=[*cells.notes, Note("pivoted", message, "--id")],
        unnamed=frozenset(),
        row_names=row_names,
        categories=cells.categories & {column.name for column in beside},
        pivot_annotations=frozenset(column.name for column in beside),
        clashes={},
        pivot_keys=tuple(keys),
    )


def suggest_pivot(
    top: pl.DataFrame, features: Sequence[str], varied: Collection[str], is_survey: bool
) -> str | None:
    """What to give --pivot, if the first rows are those of a long table.

    `varied` are the columns of text that hold several values in the whole table.
    """
    named = [name for name in features if _VALUES.fullmatch(name)]
    is_narrow = len(features) <= 10 if named else len(features) <= 2 and not is_survey
    if not (varied and features and is_narrow):
        return None
    values = (named or features)[-1]
    place = top.columns.index(values)
    # Beside its values a long table has codes and years, and at most an error bar.
    is_wide = sum(2 * top[name].n_unique() > top.height for name in features if name != values) > 1
    possible = [
        name
        for name in (*reversed(top.columns[:place]), *top.columns[place + 1 :])
        if (name in varied or name in features)
        and (_NAMES.search(name) or not (is_wide or top.columns.index(name) > place))
    ]

    lead = next((one for one in top if 1 < one.n_unique() < top.height), top.to_series())

    def unlikely(name: str) -> tuple[bool, ...]:
        is_key = name not in varied or depends_on(top[name], lead)
        return not _NAMES.search(name), is_key, "code" in name.lower()

    for names in sorted(possible, key=unlikely):
        labels = spelled(top[names]).fill_null("")
        # A table sorted by name may show only one at first.
        is_first = labels.n_unique() == 1 and names in varied and kind_of(labels[0]) == "word"
        if is_first and named and _NAMES.search(names):
            return _as_option(names, values)
        keys = find_keys(top, labels, {names, *top.columns[place:]})
        # A feature's name recurs for each record, unlike the name of a person or a product.
        recur = 2 * labels.n_unique() <= top.height
        # Unless a name marks the values, a second measurement beside them makes the table wide.
        is_alone = bool(named) or {*features} <= {names, values, *keys.names}
        is_long = keys.repeat is None and 1 < n_codes(keys.records) <= 0.55 * top.height
        if recur and is_alone and is_long:
            return _as_option(names, values)
    return None


def _as_option(*names: str) -> str:
    return ",".join('"' + name.replace('"', '""') + '"' if "," in name else name for name in names)


def _spread(
    values: pl.Series, labels: pl.Series, rows: Array, needed: Sequence[str], taken: list[str]
) -> list[pl.Series]:
    """A feature that a model has `needed` gets its column even if no row names it."""
    names = [tidy(name) for name in labels.unique(maintain_order=True)]
    names = distinct_names([*taken, *names])[0][len(taken) :]
    present = name_keys((*taken, *names))
    names += [name for name in needed if name_key(name) not in present]
    check_width(len(names))
    check_shape((n_codes(rows), len(names)), cell_bytes=24)
    places = np.full((len(names), n_codes(rows)), len(values))
    places[codes_of(labels), rows] = np.arange(len(values))
    padded = values.extend_constant(None, 1)
    return [padded.gather(own).alias(name) for name, own in zip(names, places, strict=True)]
