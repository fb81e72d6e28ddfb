"""Formats that lowdim knows but does not read, each refused by its name and with its cure."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from lowdim._core.errors import InputError
from lowdim._tables.names import quoted

_EXPORT = "Give the table as CSV or Parquet."
_UNPACK = "Unpack it first; lowdim itself unpacks only gzip, bzip2, xz and zip."
_FROM_R = "In R, save the table with write.csv, or a single-cell object as h5ad."
_FROM_SAS = "Export it as CSV, or read it with pandas.read_sas and give lowdim the frame."
_NETCDF = "a netCDF file", "Open it with xarray, and save one variable as NPY or Parquet."
_ZARR = "a Zarr store", "Open it with anndata.read_zarr or zarr.open, and give lowdim that."
_DOCUMENT = "a text document or slides, not a table", "Copy the table into a spreadsheet."

_BY_START = {
    rb"%PDF": ("a PDF document, not a table", _EXPORT),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF.{4}WEBP": (
        "one picture, not a table",
        "Give a folder of them.",
    ),
    rb"\x80[\x02-\x05]": ("a pickle, which could run code", _EXPORT),
    rb"SQLite format|.{8}DUCK.\0": ("a database, not a table", _EXPORT),
    rb"[XB]\n\0\0\0[\x02\x03]|A\n[23]\n[0-9]{6}\n": ("an RDS file", _FROM_R),
    rb"RD[XAB][23]\n": ("an RData file", _FROM_R),
    rb"\0{12}\xc2\xea\x81[\x60\x63]": ("a SAS data set", _FROM_SAS),
    rb"HEADER RECORD\*{7}LIB": ("a SAS transport file", _FROM_SAS),
    rb".{0,60}ASCII SPSS PORT FILE": ("an SPSS portable file", "Save it from SPSS as .sav."),
    rb"[\0\x0a\x14\x1e\x28\x32]\0{3}.{3}\0.{3}\0[\0\x01]\0{3}[\x02-\x40]\0{3}[A-Za-z]": (
        "a MATLAB file of version 4",
        "Save it again with -v7.",
    ),
    rb"CDF[\x01\x02\x05]": _NETCDF,
    rb"FCS[1-4]\.[0-9] {4}": ("a flow cytometry (FCS) file", "Export its events as CSV."),
    rb"ORC[^\0]{0,64}[\0-\x08]": ("an ORC file", "Convert it to Parquet, as by pandas.read_orc."),
    rb"Obj\x01": ("an Avro file", "Convert it to Parquet, as by polars.read_avro."),
    rb"FEA1[^ -~]": ("a Feather file of version 1", "Save it as Feather version 2, or Parquet."),
    rb'.{4}\0{4}\{"': ("a safetensors file", "Save one tensor as NPY."),
    rb"7z\xbc\xaf\x27\x1c": ("a 7z archive", _UNPACK),
    rb"Rar!\x1a\x07": ("a RAR archive", _UNPACK),
    rb".{257}ustar(?:\0|  \0)": ("a tar archive", _UNPACK),
    rb"\x28\xb5\x2f\xfd": ("packed with zstd", _UNPACK),
    rb"\x04\x22\x4d\x18": ("packed with LZ4", _UNPACK),
    rb"\x1f\x9d": ("packed with Unix compress", _UNPACK),
    rb"PK.{28}mimetypeapplication/vnd\.oasis\.opendocument\.(?:text|presentation)": _DOCUMENT,
}
_BY_MEMBER = {
    r"word/document\.xml": ("a Word document (docx), not a table", _DOCUMENT[1]),
    r"ppt/presentation\.xml": _DOCUMENT,
    r"Index/Document\.iwa": ("an Apple Numbers or Pages document", "Export it as xlsx or CSV."),
    r"[^/]+/data\.pkl": ("a PyTorch file, which could run code", "Save one tensor as NPY."),
    r"(.*/)?(\.zgroup|\.zarray|zarr\.json)": _ZARR,
}
# These tables keep the files of deleted rows, which only their logs tell from the others.
_BY_ENTRY = {
    "_delta_log": ("a Delta table", "Read it with polars.read_delta, and give lowdim the frame."),
    ".hoodie": ("a Hudi table", "Export it as plain Parquet."),
    "metadata/*.metadata.json": ("an Iceberg table", "Export it as plain Parquet."),
    **dict.fromkeys((".zgroup", ".zarray", "zarr.json"), _ZARR),
}


def refuse_file(start: bytes) -> None:
    for signature, (kind, cure) in _BY_START.items():
        if re.match(signature, start, re.DOTALL):
            raise _refusal(kind, cure)


def refuse_archive(members: list[str]) -> None:
    for pattern, (kind, cure) in _BY_MEMBER.items():
        if any(re.fullmatch(pattern, member) for member in members):
            raise _refusal(kind, cure)


def refuse_folders(folders: Iterable[Path]) -> None:
    for folder in folders:
        for entry, (kind, cure) in _BY_ENTRY.items():
            if any(folder.glob(entry)):
                raise _refusal(kind, cure)


def hdf5_refusal(file: Any) -> InputError:
    """For an open file that is neither AnnData nor Cell Ranger's matrix."""
    if "row_attrs" in file and "col_attrs" in file:
        return _refusal("a loom file", "Read it with scanpy.read_loom, and give lowdim that.")
    if "_NCProperties" in file.attrs:
        return _refusal(*_NETCDF)
    if "mod" in file and "obs" in file:
        return _refusal("a MuData file", "Save one of its modalities as h5ad.")
    if "PYTABLES_FORMAT_VERSION" in file.attrs and "pandas_type" in next(iter(file.values())).attrs:
        return _refusal("a pandas HDF5 store", "Read it with pandas.read_hdf, and save Parquet.")
    return _refusal(
        f"an HDF5 file of {quoted(list(file)) or 'nothing'}, but not AnnData or a 10x matrix",
        "Save the table as h5ad, NPY or Parquet.",
    )


def _refusal(kind: str, cure: str) -> InputError:
    return InputError(f"It is {kind}. {cure}")
