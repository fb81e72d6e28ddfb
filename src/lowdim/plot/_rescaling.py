"""Find whether preparing a table only shifted and stretched its columns."""

from dataclasses import dataclass

import numpy as np

from lowdim._core.matrices import dense
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim.plot._columns import affordable_rows, centred


@dataclass(frozen=True, eq=False)
class Rescaling:
    """`prepared = X × stretch + shift`, column by column."""

    stretch: Array
    shift: Array


def find_rescaling(table: Table, prepared: Matrix) -> Rescaling | None:
    """The rescaling that gives `prepared`, judged on a sample; None if more was done to it."""
    if prepared.shape != table.X.shape:
        return None
    rows = affordable_rows(prepared)
    before, after = dense(table.X[rows]).astype(float), dense(prepared[rows]).astype(float)
    spread_before, spread_after = (
        np.linalg.norm(centred(part), axis=0) for part in (before, after)
    )
    varying = spread_before > 0
    if not varying.any():
        return None
    stretch = spread_after / np.where(varying, spread_before, 1)
    stretch[~varying] = np.median(stretch[varying])
    shift = (after - before * stretch).mean(axis=0)
    is_exact = np.allclose(before * stretch + shift, after, rtol=0, atol=1e-4 * after.std())
    return Rescaling(stretch, shift) if is_exact and stretch.all() else None
