"""A damaged file of any format, or a damaged model, gives an answer or an `InputError`."""

import subprocess
import sys
from pathlib import Path


def test_damage_is_survived_in_bounded_time_and_memory(tmp_path):
    command = [sys.executable, Path(__file__).parents[1] / "damage.py", "20", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, f"{done.stdout.splitlines()[-1:]}\n{done.stderr[-3000:]}"
