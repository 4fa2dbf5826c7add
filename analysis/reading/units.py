"""Units of time. Everything is converted to milliseconds on entry."""

import numpy as np
from numpy.typing import ArrayLike

from lava_rsnn.foundation.errors import InputError

MS_PER_UNIT = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1e3),
    **dict.fromkeys(["ms", "msec", "millisecond", "milliseconds"], 1.0),
    **dict.fromkeys(["us", "μs", "usec", "microsecond", "microseconds"], 1e-3),
    **dict.fromkeys(["ns", "nanosecond", "nanoseconds"], 1e-6),
}


def ms_per_unit(unit: str) -> float:
    try:
        return MS_PER_UNIT[str(unit).casefold()]
    except KeyError:
        raise InputError(f"The time unit {unit!r} is not one of s, ms, us and ns.") from None


def to_ms(times: ArrayLike, unit: str | None) -> np.ndarray:
    """Times in `unit` (ms if `None`) as float64 ms. Half precision is widened before scaling."""
    scale = ms_per_unit(unit or "ms")
    times = np.asarray(times, dtype=np.float64)
    return times if scale == 1 else tidy(times * scale)


def tidy(time_ms: np.ndarray) -> np.ndarray:
    """Round to a picosecond, so that 0.029 s is 29 ms and not 29.000000000000004 ms."""
    with np.errstate(over="ignore"):
        return np.round(time_ms, 9)


def check_not_seconds(what: str, latest_ms: float, span_ms: float, advice: str) -> None:
    """Refuse times of unstated unit which, read as ms, fill under a hundredth of their span."""
    if 0 < latest_ms < span_ms / 100:
        raise InputError(
            f"{what} end at {latest_ms:g} of {span_ms:g} ms, so they may be in seconds; {advice}."
        )
