"""Which columns a map follows, for methods whose axes have no loadings to say so."""

import numpy as np
from scipy.spatial import KDTree

from lowdim._core.matrices import dense
from lowdim._core.reduction import Reduction
from lowdim.plot._columns import Record, affordable_rows, centred
from lowdim.plot._style import BLUE, Spec, ranked_bars
from lowdim.plot._text import percent

_NEIGHBOURS = 10
_FEWEST_ROWS = 12
_MOST_COLUMNS = 12
# Among thousands of columns, some reach a smaller share by luck.
_LEAST_SHARE = 0.15


def followed_columns(record: Record) -> dict[str, float]:
    """The share of each column's variance that a row's neighbours on the map predict, best first.

    Empty for pictures, whose single pixels say nothing, and where other findings tell more.
    """
    if not isinstance(record, Reduction) or record.components or record.selection:
        return {}
    rows = affordable_rows(record.prepared)
    if record.table.image_shape or len(rows) < _FEWEST_ROWS:
        return {}
    places, values = record.reduced[rows, :3], centred(dense(record.prepared[rows]))
    count = min(_NEIGHBOURS, len(rows) // 4)
    nearest = KDTree(places).query(places, count + 1)[1][:, 1:]
    errors = values - sum(values[neighbours] for neighbours in nearest.T) / count
    varies = np.ptp(values, axis=0) > 0
    shares = (1 - (errors**2).sum(axis=0) / np.where(varies, (values**2).sum(axis=0), 1)) * varies
    best = np.argsort(-shares, kind="stable")[:_MOST_COLUMNS]
    return {
        record.prepared_names[at]: float(shares[at]) for at in best if shares[at] >= _LEAST_SHARE
    }


def drivers(shares: dict[str, float]) -> Spec:
    values = list(shares.values())
    title, unit = "The columns that the map follows", "Share explained by place on the map"
    spec = ranked_bars(
        title, list(shares), values, [*map(percent, values)], colours=BLUE, unit=unit
    )
    spec["layout"]["xaxis"] |= {"range": [0, 1], "tickformat": ".0%"}
    return spec
