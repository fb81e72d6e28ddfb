"""From what the user named to its content: find the files, and each one's reader."""

import glob
import os
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._tables import files
from lowdim._tables.cells import Cells
from lowdim._tables.formats import (
    arff,
    arrays,
    h5ad,
    images,
    matrix_market,
    parquet,
    samples,
    workbook,
)
from lowdim._tables.formats.delimited import read_delimited
from lowdim._tables.formats.objects import read_array, read_object
from lowdim._tables.names import quoted
from lowdim._tables.options import ReadOptions
from lowdim._tables.roles import Expected
from lowdim._tables.rows import Content, differing_columns, join

STANDARD_INPUT = "-"
_TABLE_NAME = re.compile(
    r"(?i).*\.(csv|tsv|parquet|pq|npy|txt|dat|data|xlsx|xls|ods|arff)(\.(gz|bz2|xz))?"
)
_BINARY_SUFFIXES = {".parquet", ".npy", ".npz", ".h5ad", ".xlsx", ".ods"}
_OTHER_KINDS = {
    (b"%PDF",): "a PDF document",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF8"): "one picture (give a folder of them)",
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): "a pickle, which could run code",
    (b"SQLite format",): "a database",
}


def is_path(source: Any) -> bool:
    if isinstance(source, str):
        return source != STANDARD_INPUT and not source.startswith(samples.PREFIX)
    return isinstance(source, os.PathLike)


def source_name(source: Any) -> str:
    if isinstance(source, Table):
        return source.source
    if not isinstance(source, str | os.PathLike):
        return "data"
    return "standard input" if source == STANDARD_INPUT else str(source)


@contextmanager
def naming(source: Any) -> Iterator[None]:
    """Begin every error inside with the name of the file that it is about, if there is one."""
    name = source_name(source)
    prefix = f"{name}: " if name != "data" or is_path(source) else ""
    try:
        yield
    except InputError as error:
        if str(error).startswith(prefix):
            raise
        raise InputError(f"{prefix}{error}") from error.__cause__
    except OSError as error:
        raise InputError(f"{prefix}It cannot be opened ({error.strerror or error}).") from error


def load(source: Any, options: ReadOptions, known: Expected) -> Content:
    if is_path(source):
        return _load_paths(source, options, known)
    if isinstance(source, str) and source.startswith(samples.PREFIX):
        return samples.read_sample(source)
    if isinstance(source, str):
        if sys.stdin.isatty():
            raise InputError("Nothing is piped in. Pipe a table in, or give a file.")
        source = sys.stdin.buffer
    if hasattr(source, "read"):
        data = source.read()
        return _load_bytes(
            files.unpack(data.encode() if isinstance(data, str) else data), options, known
        )
    return read_object(source)


def find_files(source: str | os.PathLike[str]) -> list[Path]:
    """The file itself, or a folder's or a glob's tables or pictures, with part2 before part10."""
    path = Path(source).expanduser()
    if path.is_dir():
        inside = (found for found in path.rglob("*") if found.is_file())
        visible = [p for p in inside if not any(n[0] in "._" for n in p.relative_to(path).parts)]
        tables = [found for found in visible if _TABLE_NAME.fullmatch(found.name)]
        # A text file beside other tables is a read-me.
        tables = [found for found in tables if found.suffix != ".txt"] or tables
        paths = max(tables, [found for found in visible if images.is_image(found)], key=len)
        if not paths:
            raise InputError(
                "The folder holds no tables or pictures. Give a file or another folder."
            )
    elif path.exists():
        return [path]
    else:
        matches = map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
        paths = [match for match in matches if match.is_file()]
        if not paths:
            cure = "Download it first." if "://" in str(source) else "Check the path."
            raise InputError(f"There is no such file. {cure}")
    return sorted(paths, key=lambda p: re.sub("[0-9]+", lambda n: n[0].zfill(20), str(p)))


