"""Which columns are numbered coordinates, as an embedding's are, and not items, genes or years."""

import re
from collections import Counter, defaultdict

import numpy as np
from scipy import sparse

from lowdim._core.matrices import dense
from lowdim._core.sampling import sample_rows
from lowdim._core.table import Table

_NUMBERED = re.compile(r"(?P<stem>.*?)[\W_]*(?P<number>\d{1,9})\]?")
_COORDINATE = re.compile(r"(^|[\W_])(emb(ed(dings?)?)?|latent|vec(tor)?|pixel|px)$", re.IGNORECASE)
_BLAND = re.compile(
    r"(^|[\W_])(|[cdefhvxz]|col(umn)?|dim(ension)?|feat(ure)?|var|pc|svd|unit)$", re.IGNORECASE
)
_FEWEST_BLAND, _FEWEST_EMBEDDED, _FEWEST_UNSIGNED = 16, 32, 256
_FEWEST_NUMBERED, _NEARLY_ALL = 8, 0.9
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


def is_numbered(table: Table) -> bool:
    """Whether nearly all features have one name between them, as in `dim_1`, `dim_2`, …"""
    most = max(Counter(re.sub(r"\d+", "", name) for name in table.features).values(), default=0)
    return most >= max(_FEWEST_NUMBERED, _NEARLY_ALL * len(table.features))


def is_anonymous(table: Table) -> bool:
    """Whether no column can name a cluster: pixels, or many numbered columns of either sign.

    This is stricter than `anonymous_columns`, as "high col7" still marks a cluster of counts.
    """
    is_wide = len(table.features) >= _FEWEST_EMBEDDED and not sparse.issparse(table.X)
    signed = is_wide and (table.X[:_EXAMINED_ROWS] < 0).any(axis=0).mean() > 0.5
    return bool(table.image_shape or (signed and is_numbered(table)))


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
