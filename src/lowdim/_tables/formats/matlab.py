"""MATLAB's MAT-files: versions 5 to 7 by SciPy, and 7.3, which is HDF5."""

import io
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lowdim._core.errors import InputError
from lowdim._core.matrices import dense
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._tables.cells import as_integers
from lowdim._tables.files import parsing
from lowdim._tables.formats import hdf5
from lowdim._tables.formats.arrays import choose_array, target_name, with_target
from lowdim._tables.formats.columns import series
from lowdim._tables.formats.soundness import check_sparse, unpacked_matlab
from lowdim._tables.limits import check_sparse_shape
from lowdim._tables.matrices import matrix_table
from lowdim._tables.options import ReadOptions
from lowdim._tables.roles import Expected

_KIND = "a MATLAB file"
_NUMERIC_CLASSES = (b"double", b"single", b"logical", b"int", b"uint")


class _Variable(NamedTuple):
    shape: tuple[int, ...]
    """Only the length, for a vector or for text."""
    load: Callable[[], Any]


def read_matlab(data: bytes, options: ReadOptions, known: Expected) -> Table:
    from scipy.io import loadmat

    with parsing(_KIND):
        stored = loadmat(io.BytesIO(unpacked_matlab(data)), spmatrix=False)
        named = ((name, value) for name, value in stored.items() if not name.startswith("__"))
        return _table(dict(one for pair in named for one in _variables(*pair)), options, known)


def read_matlab_hdf5(source: Path | bytes, options: ReadOptions, known: Expected) -> Table:
    with hdf5.opened(source, "a MATLAB 7.3 file") as file:
        variables = {}

        def visit(path: str, node: Any) -> None:
            if not path.startswith("#") and (variable := _stored_variable(node)):
                variables[path.replace("/", ".")] = variable

        file.visititems(visit)
        return _table(variables, options, known)


def _table(variables: dict[str, _Variable], options: ReadOptions, known: Expected) -> Table:
    shapes = {name: variable.shape for name, variable in variables.items()}
    width = len(known.features)
    if width > 1 and not any(shape[1:] for shape in shapes.values()):
        # One new row is stored as a vector is.
        shapes = {
            name: (1, width) if shape == (width,) else shape for name, shape in shapes.items()
        }
    if options.sheet is None and not any(shape[1:] for shape in shapes.values()):
        raise InputError(
            "It holds no matrix of numbers, and only MATLAB reads its tables and objects. "
            "Save a matrix, or write the table as CSV with writetable."
        )
    name, notes = choose_array(shapes, options.sheet)
    X, target = variables[name].load(), target_name(shapes, name)
    if target:
        is_last = shapes[target][0] == X.shape[-1] != X.shape[0]
    else:
        is_last = width == math.prod(X.shape[:-1]) != math.prod(X.shape[1:])
    if is_last and not options.transpose:
        X = np.moveaxis(X, -1, 0) if X.ndim > 2 else X.T
        reason = f"it is as long as {target!r}" if target else "only so does it fit the model"
        message = f"Took the last dimension of {name!r} for the rows, as {reason}."
        notes.append(Note("samples-last", message))
    table = replace(matrix_table(X), notes=notes)
    if target is None:
        return table
    return with_target(table, as_integers(series(target, dense(variables[target].load()).ravel())))


def _variables(name: str, value: Any) -> Iterator[tuple[str, _Variable]]:
    """The arrays in a variable. A struct's are named `struct.field`."""
    if not hasattr(value, "dtype") or type(value).__name__.startswith("Matlab"):
        return
    if value.dtype.names:
        for field in value.dtype.names if value.size == 1 else ():
            yield from _variables(f"{name}.{field}", value[field].item())
    elif value.dtype.kind in "OU":
        cells = [np.ravel(cell) for cell in value.flat]
        if all(cell.size == 1 and cell.dtype.kind in "Uiuf" for cell in cells):
            texts = np.array([str(cell[0]).strip() for cell in cells])
            yield name, _Variable(texts.shape, lambda: texts)
    else:
        if not isinstance(value, np.ndarray):
            check_sparse_shape(value.shape)
            check_sparse(value)
        yield name, _Variable(_squeezed(value.shape), lambda: value)


def _stored_variable(node: Any) -> _Variable | None:
    """MATLAB stores by columns, so HDF5 shows the dimensions in reverse."""
    attributes = node.attrs
    is_numeric = bytes(attributes.get("MATLAB_class", b"")).startswith(_NUMERIC_CLASSES)
    if not is_numeric or "MATLAB_empty" in attributes:
        return None
    if "MATLAB_sparse" not in attributes:
        return _Variable(_squeezed(node.shape[::-1]), lambda: hdf5.load(node).T)
    if "data" not in node:
        return None
    shape = int(attributes["MATLAB_sparse"]), len(node["jc"]) - 1
    parts = [node[part] for part in ("data", "ir", "jc")]
    return _Variable(_squeezed(shape), partial(hdf5.load_sparse, parts, shape, by_column=True))


def _squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    """MATLAB has no vectors: it stores them, and single numbers, as matrices."""
    return shape if sum(size > 1 for size in shape) > 1 else (math.prod(shape),)
