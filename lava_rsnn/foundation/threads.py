"""Threads for kernels that release the GIL."""

import functools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")

_thread = threading.local()


def thread_count() -> int:
    """`NUMBA_NUM_THREADS`, or 1 inside a `thread_map`, where the others are busy already."""
    if getattr(_thread, "in_pool", False):
        return 1
    return numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


@contextmanager
def one_thread() -> Iterator[None]:
    """Within the block, this thread shares out no work."""
    before, _thread.in_pool = getattr(_thread, "in_pool", False), True
    try:
        yield
    finally:
        _thread.in_pool = before


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, in order, on `thread_count` threads."""
    if thread_count() == 1:
        return list(map(function, items))
    return list(_pool(os.getpid(), thread_count()).map(function, items))


def blocks(count: int, size: int) -> list[tuple[int, int]]:
    """The start and stop of each run of `size` among `count` items."""
    return [(start, min(start + size, count)) for start in range(0, count, size)]


@functools.cache
def _pool(process_id: int, n_threads: int) -> ThreadPoolExecutor:
    """Starting threads takes a tenth of a small RTD. They do not survive a fork, hence the id."""
    return ThreadPoolExecutor(n_threads, initializer=lambda: setattr(_thread, "in_pool", True))
