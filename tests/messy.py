"""Seeded messy tables, whose oddities first appear at a random row, saved in random parts."""

import csv
import io
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

# For each column: how its usual cells may be spelled, and how its late ones may be.
_COLUMNS = {
    "id": (["{n}", "r{n}", "{n:05}"], ["A{n}", "7", "r7", "", "{n}.5", "0{n}"]),
    "name": (["person {n}"], ["person 3", " person 3", "NA"]),
    "kind": (["{k}", "class {k}", "{k}.0"], ["3b", "{k}.0", "0{k}", "2.5", "NA", "true", "-999"]),
    "weight": (["{i} kg", "{i}kg", ""], ["{i}000 g", "{i} kg", "{i}", "NA", "heavy"]),
    "sales": (["{i}", "{x}", ""], ["1.2{i}", "1,2{i}", "{i},5", "${i}", "{i}%", "1 2{i}", "{x}"]),
    "level": (["{x}", "{i}"], ["-999", "9999", "inf", "NA", "?", "nan", "pending", "word{n}", ""]),
    "zip": (["1{i}{i}", "0{i}{i}"], ["0{i}{i}", "{i}", "SW{i}"]),
    "day": (["202401{i}", "2024-01-0{k}"], ["{k}", "2024-02-0{k}", "soon"]),
    "remark": (["ok", "", "{k}", "é{k}"], ['two\nlines; "a", b', "été", "low", "1.0", '5" pipe']),
}
_ODD_LINES = ["", "{blank}", "{header}", "# a comment", "{short}"]


@dataclass
class Messy:
    source: Path
    options: dict = field(default_factory=dict)


def write_messy(folder, seed, most_rows=200, batch=0):
    """Three clean columns that depend on `kind`, which is always there, and some messy ones.

    Another `batch` of a seed has the same columns and usual spellings, but oddities of its own.
    """
    rng = np.random.default_rng(seed)
    names = [name for name in _COLUMNS if name == "kind" or rng.random() < 0.5]
    usual = {name: rng.choice(_COLUMNS[name][0]) for name in names}
    rng = rng.spawn(batch + 1)[batch]
    rows = int(rng.integers(most_rows // 2, most_rows))
    kinds = rng.integers(1, 4, rows)
    columns = {name: _column(rng, usual[name], _COLUMNS[name][1], kinds) for name in names}
    for name in "abc":
        columns[name] = [f"{x:.4f}" for x in rng.normal(size=4)[kinds] + rng.normal(size=rows)]
    order = list(rng.permutation(list(columns)) if rng.random() < 0.3 else columns)
    cuts = rng.choice(np.arange(10, rows - 9, 10), rng.choice([0, 0, 1, 3]), replace=False)
    write = _write_parquet if rng.random() < 0.35 else _write_csv
    style = {"separator": rng.choice([*",,;\t"]), "ending": rng.choice(["\n", "\r\n"])}
    folder.mkdir(parents=True)
    for number, (start, stop) in enumerate(pairwise([0, *sorted(cuts), rows])):
        part = {str(name): columns[name][start:stop] for name in order}
        write(rng, folder / f"part{number}", part, **style)
    options = {"target": "kind", "na": ["-999"], "decimal": "."}
    shares = {"target": 0.7, "na": 0.2, "decimal": 0.1}
    return Messy(folder, {k: value for k, value in options.items() if rng.random() < shares[k]})


def _column(rng, usual, late, kinds):
    rows = len(kinds)
    spellings = np.full(rows, str(usual), dtype=object)
    for _ in range(rng.choice([0, 1, 1, 2])):
        start = rng.integers(rows // 4, rows)
        spellings[start : start + rng.choice([1, 3, 30, rows])] = str(rng.choice(late))
    return [
        spelling.format(n=n + 1, k=k, i=rng.integers(10, 30), x=round(rng.normal(), 4))
        for n, (spelling, k) in enumerate(zip(spellings, kinds, strict=True))
    ]


def _write_csv(rng, path, columns, separator, ending):
    def line(cells):
        text = io.StringIO()
        csv.writer(text, delimiter=separator, lineterminator=ending).writerow(cells)
        return text.getvalue().removesuffix(ending).replace('"5"" pipe"', '5" pipe')

    rows = list(zip(*columns.values(), strict=True))
    header, lines = line(columns), [line(row) for row in rows]
    odd = {"blank": line([""] * len(columns)), "header": header, "short": line(rows[0][:-1])}
    for _ in range(rng.choice([0, 0, 1, 4])):
        lines.insert(rng.integers(5, len(lines)), rng.choice(_ODD_LINES).format(**odd))
    title = ["A survey", ""] if rng.random() < 0.2 else []
    footer = ["", "Source: a survey"] if rng.random() < 0.2 else []
    text = ending.join([*title, header, *lines, *footer]) + ending * (rng.random() < 0.8)
    encoding = rng.choice(["utf-8", "utf-8", "utf-8-sig", "cp1252"])
    path.with_suffix(".csv").write_bytes(text.encode(encoding))


def _write_parquet(rng, path, columns, **_):
    """Each part takes the types that its own cells suggest, as exports of one table often do."""

    def typed(name, cells):
        texts = pl.Series(name, [cell or None for cell in cells], dtype=pl.String)
        if not texts.count() and rng.random() < 0.5:
            return pl.Series(name, [None] * len(cells))
        for dtype in [pl.Int32, pl.Int64, pl.Float32, pl.Float64][rng.integers(4) :]:
            with suppress(pl.exceptions.InvalidOperationError):
                return texts.cast(dtype)
        return texts

    frame = pl.DataFrame([typed(name, cells) for name, cells in columns.items()])
    frame.write_parquet(path.with_suffix(".parquet"))
