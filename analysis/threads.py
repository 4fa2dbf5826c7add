"""Threads for kernels that release the GIL."""

import functools
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")

_thread = threading.local()


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, in order, on `NUMBA_NUM_THREADS` threads.

    A call from inside another stays on its own thread, since the others are busy already.
    """
    n_threads = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    if n_threads == 1 or hasattr(_thread, "in_pool"):
        return list(map(function, items))
    return list(_pool(os.getpid(), n_threads).map(function, items))


def blocks(count: int, size: int) -> list[tuple[int, int]]:
    """The start and stop of each run of `size` among `count` items."""
    return [(start, min(start + size, count)) for start in range(0, count, size)]


@functools.cache
def _pool(process_id: int, n_threads: int) -> ThreadPoolExecutor:
    """Starting threads takes a tenth of a small RTD. They do not survive a fork, hence the id."""
    return ThreadPoolExecutor(n_threads, initializer=lambda: setattr(_thread, "in_pool", True))
