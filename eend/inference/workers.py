"""Work through many recordings on all cores, or through a few with a bar that shows progress."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from tqdm import tqdm

from eend.datadir.recordings import Recording
from eend.errors import InputError
from eend.formats.posteriors import Posteriors

if TYPE_CHECKING:
    from eend.inference.diarizer import Diarizer

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

_BAR = "{desc}: {percentage:3.0f}%|{bar}| {n:.0f}/{total:.0f} min of audio [{elapsed}<{remaining}]"
_COUNTER = "{desc}: {n:.0f} min of audio [{elapsed}]"
_forked_work: Callable[[int], Any]  # in a worker, inherited with the model rather than pickled


def count_cores() -> int:
    """Those that this process may use, within the limit that OMP_NUM_THREADS sets."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(min(cores or 1, int(limit) if limit.isdecimal() else sys.maxsize), 1)


def in_parallel(
    work: Callable[[int], Result], count: int, num_workers: int, *, may_fork: bool
) -> Iterator[Result]:
    """``work(0)``, ``work(1)`` and so on, in order.

    A short recording gives torch's own threads too little to share, so each worker takes whole
    recordings on one core. Processes do not queue for Python's lock, but only Linux forks safely.
    """
    pool: Executor
    if may_fork and sys.platform == "linux":
        context = multiprocessing.get_context("fork")
        pool = ProcessPoolExecutor(num_workers, context, _start_process, (work,))
        work = _do_forked_work
    else:
        pool = ThreadPoolExecutor(num_workers, initializer=_use_one_thread)
    try:
        results = pool.map(work, range(count))
        with tqdm(total=count, unit="file", delay=1, leave=False, disable=None) as bar:
            for result in results:
                bar.clear()
                yield result
                bar.update()
    except BrokenProcessPool as error:
        raise InputError(
            "a worker was killed, perhaps for lack of memory; run again with a lower --nj"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _use_one_thread() -> None:
    from threadpoolctl import threadpool_limits

    threadpool_limits(1, "blas")  # numpy's idle threads would spin on the other workers' cores
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)


def _start_process(work: Callable[[int], Any]) -> None:
    global _forked_work
    _forked_work = work
    _use_one_thread()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the parent reports an interruption
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do_forked_work(index: int) -> Any:
    return _forked_work(index)


class AudioBar(tqdm):
    """Counts minutes of audio on a terminal, once the work has taken a second."""

    def __init__(self, total_s: float | None = None) -> None:
        total, layout = (total_s / 60, _BAR) if total_s else (None, _COUNTER)
        super().__init__(total=total, bar_format=layout, delay=1, leave=False, disable=None)

    def advance(self, seconds: float) -> None:
        self.update(min(seconds / 60, self.total - self.n) if self.total else seconds / 60)


def each_posteriors(
    diarizer: "Diarizer", recordings: Iterable[Recording]
) -> Iterator[Posteriors | None]:
    """None stands for a recording that failed, and has been logged."""
    with AudioBar() as bar:

        def watched(recording: Recording) -> Iterator[np.ndarray]:
            bar.set_description_str(recording.name, refresh=False)
            for block in recording.blocks():
                yield block
                bar.advance(len(block) / diarizer.sample_rate)

        for recording in recordings:
            try:
                posteriors = diarizer.posteriors_of(recording.name, watched(recording))
            except InputError as error:
                posteriors = None
                bar.clear()
                logger.error("%s", error)
            bar.clear()
            yield posteriors
