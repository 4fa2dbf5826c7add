"""How kernels are compiled and cached.

Kernels release the GIL. Those that allocate nothing also go without Numba's reference counting,
whose two atomic operations for each array of each call would cost more than a short row's work.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import parent_process
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache

from .fingerprints import text_fingerprint

_UNCOUNTED: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_INNER: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True}


class _AnnouncedCache(FunctionCache):
    """Tells a person who is waiting, at the first miss, why."""

    announced = False

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        found = super().load_overload(sig, target_context)
        is_watched = (sys.stderr and sys.stderr.isatty()) or "ipykernel" in sys.modules
        if found is None and is_watched and not (parent_process() or self.announced):
            sys.stderr.write("Compiling kernels, on their first use only.\n")
            _AnnouncedCache.announced = True
        return found


def compiled(**options: Any) -> Callable[[Callable], Any]:
    """`njit` with these options, cached until any source that the function can call changes."""

    def decorate(function: Any) -> Any:
        dispatcher = njit(nogil=True, **options)(function)
        with suppress(RuntimeError):  # No folder can be written to, so it runs uncached.
            dispatcher._cache = following_sources(_AnnouncedCache(function), function)
        return dispatcher

    return decorate


def following_sources(cache: Any, function: Callable) -> Any:
    """Numba watches only a function's own file, though it compiles in all that it calls."""
    index, stamp = cache._cache_file, text_fingerprint(function.__module__)
    # The version is checked before the index is unpickled, which fails if a type in it is gone.
    index._version, index._source_stamp = (index._version, stamp), stamp
    return cache


kernel: Any = compiled(**_UNCOUNTED)
"""For a function that allocates nothing."""

inlined: Any = njit(**_INNER, **_UNCOUNTED)
"""For the parts of a kernel, where a call would copy dozens of arrays."""
