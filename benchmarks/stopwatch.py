"""Usage: stopwatch.py REPORT COMMAND...    Writes the command's seconds and peak bytes.

Linux counts a parent's memory in its child's peak, so commands start from this small process.
"""

import os
import sys
import time

started_s = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
seconds = time.perf_counter() - started_s
with open(sys.argv[1], "w") as report:
    print(seconds, usage.ru_maxrss * 1024, file=report)
sys.exit(os.waitstatus_to_exitcode(status))
