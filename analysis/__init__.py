"""From spikes to an answer: traces, five layers, distances, RTD and its statistics.

The public names are listed in `__init__.pyi`, and each is imported on first use.
"""

import lazy_loader

if __name__ != "lava_rsnn.analysis":
    raise ImportError("This folder is installed as lava_rsnn.analysis: import it by that name.")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
