"""Polars' threads do not survive a fork, and a child that uses them waits for ever."""

import os

from lowdim._core.errors import InputError

_used_by: set[int] = set()


def refuse_after_fork() -> None:
    """Call before any work with Polars. Raises in the child of a process that has done some."""
    if _used_by - {os.getpid()}:
        raise InputError(
            "This process was forked from one that had already used lowdim, and would hang, as "
            "Polars does not survive a fork. Start workers with "
            'multiprocessing.get_context("spawn"), or with joblib.'
        )
    _used_by.add(os.getpid())
