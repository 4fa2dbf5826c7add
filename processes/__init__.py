"""Heterogeneous LIF neurons and STDP: the dynamics, their kernels, their Lava processes.

The public names are listed in `__init__.pyi`, and each is imported on first use.
"""

import lazy_loader

if __name__ != "lava_rsnn.processes":
    raise ImportError("This folder is installed as lava_rsnn.processes: import it by that name.")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
