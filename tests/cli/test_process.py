"""What only a whole process shows: what it imports, and how it stops."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

# Stuck in one native call that heeds no signal and would last for many minutes.
STUCK_WHILE_WRITING = """
import hashlib, signal, sys
from lowdim._api import folder
from lowdim._cli import main

def stuck(*arguments):
    signal.signal(signal.SIGINT, lambda *_: None)  # In case Ctrl-C comes just before the call.
    print("stuck", flush=True)
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)

folder.write_model = stuck
sys.exit(main())
"""
FORKED_AFTER_A_RUN = """
import multiprocessing, signal, lowdim

def attempt(work):
    signal.alarm(60)  # A child that hangs must not outlive the test.
    try:
        print(work().shape, flush=True)
    except lowdim.InputError as error:
        print(error, flush=True)

X, result = lowdim.read("wine.csv").X, lowdim.reduce("wine.csv", k=2)
for work in (
    lambda: lowdim.read("wine.csv"),
    lambda: lowdim.reduce(X),
    lambda: result.model.transform(X),
    lambda: lowdim.PCA(2).fit_transform(X.repeat(200, axis=0)),
):
    child = multiprocessing.get_context("fork").Process(target=attempt, args=[work])
    child.start()
    child.join()
"""


@pytest.mark.parametrize(
    ("line", "absent"),
    [
        ("reduce --help", "numpy polars scipy sklearn numba plotly rich"),
        ("inspect wine.csv", "scipy sklearn numba plotly pandas"),
        ("reduce wine.csv --no-report", "numba plotly dask"),
    ],
)
def test_a_command_loads_only_what_it_needs(wine, line, absent):
    command = [sys.executable, "-X", "importtime", "-m", "lowdim", *line.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    # A package that `import_module` loads is logged only by its submodules.
    loaded = {entry.rpartition("|")[2].strip().partition(".")[0] for entry in log.splitlines()}
    assert "click" in loaded
    assert not loaded & set(absent.split())


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks safely")
def test_a_forked_child_is_told_the_cure_and_can_still_use_the_estimators(wine):
    command = [sys.executable, "-c", FORKED_AFTER_A_RUN]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    *refusals, shape = run.stdout.splitlines()
    assert ['get_context("spawn")' in line for line in refusals] == [True] * 3
    assert shape == "(35600, 2)"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_ends_a_native_call_and_leaves_nothing(wine):
    command = [sys.executable, "-c", STUCK_WHILE_WRITING, "reduce", "wine.csv", "--quiet"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            assert process.stdout.readline() == "stuck\n"
            assert list(Path().glob(".lowdim-*/*/reduced.csv"))
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1] == "Stopped.\n"
        finally:
            process.kill()
    assert process.returncode == 130
    assert [path.name for path in Path().iterdir()] == ["wine.csv"]
