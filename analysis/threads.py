"""Threads for kernels that release the GIL."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, in order, on `NUMBA_NUM_THREADS` threads."""
    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:  # type: ignore[attr-defined]
        return list(pool.map(function, items))


def blocks(count: int, size: int) -> list[tuple[int, int]]:
    """The start and stop of each run of `size` among `count` items."""
    return [(start, min(start + size, count)) for start in range(0, count, size)]
