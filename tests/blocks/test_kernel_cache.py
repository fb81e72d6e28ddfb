import errno

import numba
import pytest
from numba.core.caching import IndexDataCacheFile

from lowdim._core.compile import kernel


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


def is_loaded_from_disk():
    """Makes a kernel afresh, as a new process would, and runs it."""

    @kernel
    def triple(number):
        return 3 * number

    assert triple(5) == 15
    return bool(triple.stats.cache_hits)


def zeroed_machine_code(data):
    start = len(data) // 4
    return data[:start] + bytes(256) + data[start + 256 :]


@pytest.mark.parametrize(
    ("ending", "damage"),
    [
        ("nbi", lambda data: b""),
        ("nbc", lambda data: data[: len(data) // 2]),
        ("nbc", zeroed_machine_code),
    ],
)
def test_a_damaged_file_is_compiled_again_and_replaced(tmp_path, ending, damage):
    assert not is_loaded_from_disk()
    [file] = tmp_path.rglob(f"*.{ending}")
    file.write_bytes(damage(file.read_bytes()))
    assert not is_loaded_from_disk()
    assert is_loaded_from_disk()


def test_a_kernel_runs_when_the_disk_is_full(monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", fail)
    assert not is_loaded_from_disk()