def _load_paths(source: Any, options: ReadOptions, known: Expected) -> Content:
    if matrix_market.is_10x(folder := Path(source).expanduser()):
        return matrix_market.read_10x(folder)
    paths = find_files(source)
    if len(paths) > 1 and all(images.is_image(path) for path in paths):
        return images.read_images(paths)
    if len(paths) == 1:
        return _load_file(paths[0], options, known)
    contents: list[Any] = []
    for path in paths:
        with naming(path.name):
            contents.append(_load_file(path, options, known))
            require_same_columns(contents[0], contents[-1], paths[0])
    if isinstance(contents[0], Cells):
        # A column that is text in one file is read as text from all, so that 01 stays 01.
        text = {name for cells in contents for name in cells.text_columns}
        as_text = replace(known, categories=[*known.categories, *text])
        for n, cells in enumerate(contents):
            if cells.separator is not None and text != set(cells.text_columns):
                contents[n] = _load_file(paths[n], options, as_text)
    joined = join(contents)
    return replace(joined, notes=[*joined_notes(paths), *joined.notes])


def require_rows(content: Content) -> None:
    if 0 in (content.X.shape[:1] if isinstance(content, Table) else content.frame.shape):
        raise InputError("It is empty. Give a table with at least one row.")


def require_same_columns(first: Content, other: Content, first_path: Path) -> None:
    if (differing := differing_columns(first, other)) or type(first) is not type(other):
        detail = f" in {quoted(differing)}" if differing else ""
        raise InputError(
            f"Its columns differ from those of {first_path.name}{detail}. "
            "Give one file, or a glob of files with the same columns."
        )


def joined_notes(paths: list[Path]) -> list[Note]:
    names = quoted([path.name for path in paths], 3)
    message = f"Joined the rows of {len(paths):,} files, in the order {names}."
    return [Note("joined-files", message)] if len(paths) > 1 else []


def _load_file(path: Path, options: ReadOptions, known: Expected) -> Content:
    # A pipe can be read only once, so only regular files are looked into first.
    start = files.first_bytes(path) if path.is_file() else b""
    if start.startswith(parquet.PARQUET_MAGIC):
        return parquet.read_parquet(path)
    if start.startswith(h5ad.HDF5_MAGIC):
        return h5ad.read_h5ad(path, options.sheet)
    if start.startswith(arrays.NPY_MAGIC):
        with path.open("rb") as file:
            return read_array(arrays.load_npy(file, path.stat().st_size))
    if (
        start
        and path.suffix.lower() in _BINARY_SUFFIXES
        and not start.startswith((b"PK", workbook.XLS_MAGIC))
    ):
        raise InputError(
            f"It is named {path.suffix} but is not such a file. Save it again, or rename it."
        )
    return _load_bytes(files.read_bytes(path), options, known)


def _load_bytes(data: bytes, options: ReadOptions, known: Expected) -> Content:
    """Choose the reader by the content, since names often mislead."""
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _load_archive(data, files.open_archive(data), options, known)
    if data.startswith(workbook.XLS_MAGIC):
        return workbook.read_workbook(data, options, known)
    if data.startswith(parquet.PARQUET_MAGIC + b"\x15"):
        return parquet.read_parquet(data)
    if data.startswith(parquet.ARROW_MAGIC):
        return parquet.read_arrow(data)
    if data.startswith(arrays.NPY_MAGIC):
        return read_array(arrays.load_npy(BytesIO(data), len(data)))
    if data.startswith(h5ad.HDF5_MAGIC):
        return h5ad.read_h5ad(data, options.sheet)
    if data.startswith(matrix_market.MATRIX_MARKET_MAGIC):
        return matrix_market.read_matrix_market(data)
    if arrays.is_idx(data):
        return arrays.read_idx(data)
    if arff.is_arff(data):
        return arff.read_arff(data, options.encoding)
    for magic, kind in _OTHER_KINDS.items():
        if data.startswith(magic):
            raise InputError(f"It is {kind}, not a table. Give the table as CSV or Parquet.")
    return read_delimited(data, options, known)


def _load_archive(
    data: bytes, archive: zipfile.ZipFile, options: ReadOptions, known: Expected
) -> Content:
    if workbook.is_workbook(archive):
        workbook.check_sheet_sizes(archive)
        return workbook.read_workbook(data, options, known)
    names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
    if names and all(name.endswith(".npy") for name in names):
        return arrays.read_npz(archive, options.sheet)
    tables = [name for name in names if name.lower().endswith((".csv", ".tsv", ".txt", ".data"))]
    tables = [name for name in tables if not name.lower().endswith(".txt")] or tables
    if len(tables) != 1:
        raise InputError(
            f"It is an archive of {quoted(names) or 'nothing'}. Give one table, unpacked."
        )
    with files.parsing("a zip archive"):
        text = archive.read(tables[0])
    return read_delimited(text, options, known)
