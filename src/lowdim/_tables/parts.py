"""A table that is kept in several files: which they are, and what they say together."""

import glob
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._tables.cells import Cells
from lowdim._tables.files import shown_name
from lowdim._tables.formats import images, unread
from lowdim._tables.names import quoted, tidy
from lowdim._tables.numbers import read_text_columns
from lowdim._tables.rows import Content

# A folder's tables are its files of the first of these ranks that it has. Beside others, a text
# file is a read-me and a JSON file is metadata. Hugging Face keeps cache-*.arrow with its data.
_TABLE_NAMES = [
    re.compile(
        rf"(?i)(?!cache-\w+\.arrow|(?:readme|licen[cs]e)\.txt).*\.({suffixes})(\.(gz|bz2|xz))?"
    )
    for suffixes in (
        "csv|tsv|parquet|pq|npy|dat|data|xlsx|xls|ods|arff",
        "arrow|arrows|feather|jsonl|ndjson|svm|libsvm|mat|sav|zsav|dta|h5ad",
        "txt",
        "json",
    )
]
PathName = str | os.PathLike[str]
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def find_files(source: PathName) -> list[Path]:
    """The file itself, or a folder's or a glob's tables or pictures, with part2 before part10."""
    path = Path(source).expanduser()
    if path.is_dir():
        unread.refuse_folders([path])
        visible = _visible_files(path)
        by_rank = ([p for p in visible if name.fullmatch(p.name)] for name in _TABLE_NAMES)
        pictures = [found for found in visible if images.is_image(found)]
        # Each picture may have a JSON file of annotations beside it.
        tables = [p for p in next(filter(None, by_rank), []) if not pictures or p.suffix != ".json"]
        if not (paths := max(tables, pictures, key=len)):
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
    unread.refuse_folders({_table_folder(found) for found in paths if found.suffix == ".parquet"})
    return sorted(paths, key=lambda p: re.sub("[0-9]+", lambda n: n[0].zfill(20), str(p)))


def _visible_files(folder: Path) -> list[Path]:
    inside = (found for found in folder.rglob("*") if found.is_file())
    return [p for p in inside if not any(n[0] in "._" for n in p.relative_to(folder).parts)]


def is_table_name(path: Path) -> bool:
    return any(name.fullmatch(path.name) for name in _TABLE_NAMES)


def passed_over_notes(paths: Sequence[Path], sizes: Mapping[Path, int]) -> tuple[Note, ...]:
    """If the `paths` that were read are the lesser part of a folder's or an archive's tables.

    A summary in CSV outranks the data in JSON Lines beside it.
    """
    others = sorted(filter(is_table_name, sizes.keys() - paths))
    if sum(sizes[path] for path in others) <= sum(sizes[path] for path in paths):
        return ()
    read, left = (quoted([shown_name(p.name) for p in some], 3) for some in (paths, others))
    message = (
        f"Read {read}, but not {left}, though most of the bytes are there. "
        "To read those, give a file or a glob."
    )
    return (Note("other-files", message),)


def _table_folder(part: Path) -> Path:
    """The folder above a part's partitions."""
    return next(folder for folder in part.absolute().parents if "=" not in folder.name)


@dataclass(frozen=True)
class FolderKeys:
    """The columns that Hive's layout keeps in folder names, such as `year=2024`."""

    depth: int
    """How many parts the path that the user gave has. Only the folders below it count."""
    names: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    """On the folder as a whole."""

    @classmethod
    def find(cls, source: PathName, paths: Sequence[Path]) -> "FolderKeys":
        """The keys that every file has."""
        named = Path(source).expanduser().absolute()
        keys = cls(len(next(place for place in (named, *named.parents) if place.exists()).parts))
        found = [keys._values(path) for path in paths]
        names = tuple(n for n in found[0] if all(n in one for one in found))
        if not named.is_dir():
            return replace(keys, names=names)
        sizes = {path: path.stat().st_size for path in _visible_files(named)}
        notes = passed_over_notes([path.absolute() for path in paths], sizes)
        return replace(keys, names=names, notes=notes)

    def added_to(self, content: Content, path: Path) -> Content:
        """As categories, unless the file holds them itself."""
        content = replace(content, notes=[*content.notes, *self.notes])
        if not self.names or not isinstance(content, Cells) or not content.has_header:
            return content
        if not (added := [name for name in self.names if name not in content.frame]):
            return content
        values = self._values(path)
        columns = [pl.lit(values[name], dtype=pl.String).alias(name) for name in added]
        message = f"Took {quoted(added)} from the names of the folders, as categories."
        return replace(
            content,
            frame=content.frame.with_columns(columns),
            categories=content.categories.union(added),
            notes=[*content.notes, Note("partition-keys", message)],
        )

    def _values(self, path: Path) -> dict[str, str | None]:
        pairs = (
            shown_name(name).split("=", 1) for name in path.absolute().parent.parts[self.depth :]
        )
        texts = {tidy(unquote(pair[0])): unquote(pair[1]) for pair in pairs if pair[0] and pair[1:]}
        return {name: None if text == _HIVE_NULL else text for name, text in texts.items()}


def find_clashes(parts: Sequence[tuple[Path, pl.LazyFrame]], na: Sequence[str]) -> dict[str, str]:
    """`Cells.clashes` among files that declare their types."""
    schemas = [frame.collect_schema() for _, frame in parts]
    numeric = {name for schema in schemas for name, dtype in schema.items() if dtype.is_numeric()}
    clashes: dict[str, str] = {}
    for (path, frame), schema in zip(parts, schemas, strict=True):
        for name, dtype in schema.items():
            is_text = dtype in (pl.String, pl.Categorical, pl.Enum)
            if not is_text or name not in numeric or tidy(name) in clashes:
                continue
            texts = frame.select(pl.col(name).cast(pl.String).unique(maintain_order=True)).collect()
            words = texts[name].filter(read_text_columns(texts, na, {})[name].is_word)
            if len(words):
                clashes[tidy(name)] = (
                    f"{path.name}: Column {tidy(name)!r} holds words such as "
                    f"{quoted(words[:3].to_list())}, but other files store numbers in it. Correct "
                    "that file, give --na for words that mean missing, or --drop the column."
                )
    return clashes
