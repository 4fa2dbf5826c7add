"""The `cuda` back end: the engine's dynamics as CUDA kernels."""

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.processes import NoGPUError, check_gpu
from lava_rsnn.processes import learn_on_gpu as learn
from lava_rsnn.processes import simulate_on_gpu as simulate

__all__ = ["check_available", "learn", "simulate"]


def check_available() -> None:
    try:
        check_gpu()
    except NoGPUError as absent:
        raise InputError(str(absent)) from None
