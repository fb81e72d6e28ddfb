"""How long a user waits for everyday commands, as whole processes.

python benchmarks/waiting.py [--lowdim PATH_OF_THE_COMMAND]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.datasets import load_breast_cancer

REPEATS = 3
DIGITS = "reduce sample:digits -m tsne --force"
COMMANDS = [
    "--help",
    "inspect small.csv",
    "reduce small.csv --force",
    DIGITS,
    "compare sample:cancer --force",
]


def seconds(program, command, folder):
    """The kernels' cache is in `folder` too, so the first t-SNE there compiles them."""
    environment = {**os.environ, "NUMBA_CACHE_DIR": folder}
    start = time.perf_counter()
    subprocess.run(
        [program, *command.split()], cwd=folder, env=environment, check=True, capture_output=True
    )
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--lowdim", type=Path, default=Path(sys.executable).with_name("lowdim"))
    program = parser.parse_args().lowdim.absolute()
    cancer = load_breast_cancer()
    print("| Command | Seconds |\n| --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        header = ",".join(cancer.feature_names)
        np.savetxt(Path(folder, "small.csv"), cancer.data, "%g", ",", header=header, comments="")
        print(f"| `lowdim {DIGITS}`, compiling | {seconds(program, DIGITS, folder):.2f} |")
        for command in COMMANDS:
            typical = statistics.median(seconds(program, command, folder) for _ in range(REPEATS))
            print(f"| `lowdim {command}` | {typical:.2f} |", flush=True)


if __name__ == "__main__":
    main()
