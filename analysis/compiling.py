"""Numba's settings for kernels that allocate nothing, and for the small functions inside them.

Reference counting is off: it is atomic, and would cost more than the work on a short row.
"""

from typing import Any

from numba import njit

_UNCOUNTED: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_INNER: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True}

kernel: Any = njit(cache=True, nogil=True, **_UNCOUNTED)
inlined: Any = njit(**_INNER, **_UNCOUNTED)
