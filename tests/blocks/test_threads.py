import threading

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from lowdim._blocks.runner import ThreadRunner
from lowdim._blocks.threads import map_blocks, row_blocks, thread_count, threads


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_blocks_run_side_by_side_and_come_back_in_order():
    meeting = threading.Barrier(3, timeout=30)
    with threads(3):
        assert map_blocks(lambda n: (meeting.wait(), n)[1], range(9)) == list(range(9))


def test_a_nested_call_stays_on_its_thread():
    with threads(4):
        assert map_blocks(lambda _: thread_count(), range(4)) == [1] * 4
        assert thread_count() == 4


def test_an_error_stops_the_blocks_that_wait():
    started = []

    def work(n):
        started.append(n)
        raise ZeroDivisionError

    with threads(2), pytest.raises(ZeroDivisionError):
        map_blocks(work, range(1000))
    assert len(started) <= 2


def test_blas_is_held_to_one_thread_and_then_given_back():
    map_blocks(abs, [1])
    # The suite runs with one BLAS thread, from which holding would change nothing.
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        with threads():
            with threads():
                pass
            assert blas_threads() == {1}
        assert blas_threads() == before


def test_row_blocks_cover_every_row_once():
    assert row_blocks(5, 2) == [slice(0, 2), slice(2, 4), slice(4, 5)]


@pytest.mark.parametrize("count, inside", [(2, [1] * 4 + [2]), (16, [4] * 4 + [16])])
def test_spare_threads_serve_inside_the_pieces(count, inside):
    with threads(count):
        assert (
            list(ThreadRunner().each(lambda _: thread_count(), range(5), lambda _: None)) == inside
        )
