"""Without an NVIDIA driver, the CUDA kernels run in Numba's simulator."""

import os
import shutil
import sys

import pytest
from numba.core import config

if not shutil.which("nvidia-smi"):
    os.environ.setdefault("NUMBA_ENABLE_CUDASIM", "1")
    config.reload_config()


@pytest.fixture(autouse=True)
def frequent_thread_switches():
    """The simulator polls at each barrier. This speeds that up, and brings out races."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)
