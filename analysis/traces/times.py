"""Times as users hold them, in milliseconds."""

from typing import Any

import numpy as np

from lava_rsnn.foundation.errors import InputError


def carried_ms(times: Any) -> np.ndarray | None:
    """Times that carry their unit, in ms, or `None` for plain numbers.

    The units are those of quantities (which Neo uses), Pint, Astropy, Brian2 and NumPy.
    """
    if isinstance(times, list | tuple):
        has_unit = len(times) > 0 and carried_ms(times[0]) is not None
        return np.array([carried_ms(each) for each in times], np.float64) if has_unit else None
    if getattr(getattr(times, "dtype", None), "kind", "") == "m":
        return np.asarray(np.asarray(times) / np.timedelta64(1, "ms"))
    try:
        if hasattr(times, "dimensionality") and hasattr(times, "rescale"):
            return tidy(np.asarray(times, np.float64) * float(times.units.rescale("ms")))
        for method in ("m_as", "to_value"):
            if hasattr(times, method):
                return tidy(np.asarray(getattr(times, method)("ms"), np.float64))
    except (ValueError, TypeError) as error:
        raise InputError(f"These are not times: {error}.") from error
    if str(getattr(times, "dim", "")) == "s":
        return tidy(np.asarray(times, np.float64) * 1000)
    return None


def tidy(time_ms: Any) -> np.ndarray:
    """Round to a picosecond, so that 0.029 s is 29 ms and not 29.000000000000004 ms."""
    with np.errstate(over="ignore"):
        return np.asarray(np.round(time_ms, 9))
