"""Threads for kernels that release the GIL."""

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
    if hasattr(_thread, "in_pool"):
        return list(map(function, items))
    n_threads = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    with ThreadPoolExecutor(n_threads, initializer=lambda: setattr(_thread, "in_pool", 1)) as pool:
        return list(pool.map(function, items))


def blocks(count: int, size: int) -> list[tuple[int, int]]:
    """The start and stop of each run of `size` among `count` items."""
    return [(start, min(start + size, count)) for start in range(0, count, size)]
