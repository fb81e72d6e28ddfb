"""Repulsion from a balanced tree that is built and walked on the GPU.

Unlike a mesh, a tree has the same size whatever the map's extent. So the host need not look at the
map between steps, a far outlier costs nothing, and one method serves every dimension.
"""

from lowdim._blocks.cuda import DeviceArray, Kernels, cupy

# A leaf is a warp, whose threads all take the same way through the tree.
_LEAF = 32
_CALLS_PER_BUILD = 8

KERNELS = Kernels(__file__, LEAF=_LEAF)


class CudaTree:
    """With an `opening` of zero no cell is taken whole, and the sum is exact."""

    def __init__(self, n_rows: int, opening: float) -> None:
        cp = cupy()
        self._n_rows, self._opening, self._calls = n_rows, opening, 0
        self._depth = ((n_rows - 1) // _LEAF).bit_length()
        self._order = cp.arange(n_rows, dtype=cp.int32)
        self._points = cp.empty((n_rows, 4), cp.float32)
        self._nodes = tuple(cp.empty((2 << self._depth, 4), cp.float32) for _ in range(3))
        self._potentials = cp.empty(n_rows, cp.float64)

    def __call__(self, positions: DeviceArray, push: DeviceArray) -> DeviceArray:
        """Write the push on each point, and return the normaliser Z, which stays on the GPU."""
        if self._calls % _CALLS_PER_BUILD == 0:
            self._split(positions)
        self._calls += 1
        self._refit(positions)
        tree = self._depth, self._order, self._points, *self._nodes
        KERNELS("repel", self._n_rows, *tree, self._opening, push, self._potentials)
        return self._potentials.sum()

    def _split(self, positions: DeviceArray) -> None:
        """Halve every node of a level along its widest axis, all in one sort."""
        cp = cupy()
        keys = cp.empty(self._n_rows, cp.int64)
        for level in range(self._depth):
            KERNELS("split_keys", self._n_rows, self._span(level), self._order, positions, keys)
            self._order = self._order[cp.argsort(keys)]

    def _refit(self, positions: DeviceArray) -> None:
        """Follow points that have moved, from the leaves up."""
        KERNELS("arrange", self._n_rows, self._order, positions, self._points)
        for level in range(self._depth, -1, -1):
            span = self._span(level)
            n_nodes = -(-self._n_rows // span)
            KERNELS("refit", n_nodes, level, span, self._n_rows, self._points, *self._nodes)

    def _span(self, level: int) -> int:
        """How many points a full node of this level holds."""
        return _LEAF << (self._depth - level)
