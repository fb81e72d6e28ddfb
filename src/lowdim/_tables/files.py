"""A file's bytes, unpacked within limits, and its text."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
# UTF-32 comes first, since its little-endian mark begins with UTF-16's.
_BOMS = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf_32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf_16",
}
# A table has too few words to tell code pages apart: its lone °C or £ would pass for Cyrillic.
# Latin-1 fits any bytes.
_WESTERN = ["cp1252", "latin_1"]


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Turn whatever a format's library raises on a damaged file into one clear message."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    # A panic in a library written in Rust is no Exception.
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        detail = (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
        raise InputError(
            f"It cannot be read as {kind}: it is cut short, damaged or of another kind "
            f"({detail}). Save or download it again."
        ) from error


def shown_name(name: str) -> str:
    """A file's name as text that can be stored, even if its bytes are not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")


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


def as_utf8(
    data: bytes, encoding: str | None, trained: str | None = None
) -> tuple[bytes, str, list[Note]]:
    """Text as UTF-8 without a byte-order mark, and the encoding that it was in.

    The encoding that a model was `trained` with comes before any guess.
    """
    if trained and re.match(r"(?i)u(?:tf)?[-_ ]?(?:16|32)", trained):
        # These decode nearly any bytes, so they are believed only where zero bytes show them.
        encoding, trained = encoding or (trained if b"\0" in data[:100] else None), None
    if encoding in (None, "utf_8") and data.isascii():
        return data, "utf_8", []
    given = encoding or next((name for bom, name in _BOMS.items() if data.startswith(bom)), None)
    for used in [given] if given else filter(None, ["utf_8", trained, *_WESTERN]):
        try:
            text = data.removeprefix(codecs.BOM_UTF8).decode(used)
        except (UnicodeError, LookupError) as error:
            reason = str(error)
            continue
        message = (
            f"The file is not Unicode, so it was read as Western European text ({used}). "
            "If names look wrong, give its encoding, such as cp1251 or shift_jis."
        )
        is_guess = not given and used not in ("utf_8", trained)
        notes = [Note("encoding", message, "--encoding")] if is_guess else []
        return text.removeprefix("\ufeff").encode(), used, notes
    raise InputError(f"It cannot be read as {used} text ({reason}). Give another --encoding.")
