"""A table in files that can be read a piece at a time, on any machine that sees them."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.table import Table
from lowdim._tables import files, sources
from lowdim._tables.cells import Cells, common_types
from lowdim._tables.formats import catalogue, cell_ranger, parquet
from lowdim._tables.matrices import with_column
from lowdim._tables.names import quoted
from lowdim._tables.options import ReadOptions
from lowdim._tables.parts import FolderKeys, PathName, find_clashes, find_files
from lowdim._tables.pieces.spans import Span, cut_file, estimate_rows
from lowdim._tables.pixels import find_pictures
from lowdim._tables.recipe import Recipe
from lowdim._tables.roles import Expected
from lowdim._tables.rows import Content, differing_columns, first_rows, join, types_of

_USUAL_PACKING = 5


@dataclass(frozen=True)
class Piece:
    """A run of rows, and all that is needed to read it like the others. It pickles."""

    span: Span
    source: str
    first_part: Path | None
    """The first file, if there are several."""
    recipe: Recipe
    like: Content
    """No rows, but the columns and their types."""
    image_shape: tuple[int, ...] | None
    keys: FolderKeys
    first_row: int = 0
    labels: tuple[pl.Series, str] | None = None

    def read(self) -> Table:
        return self.placed(self.recipe.table_of(self.load())[0])

    def load(self) -> Content:
        """The rows, in the types of `like` or in wider ones if they need them."""
        like, path = self.like, self.span.path
        with sources.naming(self.source), sources.naming(self.first_part and path.name):
            content = self.span.load(like.text_columns if isinstance(like, Cells) else ())
            content = self.recipe.widened(self.keys.added_to(content, path))
            if self.first_part in (None, path) and (odd := differing_columns(like, content)):
                raise InputError(
                    f"Near row {self.span.start + 1:,}, vectors are missing or change their length "
                    f"({quoted(odd, 3)}), so it cannot be read in pieces. Give them one length."
                )
            sources.require_same_columns(like, content, self.first_part or path)
        if isinstance(content, Cells) and isinstance(like, Cells):
            content = replace(
                content,
                unnamed=like.unnamed,
                row_names=like.row_names,
                categories=like.categories | content.categories,
                clashes=like.clashes,
            )
            return content.cast(common_types(like, content))
        return content if types_of(content) == types_of(like) else join([like, content])

    def placed(self, table: Table) -> Table:
        positions = self.first_row + np.arange(table.X.shape[0])
        table = replace(
            table, source=self.source, image_shape=self.image_shape, positions=positions
        )
        return table if self.labels is None else with_column(table, *self.labels)


@dataclass(frozen=True)
class Partitions:
    """Files that can be cut into pieces, and a guess from their first rows at how to read them."""

    paths: list[Path]
    options: ReadOptions
    first: Piece
    head: Table
    """The first rows, by that guess and without `--labels`."""
    rows: int
    """Estimated, for text."""


def open_partitions(
    source: object, options: ReadOptions, expected: Expected | None = None
) -> Partitions | None:
    """For CSV, Parquet or NPY files; None for other input and for --transpose or --pivot.

    `expected` is as for `read_table`. `options.sample` is not applied.
    """
    if not sources.is_path(source) or options.reshapes or _is_10x(source):
        return None
    recipe = Recipe(replace(options, labels=None), expected)
    with sources.naming(source):
        paths = [path.absolute() for path in find_files(source)]
        keys = FolderKeys.find(source, paths)
        first_part, rows, top = paths[0] if paths[1:] else None, 0, None
        for path in paths:
            with sources.naming(first_part and path.name):
                if (count := estimate_rows(path)) is None:
                    return None
                if count and top is None:
                    span = cut_file(path, options, expected or Expected(), head=True)[0]
                    top = recipe.widened(keys.added_to(span.load(), path))
            rows += count
        if top is None:
            return None
        if isinstance(top, Cells) and paths[1:] and all(map(_is_parquet, paths)):
            with files.parsing("a Parquet file"):
                scans = [(path, parquet.scan_parquet(path)) for path in paths]
                top = replace(top, clashes=find_clashes(scans, options.na))
        recipe = recipe.revised(top, recipe.examine(top)[0], guess=True)
        head = replace(find_pictures(recipe.table_of(top)[0]), source=str(source))
    first = Piece(span, str(source), first_part, recipe, first_rows(top, 0), head.image_shape, keys)
    return Partitions(paths, options, first, head, rows)


def estimate_bytes(source: object) -> int:
    """Roughly what files would take in memory, from their sizes alone; 0 for other input."""
    if not sources.is_path(source):
        return 0
    with sources.naming(source):
        paths = Path(source).expanduser().iterdir() if _is_10x(source) else find_files(source)
        return sum(_file_bytes(path) for path in paths if path.is_file())


def _is_10x(source: PathName) -> bool:
    return cell_ranger.is_10x_folder(Path(source).expanduser())


def _is_parquet(path: Path) -> bool:
    return bool(catalogue.PARQUET.fits(files.first_bytes(path)))


def _file_bytes(path: Path) -> int:
    start, size = files.first_bytes(path), path.stat().st_size
    if catalogue.PARQUET.fits(start):
        rows, columns = parquet.parquet_shape(path)
        return max(size, 4 * rows * columns)
    return size * _USUAL_PACKING if files.is_packed(start) or start.startswith(b"PK") else size
