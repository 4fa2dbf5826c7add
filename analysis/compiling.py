"""Numba's settings for kernels that allocate nothing, and for the small functions inside them.

Reference counting is off: it is atomic, and would cost more than the work on a short row.
"""

from numba import njit

kernel = njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
inlined = njit(error_model="numpy", _nrt=False, forceinline=True, no_cpython_wrapper=True)
