"""One small table, saved in every format that lowdim reads from a single file."""

import io
import json
import struct
import tempfile
import zipfile
from functools import cache
from pathlib import Path

import h5py
import numpy as np
import polars as pl
import pyarrow as pa
import pyreadstat
import xlsxwriter
from scipy import sparse
from scipy.io import mmwrite, savemat

X = np.array([[1.0, 0, 2], [0, 3, 0], [4, 0, 0], [0, 5, 6]])
FRAME = pl.DataFrame(X, schema=list("abc"))
MATLAB_73 = b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\x02IM"


def saved(save, *args, **kwargs):
    file = io.BytesIO()
    save(file, *args, **kwargs)
    return file.getvalue()


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows, 1):
                sheet.write_row(number, 1, row)
    return file.getvalue()


def hdf5(datasets, attributes=None, header=b""):
    """`attributes` are by path. A `header` stands in a block before the HDF5 proper."""
    stored = io.BytesIO()
    with h5py.File(stored, "w", userblock_size=512 if header else None) as file:
        for path, values in datasets.items():
            file[path] = values
        for path, own in (attributes or {}).items():
            file[path].attrs.update(own)
    return header + stored.getvalue()[len(header) :]


def compressed(prefix, matrix, names=("data", "indices", "indptr")):
    parts = (matrix.data, matrix.indices, matrix.indptr)
    return {f"{prefix}/{name}": part for name, part in zip(names, parts, strict=True)}


def h5ad(more=None, attributes=None):
    datasets = compressed("X", sparse.csr_array(X)) | {"obs/i": list("pqrs"), "var/i": list("ABC")}
    datasets |= {"obs/type/codes": [1, 0, -1, 1], "obs/type/categories": ["B", "T"]}
    own = {
        "X": {"encoding-type": "csr_matrix", "shape": X.shape},
        "obs": {"_index": "i", "column-order": ["type"]},
        "var": {"_index": "i"},
    }
    return hdf5(datasets | (more or {}), own | (attributes or {}))


def cell_ranger(types=("Gene Expression",) * 3):
    datasets = compressed("matrix", sparse.csc_array(X.T)) | {
        "matrix/shape": X.T.shape,
        "matrix/barcodes": np.array(list("pqrs"), "S"),
        "matrix/features/name": np.array(list("ABC"), "S"),
        "matrix/features/feature_type": np.array(types, "S"),
    }
    return hdf5(datasets)


def arrow_stream(table):
    file = io.BytesIO()
    with pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table)
    return file.getvalue()


def statistical(write, frame, **metadata):
    with tempfile.TemporaryDirectory() as folder:
        getattr(pyreadstat, write)(frame, path := Path(folder) / "file", **metadata)
        return path.read_bytes()


@cache
def binary_files():
    double = {"MATLAB_class": np.bytes_("double")}
    return {
        "npy": saved(np.save, X),
        "npz": saved(np.savez, X=X, y=[0, 1, 0, 1]),
        "sparse npz": saved(sparse.save_npz, sparse.csc_array(X)),
        "mtx": saved(mmwrite, sparse.coo_array(X)),
        "idx": b"\0\0\x0b\x02" + struct.pack(">II", *X.shape) + X.astype(">i2").tobytes(),
        "parquet": saved(FRAME.write_parquet),
        "arrow": saved(FRAME.write_ipc),
        "arrow stream": arrow_stream(FRAME.to_arrow()),
        "xlsx": workbook(data=[FRAME.columns, *X.tolist()]),
        "mat": saved(savemat, {"M": X}),
        "packed mat": saved(savemat, {"M": X}, do_compression=True),
        "sparse mat": saved(savemat, {"M": sparse.csc_array(X)}),
        "mat 7.3": hdf5({"M": X.T}, {"M": double}, MATLAB_73),
        "sparse mat 7.3": hdf5(
            compressed("M", sparse.csc_array(X), ("data", "ir", "jc")),
            {"M": double | {"MATLAB_sparse": len(X)}},
            MATLAB_73,
        ),
        "h5ad": h5ad(),
        "10x": cell_ranger(),
        "sav": statistical("write_sav", FRAME),
        "zsav": statistical("write_sav", FRAME, compress=True),
        "dta": statistical("write_dta", FRAME),
        "old dta": statistical("write_dta", FRAME, version=12),
    }


def text_files():
    rows = FRAME.write_csv(include_header=False)
    pairs = (" ".join(f"{n}:{x}" for n, x in enumerate(row, 1) if x) for row in X)
    attributes = "".join(f"@attribute {name} real\n" for name in FRAME.columns)
    texts = {
        "csv": FRAME.write_csv(),
        "arff": f"@relation r\n{attributes}@data\n{rows}",
        "jsonl": FRAME.write_ndjson(),
        "json": json.dumps(FRAME.to_dicts(), indent=1),
        "json vectors": "".join(json.dumps({"v": row}) + "\n" for row in X.tolist()),
        "libsvm": "".join(f"+1 {line}\n" for line in pairs),
    }
    return {kind: text.encode() for kind, text in texts.items()}


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return file.getvalue()
