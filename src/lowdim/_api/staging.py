"""Write results in a hidden folder, and move them into place only when all are whole."""

import os
import secrets
import shutil
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from glob import iglob
from pathlib import Path

from lowdim._core.errors import InputError

_unfinished: set[Path] = set()
_publishing = threading.Lock()
# The folder that this thread last put a result in.
last_published: ContextVar[Path | None] = ContextVar("lowdim_published", default=None)


@contextmanager
def staged(
    folder: Path, names: Sequence[str], *, force: bool, inputs: Iterable[object] = ()
) -> Iterator[Path]:
    """Yield a folder to write `names` in. On success they move to `folder`, in their order.

    What stands in the way is refused now, before any work. A name left unwritten is removed from
    `folder`, as a leftover of the result that is being replaced.
    """
    sources = [path for source in inputs for path in _paths_of(source)]
    for name in names:
        _check_replaceable(folder / name, force, sources)
    staging = _make_staging(folder)
    _unfinished.add(staging)
    try:
        # Others may pass through but not look, so only a cluster's workers can learn this name.
        new = staging / secrets.token_hex(16)
        new.mkdir()
        for path in (staging, new):
            path.chmod(path.stat().st_mode | 0o011)
        yield new
        with _publishing:
            for name in names:
                _check_replaceable(folder / name, force, sources)
            _publish(new, folder, names)
        last_published.set(folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        _unfinished.discard(staging)


def abandon_unfinished() -> None:
    """Remove what is half written and let nothing more be published: the process is ending."""
    _publishing.acquire()
    for staging in list(_unfinished):
        shutil.rmtree(staging, ignore_errors=True)


def _paths_of(source: object) -> list[Path]:
    if not isinstance(source, str | Path):
        return []
    path = Path(source).expanduser()
    # Path.glob takes no absolute pattern.
    matches = [path] if os.path.lexists(path) else iglob(str(path), recursive=True)  # noqa: PTH207
    return [Path(match).resolve() for match in matches]


def _check_replaceable(path: Path, force: bool, sources: list[Path]) -> None:
    if not os.path.lexists(path):
        return
    place = path.resolve()
    if any(source in (place, place.parent) or place in source.parents for source in sources):
        raise InputError(f"{path} is an input of this run, and would be lost. Choose another -o.")
    if path.exists() and not path.is_file() and not _is_folder_of_parts(path):
        raise InputError(f"{path} is in the way, and is not a plain file. Choose another -o.")
    if not force:
        raise InputError(f"{path} already exists. Replace it with --force, or choose another -o.")


def _is_folder_of_parts(path: Path) -> bool:
    entries = list(path.iterdir()) if path.is_dir() else []
    return bool(entries) and all(entry.match("part-*.parquet") for entry in entries)


def _make_staging(folder: Path) -> Path:
    """On the file system of `folder`, so that a rename is atomic; `folder` is not yet made."""
    folder = folder.absolute()
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    try:
        return Path(tempfile.mkdtemp(prefix=".lowdim-", suffix=".partial", dir=nearest))
    except OSError as error:
        raise InputError(
            f"Cannot write in {nearest}: {error.strerror}. Choose another -o."
        ) from error


def _publish(new: Path, folder: Path, names: Sequence[str]) -> None:
    """Move the old files out and the new ones in; if that fails part way, move all back."""
    old = new.with_name("old")
    old.mkdir()
    folder.mkdir(parents=True, exist_ok=True)
    if len(names) == 1 and (new / names[0]).is_file() and not (folder / names[0]).is_dir():
        (new / names[0]).replace(folder / names[0])
        return
    moves = [(folder / name, old / name) for name in reversed(names)]
    moves += [(new / name, folder / name) for name in names]
    moves = [(origin, place) for origin, place in moves if os.path.lexists(origin)]
    try:
        for origin, place in moves:
            origin.rename(place)
    except BaseException:
        for origin, place in reversed(moves):
            if os.path.lexists(place) and not os.path.lexists(origin):
                place.rename(origin)
        raise
