"""Where a circuit runs: on the CPU, in Lava's runtime or on a GPU."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.processes import (
    LAVA_INSTALL,
    Circuit,
    Homeostasis,
    Plasticity,
    Spikes,
    has_lava,
    learn,
    simulate,
)

_ONE_RUNTIME = threading.Lock()  # Lava numbers its processes in globals that have no lock.


class Backend(NamedTuple):
    """Two functions that behave as `simulate` and `learn` of `lava_rsnn.processes` do."""

    simulate: Callable[[Circuit, Spikes], Spikes]
    learn: Callable[..., tuple[Circuit, Spikes]]


def load_backend(name: str) -> Backend:
    """The back end of that name, or an error with the remedy if it cannot work here."""
    if name == "cpu":
        return Backend(simulate, learn)
    if name == "lava":
        if not has_lava():
            raise InputError(f"The lava back end needs Lava. Add it with: {LAVA_INSTALL}")
        return Backend(lambda circuit, stimuli: _in_lava(circuit, stimuli)[1], _in_lava)
    if name != "cuda":
        raise InputError(f"The back end is cpu, lava or cuda, not {name!r}.")
    from lava_rsnn.processes import NoGPUError, check_gpu, learn_on_gpu, simulate_on_gpu

    try:
        check_gpu()
    except NoGPUError as absent:
        raise InputError(str(absent)) from None
    return Backend(simulate_on_gpu, learn_on_gpu)


def _in_lava(
    circuit: Circuit,
    stimuli: Spikes,
    plasticity: Plasticity | None = None,
    homeostasis: Homeostasis | None = None,
) -> tuple[Circuit, Spikes]:
    """The whole batch is one step of one process."""
    from lava_rsnn.processes import BatchNetwork

    with _ONE_RUNTIME:
        batch = BatchNetwork(circuit, stimuli, plasticity=plasticity, homeostasis=homeostasis)
        return batch.run_once()
