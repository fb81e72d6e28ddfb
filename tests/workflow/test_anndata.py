"""An AnnData is read alike in memory and from its file, and takes the result back."""

import anndata
import hdf5plugin
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from polars.testing import assert_frame_equal
from scipy import sparse

import lowdim
from lowdim import InputError, LowdimWarning
from lowdim._core.matrices import dense

pytestmark = pytest.mark.filterwarnings("ignore:The .mode.chained_assignment")
CELLS = 60
X = np.random.default_rng(0).normal(size=(CELLS, 5)) + 9 * (np.arange(CELLS) % 2)[:, None]


def cells(matrix=X):
    names = pd.Index([f"c{n}" for n in range(CELLS)], dtype=object)
    obs = pd.DataFrame({"batch": pd.Categorical(np.arange(CELLS) % 3), "depth": X[:, 0]}, names)
    adata = anndata.AnnData(
        matrix.copy(), obs, pd.DataFrame(index=pd.Index(list("ABCDE"), dtype=object))
    )
    adata.raw = anndata.AnnData(3 * X, var=adata.var)
    adata.layers["twice"] = 2 * matrix
    adata.obsm["latent"] = X[:, :2]
    adata.obsm["protein"] = obs.assign(CD4=X[:, 1])
    return adata


SHEETS = {None: X, "raw": 3 * X, "twice": 2 * X, "latent": X[:, :2], "protein": X[:, :2]}


@pytest.fixture(autouse=True)
def text_can_be_written():
    with anndata.settings.override(allow_write_nullable_strings=True):
        yield


@pytest.mark.parametrize("matrix", [X, sparse.csc_matrix(X)], ids=["dense", "sparse"])
def test_memory_file_backed_and_view_agree(matrix, tmp_path):
    adata = cells(matrix)
    adata.write_h5ad(path := tmp_path / "cells.h5ad", compression=hdf5plugin.FILTERS["zstd"])
    backed = anndata.read_h5ad(path, backed="r")
    for sheet, expected in SHEETS.items():
        tables = [lowdim.read(one, sheet=sheet, target="batch") for one in (adata, path, backed)]
        for table in tables:
            assert_array_equal(dense(table.X), expected)
            assert table.features == tables[0].features and table.target[1] == "1"
            assert_frame_equal(table.other_columns, tables[0].other_columns)
    # anndata itself cannot slice a backed sparse matrix under every version of SciPy.
    for whole in [adata] if sparse.issparse(matrix) else [adata, backed]:
        table = lowdim.read(whole[10:20, ["B", "D"]])
        assert (table.features, table.ids[0]) == (["B", "D"], "c10")
        assert_array_equal(dense(table.X), X[10:20, [1, 3]])
    with pytest.raises(InputError, match=r"no matrix 'counts'.*'twice'"):
        lowdim.read(adata, sheet="counts")


def test_a_model_reads_the_layer_that_it_was_fitted_on():
    result = lowdim.reduce(adata := cells(), k=2, sheet="twice")
    np.testing.assert_allclose(result.model.transform(adata), result.reduced["pc1", "pc2"])
    adata.X = adata.layers.pop("twice")
    with pytest.warns(lowdim.LowdimWarning, match="fitted on 'twice'"):
        result.model.transform(adata)


def test_annotate_follows_the_names_of_the_cells():
    result = lowdim.reduce(adata := cells(), k=2, clusters=2)
    assert_array_equal(adata.X, X)
    for order in (np.arange(CELLS), np.arange(CELLS)[::-2]):
        result.annotate(other := adata[order].copy())
        assert_array_equal(other.obsm["X_pca"], result.reduced["pc1", "pc2"].to_numpy()[order])
        assert list(other.obs["cluster"].cat.categories) == ["1", "2"]
        assert_array_equal(other.obs["cluster"].astype(int), result.reduced["cluster"][order])


def test_annotate_after_a_sample_leaves_gaps_and_says_so():
    result = lowdim.reduce(adata := cells(), k=2, sample=40, clusters=2)
    with pytest.warns(LowdimWarning, match="40 of the 60 cells"):
        result.annotate(adata)
    is_absent = ~adata.obs_names.isin(result.reduced["cell"].to_list())
    assert_array_equal(np.isnan(adata.obsm["X_pca"][:, 0]), is_absent)
    assert_array_equal(adata.obs["cluster"].isna(), is_absent)


def test_annotate_refuses_other_cells():
    result, other = lowdim.reduce(cells(), k=2), cells()
    other.obs_names = [*other.obs_names[:5], *(f"d{n}" for n in range(CELLS - 5))]
    with pytest.raises(InputError, match="not the cells that were reduced"):
        result.annotate(other)
    with pytest.raises(InputError, match="not a DataFrame"):
        result.annotate(other.obs)
    assert "X_pca" not in other.obsm
    without_ids = lowdim.reduce(X, k=2)
    without_ids.annotate(other)
    assert_array_equal(other.obsm["X_pca"], without_ids.reduced.to_numpy())
    with pytest.raises(InputError, match="60 rows without ids"):
        without_ids.annotate(other[:9].copy())
