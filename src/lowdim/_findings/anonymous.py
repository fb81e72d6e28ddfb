"""Which columns are numbered coordinates, as an embedding's are, and not items, genes or years."""

import re
from collections import defaultdict

import numpy as np

from lowdim._core.matrices import dense
from lowdim._core.sampling import sample_rows
from lowdim._core.table import Table

_NUMBERED = re.compile(r"(?P<stem>.*?)[\W_]*(?P<number>\d{1,9})\]?")
_COORDINATE = re.compile(r"(^|[\W_])(emb(ed(dings?)?)?|latent|vec(tor)?|pixel|px)$", re.IGNORECASE)
_BLAND = re.compile(
    r"(^|[\W_])(|[cdefhvxz]|col(umn)?|dim(ension)?|feat(ure)?|var|pc|svd|unit)$", re.IGNORECASE
)
_FEWEST_BLAND, _FEWEST_EMBEDDED, _FEWEST_UNSIGNED = 16, 32, 256
_EXAMINED_ROWS = 200


def anonymous_columns(table: Table) -> set[str]:
    """The features whose names would tell a reader nothing."""
    families = defaultdict(list)
    for position, name in enumerate(table.features):
        if match := _NUMBERED.fullmatch(name):
            families[match["stem"]].append((int(match["number"]), position))
    anonymous: set[str] = set()
    for stem, members in families.items():
        numbers, positions = zip(*members, strict=True)
        is_counted = len(members) >= _FEWEST_BLAND and min(numbers) <= 2
        if _COORDINATE.search(stem) or (
            is_counted and (_BLAND.search(stem) or _is_embedding(table, list(positions)))
        ):
            anonymous.update(table.features[position] for position in positions)
    return anonymous


def _is_embedding(table: Table, columns: list[int]) -> bool:
    """Many fractions of either sign, or very many of one size, as a rectified layer gives."""
    if len(columns) < _FEWEST_EMBEDDED:
        return False
    rows = sample_rows(table.X.shape[0], _EXAMINED_ROWS)
    cells = np.nan_to_num(dense(table.X[rows][:, columns]))
    if (cells == cells.round()).all():
        return False
    low, high = np.quantile(cells.std(axis=0), [0.1, 0.9])
    is_signed = (cells < 0).any(axis=0).mean() > 0.5
    return bool(is_signed or (len(columns) >= _FEWEST_UNSIGNED and high < 2 * low))
