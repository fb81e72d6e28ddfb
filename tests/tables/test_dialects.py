"""Seeded property tests: a random table, written in a random dialect, reads back as it was."""

import csv
import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal


def spell(value, style, decimal, grouping):
    text = f"{abs(value):,.2f}".translate(str.maketrans({",": grouping, ".": decimal}))
    signed = f"-{text}" if value < 0 else text
    return {
        "plain": signed,
        "dollars": f"${signed}",
        "euros": f"{signed}\u00a0€",
        "percent": f"{signed}%",
        "accounts": f"({text})" if value < 0 else text,
    }[style]


def random_file(random, X, names, ids):
    def pick(*choices):
        return choices[random.integers(len(choices))]

    separator, decimal = pick(",", ";", "\t", "|", " "), pick(".", ",")
    grouping = pick("", "", "." if decimal == "," else ",", "\u00a0", "'")
    gap = pick("NA", "?", "..", "n/a", "NaN", "NA" if separator == " " else "")
    styles = [pick("plain", "plain", "dollars", "euros", "percent", "accounts") for _ in names]
    rows = [
        [name]
        + [
            gap if np.isnan(value) else spell(value, style, decimal, grouping)
            for value, style in zip(values, styles, strict=True)
        ]
        for name, values in zip(ids, X, strict=True)
    ]
    rows.insert(0, pick(["code", *names], ["", *names], names) if separator != " " else names)
    if separator != " " and pick(False, True):
        rows = [[*row, ""] for row in rows]
    if pick(False, True):
        rows.insert(random.integers(1, len(rows)), [])
    above = pick([], [["Résumé"], []], [["Exported"], ["Confidential"]])
    below = pick([], [[], ["Source: our own survey"]])
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=separator,
        lineterminator=pick("\n", "\r\n", "\r"),
        quoting=pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
    ).writerows([*above, *rows, *below])
    return text.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))


@pytest.mark.parametrize("seed", range(150))
def test_random_dialect_reads_back(read, seed):
    random = np.random.default_rng(seed)
    rows, columns = random.integers(8, 30), random.integers(3, 8)
    X = (random.normal(size=(rows, columns)) * 10.0 ** random.integers(0, 6, columns)).round(2)
    X[random.random(X.shape) < 0.08] = np.nan
    numeric_names = seed % 4 == 0
    names = [str(1990 + n) if numeric_names else f"Größe {n}" for n in range(columns)]
    ids = [f"{n:05}" for n in random.permutation(1000)[:rows]]
    table = read(random_file(random, X, names, ids))
    assert table.features == names
    assert list(table.ids) == ids
    assert_array_equal(table.X, X)
