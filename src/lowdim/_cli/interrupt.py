"""Stop within a second of Ctrl-C, even while the main thread is deep in a native call."""

import os
import signal
import socket
import sys
import threading
import time
from typing import NoReturn

# Time for the main thread to unwind by itself, which also closes a cluster in good order.
_GRACE_SECONDS = 0.5
_STOPS = (signal.SIGINT, signal.SIGTERM)
_SHOW_CURSOR = b"\r\x1b[2K\x1b[?25h"


def watch_for_interrupt() -> None:
    """Python runs a handler only between the main thread's bytecodes, but it wakes us at once."""
    listener, alarm = socket.socketpair()
    alarm.setblocking(False)
    signal.set_wakeup_fd(alarm.fileno(), warn_on_full_buffer=False)
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    def watch() -> None:
        with listener, alarm:
            while listener.recv(1)[0] not in _STOPS:
                pass
            time.sleep(_GRACE_SECONDS)
            stop_now()

    threading.Thread(target=watch, name="lowdim-interrupt", daemon=True).start()


def stop_now() -> NoReturn:
    """End the process without waiting for its threads."""
    try:
        # Not at the top: Ctrl-C must be handled from the first moment, before any slow import.
        from lowdim._api.staging import abandon_unfinished

        abandon_unfinished()
        os.write(2, (_SHOW_CURSOR if sys.stderr.isatty() else b"") + b"Stopped.\n")
    finally:
        os._exit(130)
