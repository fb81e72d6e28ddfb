"""Signs that are dropped from numbers may have been different units."""

import pytest

from lowdim._core.notes import reading_doubts


def doubts(read, cells):
    rows = "".join(f"{n}.5,{cell},{n * n}.25\n" for n, cell in enumerate(cells))
    table = read(f"a,amount,b\n{rows}")
    assert table.features == ["a", "amount", "b"]
    return {note.code: note.message for note in reading_doubts(table.notes)}


@pytest.mark.parametrize(
    ("cells", "signs"),
    [
        (["USD 5", "JPY 700", "USD 6"], ["usd", "jpy"]),
        (["5", "£7", "6 €"], ["£", "€"]),
        (["5 s", "2 d", "40 s"], ["s", "d"]),
    ],
)
def test_different_units_are_a_doubt(read, cells, signs):
    message = doubts(read, cells)["mixed-units"]
    assert "amount" in message and all(sign in message for sign in signs)


@pytest.mark.parametrize(
    "cells",
    [["$5", "($7)", "6"], ["5 p", "7", "6 e"], ["5% p", "7%", "6% e"], ["5*", "7**", "6***"]],
)
def test_one_unit_and_flags_are_none(read, cells):
    assert not doubts(read, cells)


@pytest.mark.parametrize("name", ["steps_per_day", "Steps per day", "steps/day"])
def test_a_daily_rate_is_no_date(read, name):
    assert name in read(f"a,b,{name}\n1.5,2.5,21000\n2.5,1.5,35000\n0.5,3.5,28000\n").features
