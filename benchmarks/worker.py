"""The inside of a timed process. Loading and warming up are over before any clock starts."""

import json
import os
import re
import sys
import time
from pathlib import Path


def arguments():
    return json.loads(sys.argv[1])


def serve(work, warm_up=None, **facts):
    """Time ``work``, which returns its seconds of audio, once for each line of standard input."""
    with os.fdopen(int(os.environ["BENCH_REPLY_FD"]), "w", buffering=1) as replies:
        started_s = time.perf_counter()
        (warm_up or work)()
        print(json.dumps(facts | {"warm_up_s": time.perf_counter() - started_s}), file=replies)
        for _ in sys.stdin:
            started_s = time.perf_counter()
            audio_s = work()
            seconds = time.perf_counter() - started_s
            print(json.dumps([seconds / audio_s, _peak_bytes()]), file=replies)


def _peak_bytes():
    """Of the GPU if the process uses one, and otherwise of the host."""
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        return torch.cuda.max_memory_allocated()
    peak_kb = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(peak_kb[1]) * 1024 if peak_kb else 0  # some sandboxes do not count it
