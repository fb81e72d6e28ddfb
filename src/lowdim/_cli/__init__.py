"""The command line: arguments, progress, messages and exit status."""

import atexit
import gc
import io
import sys

from lowdim._cli.interrupt import stop_now, watch_for_interrupt


def main() -> int:
    """Run the command in `sys.argv`, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Searching the libraries' objects for cycles, as they load and at exit, takes most of a second.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    try:
        watch_for_interrupt()
        from lowdim._cli.app import run

        return run(sys.argv[1:])
    except KeyboardInterrupt:
        stop_now()
