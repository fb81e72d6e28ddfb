"""Run pieces of work on a Dask cluster. Dask repeats whatever a lost worker had done."""

import asyncio
import logging
import sys
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from lowdim._blocks.runner import Advance, Runner, ThreadRunner, merge_tree
from lowdim._blocks.threads import thread_count, threads
from lowdim._core.errors import InputError, import_extra

Outcome = TypeVar("Outcome")

_CONNECT_SECONDS = 4
_SECONDS_WITHOUT_WORKERS = 20
_POLL_SECONDS = 0.25


@contextmanager
def open_runner(scheduler: str | None) -> Iterator[Runner]:
    """Threads for None, a cluster on this machine for "local", or the one at this address."""
    if scheduler is None:
        yield ThreadRunner()
        return
    distributed = import_extra("distributed", extra="dask", purpose="--scheduler")
    import dask

    with ExitStack() as stack:
        # A t-SNE model is large, and is sent with the tasks so that no lost worker can lose it.
        stack.enter_context(
            dask.config.set({"distributed.admin.large-graph-warning-threshold": 2**62})
        )
        for logger in ("distributed", "distributed.client"):
            stack.enter_context(_silenced(logger))
        if scheduler == "local":
            scheduler = stack.enter_context(_local_cluster(distributed)).scheduler_address
        else:
            _check_reachable(distributed, scheduler)
        client = stack.enter_context(distributed.Client(scheduler, set_as_default=False))
        try:
            _check_python(client)
            _check_versions(client)
            yield ClusterRunner(client)
        except distributed.KilledWorker as error:
            raise InputError(
                "Workers died again and again on the same piece of the input, most likely for "
                "want of memory. Give each worker more, or fewer threads."
            ) from error
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise InputError(
                f"Lost the scheduler at {scheduler}. Restart it and run again."
            ) from error


class ClusterRunner:
    is_remote = True

    def __init__(self, client: Any) -> None:
        self._client = client

    def each(
        self, work: Callable[[Any], Outcome], pieces: Sequence[Any], advance: Advance
    ) -> Iterator[Outcome]:
        shared, started = self._share(work), deque[Any]()
        for done in range(len(pieces)):
            # Only a few pieces run ahead, so outcomes that wait their turn cannot pile up.
            ahead = 4 * max(1, sum(self._client.nthreads().values()))
            started += [
                self._start(shared, piece) for piece in pieces[done + len(started) : done + ahead]
            ]
            yield self._wait(started.popleft(), lambda: None)
            advance((done + 1) / len(pieces))

    def merged(
        self,
        work: Callable[[Any], Outcome],
        pieces: Sequence[Any],
        merge: Callable[[Outcome, Outcome], Outcome],
        advance: Advance,
    ) -> Outcome:
        from dask import delayed

        # One graph lets Dask merge early and free the parts; tiny tasks report each piece done.
        shared = self._share(work)
        parts = [delayed(_run)(shared, delayed(piece, traverse=False)) for piece in pieces]
        whole, *marks = self._client.compute(
            [merge_tree(parts, delayed(merge)), *map(delayed(id), parts)]
        )
        outcome: Outcome = self._wait(
            whole, lambda: advance(sum(mark.done() for mark in marks) / len(marks))
        )
        return outcome

    def _share(self, work: Callable[[Any], Any]) -> Any:
        """Send `work`, which may hold a model, to the cluster once and not with every piece."""
        return self._client.submit(lambda: work, key=f"lowdim-work-{uuid.uuid4().hex}")

    def _start(self, shared: Any, piece: Any) -> Any:
        return self._client.submit(_run, shared, piece, pure=False)

    def _wait(self, future: Any, on_poll: Callable[[], None]) -> Any:
        last_worker = time.monotonic()
        while True:
            try:
                future.exception(timeout=_POLL_SECONDS)
            except TimeoutError:
                on_poll()
            else:
                return future.result()
            if self._client.status != "running" or self._client.nthreads():
                last_worker = time.monotonic()
            elif time.monotonic() - last_worker > _SECONDS_WITHOUT_WORKERS:
                address = self._client.scheduler.address
                raise InputError(
                    f"The scheduler at {address} has had no workers for "
                    f"{_SECONDS_WITHOUT_WORKERS} seconds. Start some with: dask worker {address}"
                )


def _run(work: Callable[[Any], Outcome], piece: Any) -> Outcome:
    """Dask runs one task on each of a worker's threads, so a task starts none of its own."""
    with threads(1):
        return work(piece)


def _local_cluster(distributed: Any) -> Any:
    # Ctrl-C reaches every process. The workers end with this one, and need not each say so.
    sys.warnoptions.append("ignore:resource_tracker")
    return distributed.LocalCluster(
        n_workers=thread_count(),
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        silence_logs=logging.CRITICAL,
        preload=["import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"],
    )


def _check_reachable(distributed: Any, address: str) -> None:
    """A client would wait for ever on a port that accepts but never answers."""

    async def greet() -> None:
        security = distributed.Security().get_connection_args("client")
        async with distributed.rpc(address, connection_args=security) as scheduler:
            await asyncio.wait_for(scheduler.identity(), _CONNECT_SECONDS)

    try:
        # On another thread, as a notebook's own already runs an event loop.
        with ThreadPoolExecutor(1) as pool:
            pool.submit(asyncio.run, greet()).result()
    except (OSError, ValueError) as error:
        cause = str(error).rstrip(".") or f"no answer in {_CONNECT_SECONDS} seconds"
        raise InputError(
            f"Cannot reach a Dask scheduler at {address} ({cause}). Give the address that "
            "`dask scheduler` printed, such as tcp://host:8786, or use --scheduler local."
        ) from error


def _check_python(client: Any) -> None:
    """Functions travel as bytecode, which another Python cannot run. Dask's report needs none."""
    report = client.get_versions()
    ours = report["client"]["host"]["python"].split(".")[:2]
    for place, found in {"the scheduler": report["scheduler"], **report["workers"]}.items():
        if (theirs := found["host"]["python"].split(".")[:2]) != ours:
            raise InputError(
                f"Python is at version {'.'.join(ours)} here, and at {'.'.join(theirs)} on "
                f"{place}. Use the same Python here, on the scheduler and on every worker."
            )


def _check_versions(client: Any) -> None:
    def installed() -> str:  # Sent by value, so it runs where lowdim is missing too.
        from importlib import import_module, util

        return import_module("lowdim").__version__ if util.find_spec("lowdim") else "none"

    found = {"the scheduler": client.run_on_scheduler(installed), **client.run(installed)}
    for place, version in found.items():
        if version != installed():
            raise InputError(
                f"lowdim is at version {installed()} here, and at {version} on {place}. "
                "Install the same version on the scheduler and on every worker."
            )


@contextmanager
def _silenced(name: str) -> Iterator[None]:
    """Dask logs a traceback for each failure that it also raises."""
    logger = logging.getLogger(name)
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)
