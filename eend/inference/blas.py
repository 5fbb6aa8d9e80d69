"""Keep numpy's threads out of the network's way."""

import threading
from contextlib import AbstractContextManager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    """For clustering between runs of the network, since OpenBLAS's threads spin on after a product.

    The limit is the whole process's. Only the main thread sets it, so that it is always restored.
    """
    if threading.current_thread() is not threading.main_thread():
        return nullcontext()
    return _libraries().limit(limits=1, user_api="blas")
