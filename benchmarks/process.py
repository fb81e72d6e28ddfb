"""Run a contender in a process of its own, and watch its time and memory."""

import subprocess
import tempfile
import time
from contextlib import suppress

import psutil


def measure(command, limit):
    """Seconds and peak bytes, or raise a RuntimeError that says why there are none."""
    with tempfile.TemporaryFile("w+") as log:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=log)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            if time.perf_counter() - start > limit:
                process.terminate()
                process.wait()
                raise RuntimeError(f"stopped after {limit:g} s, at {peak / 1e6:,.0f} MB")
            time.sleep(0.05)
        if process.returncode:
            log.seek(0)
            raise RuntimeError((log.read().strip() or "killed").splitlines()[-1])
        return time.perf_counter() - start, peak
