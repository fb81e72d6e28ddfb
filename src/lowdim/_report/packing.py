"""Arrays and lists as compressed text, which assets/unpack.js reads back."""

import base64
import json
import zlib
from typing import Any

import numpy as np

from lowdim._core.types import Array

# Bytes compressed in one call, between which Ctrl-C can act.
_STEP = 1 << 22


class Packer:
    """Collects the page's bulky data, which stays out of its JSON so that it opens at once."""

    def __init__(self) -> None:
        self.packs: list[str] = []

    def array(self, values: Array) -> dict[str, Any]:
        """Store the array, and return the reference to it."""
        return {**self._store(deflate(values)), "type": values.dtype.name}

    def texts(self, texts: list[str]) -> dict[str, Any]:
        return {**self._store(zlib.compress(json.dumps(texts).encode(), 1)), "type": "json"}

    @property
    def size(self) -> int:
        return sum(map(len, self.packs))

    def _store(self, compressed: bytes) -> dict[str, Any]:
        self.packs.append(base64.b64encode(compressed).decode())
        return {"pack": len(self.packs) - 1}


def deflate(values: Array) -> bytes:
    # Looking only for runs is several times quicker than the default, and as small on numbers.
    compressor = zlib.compressobj(1, strategy=zlib.Z_RLE)
    cells = np.ascontiguousarray(values).reshape(-1).view(np.uint8)
    parts = [compressor.compress(cells[at : at + _STEP].data) for at in range(0, len(cells), _STEP)]
    return b"".join([*parts, compressor.flush()])
