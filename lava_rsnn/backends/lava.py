"""The `lava` back end: each batch is one step of one process in Lava's runtime."""

import threading

from lava_rsnn import processes
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.processes import LAVA_INSTALL, Circuit, Homeostasis, Plasticity, Spikes, has_lava

_ONE_RUNTIME = threading.Lock()  # Lava numbers its processes in globals that have no lock.


def check_available() -> None:
    if not has_lava():
        raise InputError(f"The lava back end needs Lava. Add it with: {LAVA_INSTALL}")


def simulate(circuit: Circuit, stimuli: Spikes) -> Spikes:
    return learn(circuit, stimuli)[1]


def learn(
    circuit: Circuit,
    stimuli: Spikes,
    plasticity: Plasticity | None = None,
    homeostasis: Homeostasis | None = None,
) -> tuple[Circuit, Spikes]:
    rules: dict = {"plasticity": plasticity, "homeostasis": homeostasis}
    with _ONE_RUNTIME:
        return processes.BatchNetwork(circuit, stimuli, **rules).run_once()
