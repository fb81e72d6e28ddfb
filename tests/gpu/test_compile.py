"""The kernels compile for a real GPU with NVRTC, the compiler that CuPy uses."""

import ctypes
from importlib import import_module, metadata
from pathlib import Path

import pytest
from host_cupy.kernels import signatures

import lowdim

PACKAGE = Path(lowdim.__file__).parent
MODULES = sorted(
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts) for path in PACKAGE.rglob("*.cu")
)


@pytest.fixture
def nvrtc(missing):
    try:
        files = metadata.files("nvidia-cuda-nvrtc-cu12")
    except metadata.PackageNotFoundError:
        missing("NVRTC is needed; on Linux it comes with the dev extra")
    # NVRTC looks for its built-ins by name, so they have to be loaded first.
    _, library = (
        ctypes.CDLL(str(next(file.locate() for file in files if file.name.startswith(name))))
        for name in ("libnvrtc-builtins.so", "libnvrtc.so")
    )
    return library


def compile_for_h100(nvrtc, source):
    """The machine code, and what the compiler said."""
    program = ctypes.c_void_p()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"kernels.cu", 0, None, None)
    nvrtc.nvrtcCompileProgram(program, 1, (ctypes.c_char_p * 1)(b"--gpu-architecture=sm_90"))

    def fetch(what):
        size = ctypes.c_size_t()
        getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{what}")(program, buffer)
        return buffer

    return fetch("CUBIN").raw, fetch("ProgramLog").value.decode()


@pytest.mark.parametrize("module", MODULES)
def test_kernels_compile_without_warnings(nvrtc, module):
    source = import_module(f"lowdim.{module}").KERNELS.source
    machine_code, log = compile_for_h100(nvrtc, source)
    assert log == ""
    assert machine_code.startswith(b"\x7fELF")
    assert all(f".text.{name}\0".encode() in machine_code for name in signatures(source))
