"""The model file: a ZIP archive of one JSON document and its arrays, with no pickle."""

from __future__ import annotations

import json
import zlib
from functools import cache, partial
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np

from lowdim import __version__
from lowdim._core.errors import InputError
from lowdim._core.types import Array
from lowdim._model.codec import decode, encode, estimator_name
from lowdim._model.migrations import FORMAT_VERSION, migrated
from lowdim._model.model import FittedModel

_DOCUMENT = "model.json"
_MOST_BYTES = 16 * 2**30
_MOST_DOCUMENT_BYTES = 256 * 2**20
# lowdim stores its members uncompressed; this leaves room for an archive that was packed anew.
_MOST_EXPANSION = 200

# What the archive, the JSON parser, NumPy and the decoder raise between them on broken input.
_DAMAGE = (
    BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    RuntimeError,
    OverflowError,
    MemoryError,
    SyntaxError,
    TokenError,
)


def write_model(content: Any, path: Path) -> None:
    """Write a `FittedModel` or one fitted estimator. The same content gives the same bytes."""
    _check_content(content)
    arrays: dict[str, Array] = {}

    def store(array: Array) -> str:
        name = f"arrays/{len(arrays)}.npy"
        arrays[name] = array
        return name

    document = {
        "format": "lowdim-model",
        "format_version": FORMAT_VERSION,
        "written_by": f"lowdim {__version__}",
        "content": encode(content, store),
    }
    with ZipFile(path, "w") as archive:
        archive.writestr(ZipInfo(_DOCUMENT), json.dumps(document, allow_nan=False))
        for name, array in arrays.items():
            with archive.open(ZipInfo(name), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_model(path: Path) -> Any:
    """The `FittedModel` or the estimator in a model file."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the model in it: {path / 'model.lowdim'}")
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot open the model {path}: {error.strerror}.") from error
    try:
        with file, ZipFile(file) as archive:
            _check_sizes(archive, path)
            document = json.loads(archive.read(_DOCUMENT))
            _check_version(document, path)
            node = migrated(document["content"], document["format_version"])
            content = decode(node, cache(partial(_read_array, archive)))
        if isinstance(content, FittedModel):
            content.check_state()
        elif estimator_name(content) is None:
            raise ValueError("it holds neither a model nor an estimator")
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{path} is damaged, or is not a lowdim model ({error}). Use a model.lowdim that "
            "`lowdim reduce`, `lowdim compare` or `lowdim.save` wrote."
        ) from error
    return content


def _check_content(content: Any) -> None:
    if isinstance(content, FittedModel):
        return
    if estimator_name(content) is None:
        raise InputError(
            f"Cannot save a {type(content).__name__}. Give a result's `.model`, or one of "
            "lowdim's estimators."
        )
    if not hasattr(content, "n_features_in_"):
        raise InputError(f"This {type(content).__name__} is not fitted. Call `fit` before saving.")


def _check_sizes(archive: ZipFile, path: Path) -> None:
    unpacked = sum(member.file_size for member in archive.infolist())
    most = min(_MOST_BYTES, _MOST_EXPANSION * path.stat().st_size)
    if unpacked > most or archive.getinfo(_DOCUMENT).file_size > _MOST_DOCUMENT_BYTES:
        raise InputError(
            f"{path} would unpack to {unpacked:,} bytes, which is beyond the limits for a model: "
            f"{_MOST_BYTES >> 30} GiB, {_MOST_DOCUMENT_BYTES >> 20} MiB of JSON, and "
            f"{_MOST_EXPANSION} times the file's own size. Use the file as lowdim wrote it."
        )


def _check_version(document: dict[str, Any], path: Path) -> None:
    if document["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} is in model format {document['format_version']}, which is newer than this "
            f"lowdim ({__version__}) can read. Upgrade lowdim."
        )


def _read_array(archive: ZipFile, name: str) -> Array:
    with archive.open(name) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        # Reaching the end is also what makes the archive verify the member's checksum.
        if member.read(1):
            raise ValueError(f"{name} is longer than its array")
    return array
