"""A file's bytes, unpacked within limits, and its text."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._tables.limits import check_memory, check_unpacked

_UNPACKERS: dict[tuple[bytes, ...], Callable[[IO[bytes]], Any]] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d1AY" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ\x00",): lzma.open,
}
_CHUNK_BYTES = 2**24
# With Cyrillic or Japanese code pages on offer, a table's lone °C or £ is often taken for them.
# Latin-1 fits any bytes.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Turn whatever a format's library raises on a damaged file into one clear message."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        detail = (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
        raise InputError(
            f"It cannot be read as {kind}: it is cut short, damaged or of another kind "
            f"({detail}). Save or download it again."
        ) from error


def first_bytes(path: Path, count: int = 64) -> bytes:
    with path.open("rb") as file:
        return file.read(count)


def is_packed(start: bytes) -> bool:
    return any(start.startswith(magic) for magic in _UNPACKERS)


def read_bytes(path: Path) -> bytes:
    check_memory(path.stat().st_size, "Its bytes")
    return unpack(path.read_bytes())


def unpack(data: bytes) -> bytes:
    """The content of gzip, bzip2 or xz data; other data as it is."""
    opener = next((_UNPACKERS[magic] for magic in _UNPACKERS if data.startswith(magic)), None)
    if opener is None:
        return data
    packed, unpacked = io.BytesIO(data), io.BytesIO()
    with parsing("a compressed file"), opener(packed) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            unpacked.write(chunk)
            check_unpacked(unpacked.tell(), packed.tell())
            check_memory(2 * unpacked.tell(), "Its unpacked bytes")
    return unpacked.getvalue()


def open_archive(data: bytes) -> zipfile.ZipFile:
    with parsing("a zip archive, NPZ file or workbook"):
        archive = zipfile.ZipFile(io.BytesIO(data))
    size = sum(member.file_size for member in archive.infolist())
    check_unpacked(size, len(data))
    check_memory(size, "Its unpacked bytes")
    return archive


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str, list[Note]]:
    """Text as UTF-8 without a byte-order mark, and the encoding that it was in."""
    if encoding in (None, "utf_8") and data.isascii():
        return data, "utf_8", []
    used = encoding or _detect_encoding(data)
    try:
        text = data.decode(used)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"It cannot be read as {used} text ({error}). Give another --encoding."
        ) from error
    message = (
        f"The file is not Unicode, so it was read as Western European text ({used}). "
        "If names look wrong, give its encoding, such as cp1251 or shift_jis."
    )
    guessed = encoding is None and not used.startswith("utf")
    notes = [Note("encoding", message, "--encoding")] if guessed else []
    return text.removeprefix("\ufeff").encode(), used, notes


def fits_encoding(data: bytes, encoding: str) -> bool:
    with suppress(InputError):
        return bool(as_utf8(data, encoding))
    return False


def _detect_encoding(data: bytes) -> str:
    from charset_normalizer import from_bytes

    # A table has too few words to be judged as prose, so no chunk of it is: the first encoding
    # that fits every byte is taken.
    matches = from_bytes(
        data, cp_isolation=_ENCODINGS, steps=1, chunk_size=0, preemptive_behaviour=False
    )
    return matches[0].encoding
