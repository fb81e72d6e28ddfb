"""HDF5 files and their datasets, within the limits."""

import io
import mmap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from lowdim._core.errors import InputError, import_extra
from lowdim._core.types import Array, Matrix
from lowdim._tables.files import parsing
from lowdim._tables.formats.soundness import check_hdf5_heaps, check_sparse
from lowdim._tables.limits import check_shape, check_sparse_shape, check_unpacked


@contextmanager
def opened(source: Path | bytes, kind: str) -> Iterator[Any]:
    h5py = import_extra("h5py", extra="h5ad", purpose=f"Reading {kind}")
    stored = io.BytesIO(source) if isinstance(source, bytes) else source
    with parsing(kind), h5py.File(stored, "r") as file:
        # The check knows only the usual layout, in which a length takes eight bytes.
        if file.id.get_create_plist().get_sizes()[1] == 8:
            _check_heaps(source)
        yield file


def _check_heaps(source: Path | bytes) -> None:
    if isinstance(source, bytes):
        return check_hdf5_heaps(source)
    with source.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return check_hdf5_heaps(data)


def load(dataset: Any) -> Array:
    check_shape(dataset.shape, cell_bytes=dataset.dtype.itemsize)
    if dataset.external or dataset.is_virtual:
        raise InputError("Its values are kept in other files. Save it as one file.")
    if dataset.chunks and not dataset.id.get_storage_size():
        # Chunks that were never written take no room, whatever shape they declare.
        check_unpacked(dataset.nbytes, dataset.file.id.get_filesize())
    _load_filters(dataset)
    return np.asarray(dataset.asstr()[()] if dataset.dtype.kind == "O" else dataset[()])


def load_sparse(parts: Sequence[Any], shape: Sequence[int], *, by_column: bool) -> Matrix:
    """From the datasets of its values, their indices, and where each row or column starts."""
    from scipy.sparse import csc_array, csr_array

    check_sparse_shape(size := tuple(int(n) for n in shape))
    matrix = (csc_array if by_column else csr_array)(tuple(map(load, parts)), shape=size)
    check_sparse(matrix)
    return matrix


def _load_filters(dataset: Any) -> None:
    """Importing hdf5plugin teaches HDF5 zstd, Blosc, LZ4 and others."""
    from h5py.h5z import filter_avail

    settings = dataset.id.get_create_plist()
    for number in range(settings.get_nfilters()):
        if not filter_avail(code := settings.get_filter(number)[0]):
            import_extra("hdf5plugin", extra="h5ad", purpose="The compression of this file")
        if not filter_avail(code):
            raise InputError(
                f"It is compressed by HDF5's filter {code}, which lowdim lacks. "
                "Save it with gzip or no compression."
            )
