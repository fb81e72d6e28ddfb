"""Checks for the damage on which a library's compiled code would crash, or loop for ever."""

import math
import struct
import zlib
from collections.abc import Iterator
from mmap import mmap
from typing import Any

import numpy as np

from lowdim._tables.limits import check_memory, check_unpacked

# The types of a MAT-file's elements, and the classes of its arrays.
_MATRIX, _PACKED = 14, 15
_PLAIN_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _STRUCT, _OBJECT, _CHAR, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 4, 5, 16, 17
_IS_COMPLEX = 0x800
_MAT_HEADER_BYTES = 128
# zlib unpacks this to at most 16 MiB.
_PACKED_BYTES = 2**14
_HEAP_MAGIC = b"GCOL\x01\0\0\0"


def check_sparse(matrix: Any) -> None:
    """Of a compressed layout. SciPy's own check skips the offsets if the last one is 0."""
    if (np.diff(matrix.indptr) < 0).any():
        raise ValueError("the offsets of a sparse matrix go backwards")
    matrix.check_format(full_check=True)


def unpacked_matlab(data: bytes) -> bytes:
    """A MAT-file with no variable packed. SciPy trusts each element's type and their number."""
    order = "<" if data[126:_MAT_HEADER_BYTES] == b"IM" else ">"
    parts: list[bytes | memoryview] = [data[:_MAT_HEADER_BYTES]]
    size = 0
    for kind, body in _elements(memoryview(data)[_MAT_HEADER_BYTES:], order):
        if kind == _PACKED:
            element = _inflated(body, size, len(data))
            kind, body = next(_elements(memoryview(element), order))
        if kind != _MATRIX:
            raise ValueError(f"a variable has the type {kind}")
        _check_array(body, order)
        parts += [struct.pack(f"{order}II", kind, len(body)), body]
        size += len(body)
    return b"".join(parts)


def _inflated(packed: memoryview, before: int, file_size: int) -> bytearray:
    stream, unpacked = zlib.decompressobj(), bytearray()
    for start in range(0, len(packed), _PACKED_BYTES):
        unpacked += stream.decompress(packed[start : start + _PACKED_BYTES])
        check_unpacked(before + len(unpacked), file_size)
    check_memory(3 * (before + len(unpacked)), "Its unpacked bytes")
    return unpacked


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """Each one's type and content. Up to four bytes of content share a word with their tag."""
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from(f"{order}II", data, at)
        start, step = at + 8, 8 + size + (0 if kind == _PACKED else -size % 8)
        if kind >> 16:
            kind, size, start, step = kind & 0xFFFF, kind >> 16, at + 4, 8
        if start + size > min(len(data), at + step):
            raise ValueError("an element reaches beyond its end")
        yield kind, data[start : start + size]
        at += step


def _check_array(body: memoryview, order: str) -> None:
    if not (elements := list(_elements(body, order))):
        return
    inner = [content for kind, content in elements if kind == _MATRIX]
    plain = len(elements) - len(inner)
    flags = struct.unpack(f"{order}II", elements[0][1])[0]
    array_class, parts = flags & 0xFF, 2 if flags & _IS_COMPLEX else 1
    # After the flags, the shape and the name come the values, or the names of the fields.
    further = {_CELL: 0, _STRUCT: 2, _OBJECT: 3, _CHAR: 1, _SPARSE: 2 + parts, _FUNCTION: 0}
    expected = 4 if array_class == _OPAQUE else 3 + further.get(array_class, parts)
    if plain != expected or any(kind not in _PLAIN_TYPES for kind, _ in elements[:plain]):
        raise ValueError("an array has the wrong parts")
    if array_class not in (_SPARSE, _OPAQUE):
        shape = struct.unpack(f"{order}{len(elements[1][1]) // 4}i", elements[1][1])
        # Each cell takes at least a byte.
        if not shape or min(shape) < 0 or math.prod(shape) > len(body):
            raise ValueError(f"an array declares the shape {shape} in {len(body):,} bytes")
        if array_class in (_CELL, _STRUCT, _OBJECT):
            fields = (
                1 if array_class == _CELL else _count_fields(elements[plain - 2 : plain], order)
            )
            if len(inner) != math.prod(shape) * fields:
                raise ValueError("an array has the wrong number of cells")
    for content in inner:
        _check_array(content, order)


def _count_fields(elements: list[tuple[int, memoryview]], order: str) -> int:
    (_, width), (_, names) = elements
    return len(names) // max(1, int(struct.unpack(f"{order}i", width)[0]))


def check_hdf5_heaps(data: bytes | mmap) -> None:
    """HDF5 steps through a heap of strings by each object's size, even if that is 0."""
    start = data.find(_HEAP_MAGIC)
    while start >= 0:
        at = start + 16
        end = min(len(data), start + int.from_bytes(data[start + 8 : at], "little"))
        while at + 16 <= end:
            number, size = struct.unpack_from("<H6xQ", data, at)
            # Object 0 is the free space, whose size includes its header.
            if not (step := (16 + size + -size % 8 if number else size) % 2**64):
                raise ValueError("a heap of strings is broken")
            at += step
        start = data.find(_HEAP_MAGIC, start + 1)
