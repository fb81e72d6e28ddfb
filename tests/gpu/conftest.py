import os
import shutil
import sys

import host_cupy
import pytest

from lowdim import InputError
from lowdim._blocks import cuda


@pytest.fixture
def missing():
    """Skip for want of something, or fail if the environment says that it must be there."""

    def give_up(reason, variable="LOWDIM_REQUIRE_CUDA_BUILD"):
        (pytest.fail if os.environ.get(variable) == "1" else pytest.skip)(reason)

    return give_up


@pytest.fixture
def host(monkeypatch, missing):
    """The stand-in, in CuPy's place."""
    if not shutil.which("g++"):
        missing("g++ is needed to build the CUDA kernels for the CPU")
    monkeypatch.setitem(sys.modules, "cupy", host_cupy)
    return host_cupy


@pytest.fixture
def gpu(missing):
    try:
        cuda.require_gpu()
    except InputError as error:
        missing(str(error), "LOWDIM_REQUIRE_GPU")
    return cuda.cupy()


@pytest.fixture(params=["host", "gpu"])
def cp(request):
    """Runs a test on the host build, and on a GPU where there is one."""
    return request.getfixturevalue(request.param)
