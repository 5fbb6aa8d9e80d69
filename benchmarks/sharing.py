"""Let runs that were started together prepare at the same time, yet each be timed alone.

Whoever is preparing holds a shared lock on FOLDER/busy, as `flock --shared` does from a shell.
"""

import fcntl
import sys
import time
from contextlib import contextmanager, suppress

_MOST_WAIT_S = 170  # from the start of the run, so that one that hangs does not block the rest


class Sharing:
    """Without a folder, the run has the machine to itself and waits for nobody."""

    def __init__(self, folder):
        self._folder, self._until_s = folder, time.monotonic() + _MOST_WAIT_S
        if folder:
            self._busy = (folder / "busy").open("a")
            fcntl.flock(self._busy, fcntl.LOCK_SH)

    @contextmanager
    def quiet(self):
        """Wait until no other run is preparing or being timed."""
        if not self._folder:
            yield
            return
        fcntl.flock(self._busy, fcntl.LOCK_UN)
        print("ready; waiting for the other runs", file=sys.stderr)
        with (self._folder / "timed").open("a") as timed:
            fcntl.flock(timed, fcntl.LOCK_EX)
            self._wait_for_preparations()
            yield
            fcntl.flock(self._busy, fcntl.LOCK_SH)

    def _wait_for_preparations(self):
        while True:
            with suppress(BlockingIOError):
                return fcntl.flock(self._busy, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if time.monotonic() > self._until_s:
                return print("WARNING: timing while another run is still busy", file=sys.stderr)
            time.sleep(0.1)
