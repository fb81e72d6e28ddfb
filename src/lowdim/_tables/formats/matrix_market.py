"""Matrix Market files."""

import io

from lowdim._core.table import Table
from lowdim._tables.files import parsing
from lowdim._tables.limits import check_sparse_shape
from lowdim._tables.matrices import matrix_table


def read_matrix_market(data: bytes) -> Table:
    from scipy.io import mminfo, mmread

    with parsing("a Matrix Market file"):
        rows, columns, entries = mminfo(io.BytesIO(data))[:3]
        check_sparse_shape((rows, columns))
        if entries > len(data):
            raise ValueError(f"it declares {entries:,} entries in {len(data):,} bytes")
        # SciPy's parser can read past a zero byte, or a last line that has no end.
        if b"\0" in data:
            raise ValueError("it holds bytes that are not text")
        return matrix_table(mmread(io.BytesIO(data + b"\n"), spmatrix=False))
