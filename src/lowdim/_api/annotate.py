"""Write a reduction into an AnnData, cell by cell."""

import warnings
from typing import Any

import numpy as np
import polars as pl

from lowdim._core.errors import InputError, LowdimWarning
from lowdim._core.types import Array
from lowdim._findings.record import Reduction
from lowdim._tables.formats.anndata import is_anndata
from lowdim._tables.names import quoted


def annotate(adata: Any, record: Reduction, frame: pl.DataFrame) -> None:
    """`frame` holds the reduced rows, with any id first."""
    if not is_anndata(adata):
        raise InputError(f"annotate writes into an AnnData, not a {type(adata).__name__}.")
    import pandas as pd

    rows = _rows_of_cells(adata, record, frame)
    is_absent = rows < 0
    values = frame[record.reduced_names].to_numpy()[rows]
    values = values.astype(np.result_type(values, np.float32))
    values[is_absent] = np.nan
    adata.obsm[f"X_{record.method.name}"] = values
    if record.model.clusters:
        numbers, codes = np.unique(frame[record.model.cluster_name].to_numpy(), return_inverse=True)
        codes = np.where(is_absent, -1, codes[rows])
        adata.obs["cluster"] = pd.Categorical.from_codes(codes, [str(n) for n in numbers])
    if is_absent.any():
        message = (
            f"Only {(~is_absent).sum():,} of the {len(rows):,} cells were reduced, so the others "
            "got NaN. result.model.transform(adata) places them all."
        )
        warnings.warn(message, LowdimWarning, stacklevel=3)


def _rows_of_cells(adata: Any, record: Reduction, frame: pl.DataFrame) -> Array:
    """Each cell's row in the result, or -1."""
    import pandas as pd

    id_name = record.table.id_name
    if id_name is None:
        if frame.height != adata.n_obs:
            raise InputError(
                f"The result has {frame.height:,} rows without ids, and the AnnData "
                f"{adata.n_obs:,} cells, so they cannot be matched. Reduce the AnnData itself."
            )
        return np.arange(frame.height)
    ids = pd.Index(frame[:, 0].cast(pl.String).to_list())
    # The id may have been chosen among the annotations.
    keys = [adata.obs_names, *([adata.obs[id_name]] if id_name in adata.obs else [])]
    names = max((pd.Index(key.astype(str)) for key in keys), key=lambda key: ids.isin(key).sum())
    if ids.equals(names):
        return np.arange(len(ids))
    # Runs share some barcodes by chance, so one set of cells must contain the other.
    if not (ids.isin(names).all() or names.isin(ids).all()):
        raise InputError(
            f"These are not the cells that were reduced: the AnnData lacks "
            f"{quoted(list(ids.difference(names)), 3)}, and has others. Give the one that was "
            "reduced, or place new cells with result.model.transform(adata)."
        )
    if not (ids.is_unique and names.is_unique):
        raise InputError(
            "Some cells share a name, so they cannot be matched. "
            "Call adata.obs_names_make_unique(), and reduce again."
        )
    return np.asarray(ids.get_indexer(names))
