"""Run fixed blocks of work on threads, so that no result depends on the thread count.

BLAS rounds differently for each thread count, so it is held to one thread while ours run.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any, TypeVar

from lowdim._core.errors import InputError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_thread_count: ContextVar[int | None] = ContextVar("lowdim_threads", default=None)


class _SharedState:
    """The process's pool, and a count of the callers that are holding BLAS to one thread."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.pool = ThreadPoolExecutor(max_workers=256, thread_name_prefix="lowdim")
        self.lock = threading.Lock()
        self.blas_holders = 0
        self.blas_limit: Any = None


_shared = _SharedState()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_shared.reset)


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  SciPy's own BLAS must be loaded to be found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@cache
def _cores() -> int:
    from joblib import cpu_count

    return int(cpu_count())


def thread_count() -> int:
    """The threads that `map_blocks` would use here."""
    return _thread_count.get() or _cores()


@contextmanager
def threads(n_jobs: int | None = None) -> Iterator[None]:
    """Use `n_jobs` threads inside this block, with BLAS held to one.

    None keeps the enclosing count, at first every core. -1 is every core, -2 all but one.
    """
    if n_jobs == 0:
        raise InputError("n_jobs (--jobs) cannot be 0. Give a count, or -1 for every core.")
    if n_jobs is not None and n_jobs < 0:
        n_jobs = max(1, _cores() + 1 + n_jobs)
    with _shared.lock:
        if _shared.blas_holders == 0:
            _shared.blas_limit = _blas().limit(limits=1)
        _shared.blas_holders += 1
    token = _thread_count.set(n_jobs or _thread_count.get())
    try:
        yield
    finally:
        _thread_count.reset(token)
        with _shared.lock:
            _shared.blas_holders -= 1
            if _shared.blas_holders == 0:
                _shared.blas_limit.restore_original_limits()


def row_blocks(n_rows: int, size: int) -> list[slice]:
    """Consecutive slices of `size` rows; the last may be shorter."""
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


def map_blocks(work: Callable[[Item], Outcome], blocks: Sequence[Item]) -> list[Outcome]:
    """`[work(block) for block in blocks]` on several threads. A call from a block uses one.

    Ctrl-C and errors take effect between blocks, so keep each well under a second.
    """
    outcomes: list[Any] = [None] * len(blocks)
    waiting = list(reversed(range(len(blocks))))

    def drain() -> None:
        token = _thread_count.set(1)
        try:
            while True:
                try:
                    position = waiting.pop()
                except IndexError:
                    return
                outcomes[position] = work(blocks[position])
        finally:
            waiting.clear()
            _thread_count.reset(token)

    with threads():
        if len(blocks) == 1:
            return [work(blocks[0])]
        helpers = [_shared.pool.submit(drain) for _ in range(min(thread_count(), len(blocks)) - 1)]
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return outcomes


def map_blocks_beside(
    other: Callable[[], None], work: Callable[[Item], None], blocks: Sequence[Item]
) -> None:
    """Do `work` on the blocks while `other` runs, which may use half of the threads."""
    half = max(1, thread_count() // 2)

    def run_other() -> None:
        with threads(half):
            other()

    jobs: list[Callable[[], None]] = [run_other, *(partial(work, block) for block in blocks)]
    with threads(thread_count() - half + 1):
        map_blocks(lambda job: job(), jobs)
