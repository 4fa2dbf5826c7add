"""How the kernels are compiled and threaded."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")

# Kernels allocate nothing, so they go without Numba's reference counting (`_nrt`), which would
# cost two atomic operations for every array of every call, at every spike.
kernel = numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=False)


def thread_count() -> int:
    """All cores, unless the environment variable `NUMBA_NUM_THREADS` says otherwise."""
    return numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


def threaded(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map over threads that end with the call: Numba's own pool would not survive Lava's fork."""
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(work, items))
