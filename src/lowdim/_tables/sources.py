"""From what the user named to its content: a file, several, a stream or an object."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeGuard

import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._tables.cells import NO_ROWS, Cells
from lowdim._tables.formats import catalogue, cell_ranger, images, samples
from lowdim._tables.formats.catalogue import Format
from lowdim._tables.formats.objects import read_object
from lowdim._tables.names import quoted
from lowdim._tables.options import ReadOptions
from lowdim._tables.parts import FolderKeys, PathName, find_clashes, find_files
from lowdim._tables.roles import Expected
from lowdim._tables.rows import Content, differing_columns, join, names_of

STANDARD_INPUT = "-"


def is_path(source: object) -> TypeGuard[PathName]:
    if isinstance(source, str):
        return source != STANDARD_INPUT and not source.startswith(samples.PREFIX)
    return isinstance(source, os.PathLike)


def source_name(source: object) -> str:
    if isinstance(source, Table):
        return source.source
    if not isinstance(source, str | os.PathLike):
        return "data"
    return "standard input" if source == STANDARD_INPUT else str(source)


@contextmanager
def naming(source: object) -> Iterator[None]:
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


def load(source: object, options: ReadOptions, known: Expected) -> Content:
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
        data = data.encode() if isinstance(data, str) else data
        return catalogue.read_stream(data, options, known)
    return read_object(source, options.sheet)


def _load_paths(source: PathName, options: ReadOptions, known: Expected) -> Content:
    if cell_ranger.is_10x_folder(folder := Path(source).expanduser()):
        return cell_ranger.read_10x_folder(folder, options, known)
    paths = find_files(source)
    if len(paths) > 1 and all(images.is_image(path) for path in paths):
        return images.read_images(paths)
    keys = FolderKeys.find(source, paths)

    def read(path: Path, expected: Expected) -> tuple[Content, Format]:
        with naming(path.name if paths[1:] else None):
            content, format = catalogue.read_file(path, options, expected)
        return keys.added_to(content, path), format

    if len(paths) == 1:
        return read(paths[0], known)[0]
    contents, formats = map(list, zip(*(read(path, known) for path in paths), strict=True))
    shared = _expected_of_all(contents, formats, known)
    for n, path in enumerate(paths):
        if _would_change(contents[n], formats[n], shared):
            contents[n] = read(path, shared)[0]
        with naming(path.name):
            require_same_columns(contents[0], contents[n], paths[0])
    joined = join(contents)
    if isinstance(joined, Cells) and all(format.declares_types for format in formats):
        frames = [(path, cells.frame.lazy()) for path, cells in zip(paths, contents, strict=True)]
        joined = replace(joined, clashes=find_clashes(frames, options.na))
    return replace(joined, notes=[*joined_notes(paths), *joined.notes])


def _expected_of_all(contents: list[Content], formats: list[Format], known: Expected) -> Expected:
    """How to read every file so that they agree.

    Text in one is text in all, so 01 stays 01. A libsvm file omits features that are all zero.
    """
    if all(format is catalogue.LIBSVM for format in formats):
        named = (name for table in contents for name in names_of(table))
        return replace(known, features=list(dict.fromkeys([*known.features, *named])))
    text = {name for one in contents if isinstance(one, Cells) for name in one.text_columns}
    return replace(known, categories=[*known.categories, *text])


def _would_change(content: Content, format: Format, shared: Expected) -> bool:
    if format is catalogue.LIBSVM:
        return len(names_of(content)) < len(shared.features)
    if not isinstance(content, Cells) or content.separator is None:
        return False
    return any(content.frame.schema.get(name, pl.String) != pl.String for name in shared.categories)


def require_rows(content: Content) -> None:
    if 0 in (content.X.shape[:1] if isinstance(content, Table) else content.frame.shape):
        raise InputError(NO_ROWS)


def require_same_columns(first: Content, other: Content, first_path: Path) -> None:
    differing = differing_columns(first, other)
    if isinstance(first, Table) and isinstance(other, Table):
        differing += sorted(set(first.other_columns.columns) ^ set(other.other_columns.columns))
    if differing or type(first) is not type(other):
        detail = f" in {quoted(differing)}" if differing else ""
        raise InputError(
            f"Its columns differ from those of {first_path.name}{detail}. "
            "Give one file, or a glob of files with the same columns."
        )
    if _is_dense(first) and not _is_dense(other):
        raise InputError(f"It is sparse, but {first_path.name} is dense. Save them alike.")


def _is_dense(content: Content) -> bool:
    return isinstance(content, Cells) or not hasattr(content.X, "tocsr")


def joined_notes(paths: list[Path]) -> list[Note]:
    names = quoted([path.name for path in paths], 3)
    message = f"Joined the rows of {len(paths):,} files, in the order {names}."
    return [Note("joined-files", message)] if len(paths) > 1 else []
