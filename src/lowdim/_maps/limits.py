"""How many neighbours a map may search for and keep, and how many steps it may take."""

from lowdim._blocks.memory import memory_limit
from lowdim._core.errors import InputError

# As many as clustering needs.
NEAREST_KEPT = 15

# Far beyond any use. The schedule of many more would not fit in memory.
MOST_STEPS = 10_000_000


def refuse_beyond_memory(n_rows: int, n_neighbors: int, bytes_each: int, cure: str) -> None:
    """`bytes_each` is the fit's peak for one neighbour, and `cure` how to ask for fewer."""
    needed, memory = bytes_each * n_rows * n_neighbors, memory_limit()
    if needed > memory:
        raise InputError(
            f"{n_neighbors:,} neighbours for each of {n_rows:,} rows need about "
            f"{needed / 1e9:,.0f} GB, and there are {memory / 1e9:,.0f} GB. {cure}, or fit on a "
            "sample of the rows and transform the rest."
        )
