"""A circuit and a batch of stimuli as one Lava process, which meets one barrier a batch."""

import pickle
import tempfile
from collections.abc import Callable
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor
from lava.magma.core.decorator import tag
from lava.magma.core.process.process import ProcessServer

from ..circuit import Circuit, Plasticity
from ..engine import learn, simulate
from ..homeostasis import Homeostasis
from ..spikes import Spikes
from .base import Model, Process, model_of
from .supervision import follow_parent


class BatchNetwork(Process):
    """A circuit that is shown all its stimuli, each from rest, in every one of Lava's steps.

    So `RunSteps(1)` does what `simulate` does, or `learn` if anything is plastic, and `RunSteps(3)`
    trains for three epochs. `select_tag="cuda"` in the run configuration moves the work to a GPU.
    """

    def __init__(
        self,
        circuit: Circuit,
        stimuli: Spikes,
        *,
        plasticity: Plasticity | None = None,
        homeostasis: Homeostasis | None = None,
        name: str | None = None,
        log_config: Any = None,
    ) -> None:
        self._circuit, self._stimuli, self._rules = circuit, stimuli, (plasticity, homeostasis)
        # An empty pass checks the arguments, and loads the kernels once for all later forks.
        _present(simulate, learn, circuit, stimuli[:0], self._rules)
        self._outcome_file = tempfile.TemporaryFile()  # noqa: SIM115
        super().__init__(name=name, log_config=log_config)
        # Lava would keep every batch ever run, and add a log handler for each.
        ProcessServer().processes.remove(self)
        self.log.removeHandler(self.log.handlers[-1])

    def result(self) -> tuple[Circuit, Spikes]:
        """The circuit after the last pass, and the spikes that it fired in that pass."""
        self._outcome_file.seek(0)
        if not self._outcome_file.peek(1) or self.runtime._is_running:
            raise RuntimeError("There is a result only once a run has finished.")
        learned, responses = pickle.load(self._outcome_file)
        return learned or self._circuit, responses


def _present(
    simulate: Callable, learn: Callable, circuit: Circuit, stimuli: Spikes, rules: tuple
) -> tuple[Circuit | None, Spikes]:
    """One pass: the new circuit, unless nothing learns, and the response."""
    return learn(circuit, stimuli, *rules) if any(rules) else (None, simulate(circuit, stimuli))


@model_of(BatchNetwork)
@tag("floating_pt")
class BatchNetworkModel(Model):
    _learned: Circuit | None = None

    def run_spk(self) -> None:
        batch = self.process
        outcome = self.present(self._learned or batch._circuit, batch._stimuli, batch._rules)
        self._learned = outcome[0]
        batch._outcome_file.seek(0)
        pickle.dump(outcome, batch._outcome_file, pickle.HIGHEST_PROTOCOL)
        batch._outcome_file.flush()

    def present(self, *job: Any) -> tuple[Circuit | None, Spikes]:
        return _present(simulate, learn, *job)
